"""The whole product on one machine, against the fake GitHub, on a clock that tests move.

A world reaches the fake GitHub by a function call. For real HTTP, which a child process needs, pass
`sockets=True` or mark the test with `@pytest.mark.sockets`.
"""

import re
import tomllib
from contextlib import ExitStack, closing

from heeler.core.clock import ManualClock
from heeler.core.environment import Environment
from heeler.fakes.github.agents import ScriptedAgent
from heeler.fakes.github.deliveries import signed
from heeler.fakes.github.github import GitHub
from heeler.fakes.github.server import serve
from heeler.host.app import App
from heeler.host.handlers import webhook
from heeler.host.local.host import Host
from heeler.host.local.once import evaluate_now
from heeler.keepalive.snapshot import markers
from heeler.keepalive.state.ledger import ledger_of
from heeler.store.sqlite.database import Database
from heeler.store.sqlite.file_blobs import FileBlobs
from heeler.store.sqlite.queue import SqliteQueue
from heeler.store.sqlite.table import SqliteTable
from heeler.store.workspace import Backends
from tests.support.due import next_due
from tests.support.in_process import in_process

REPO = "octo-owner/widgets"
AGENT = "chatgpt-codex-connector[bot]"
SECRET = "webhook-secret"
MINUTE = 60


def body_with(boxes):
    """From "[x][ ]": a body with one task done and one open."""
    marks = boxes[1::3]
    return "## Tasks\n" + "".join(f"- [{mark}] Task {number}\n" for number, mark in enumerate(marks, 1))


def instructions(pull):
    return [comment for comment in pull.comments if markers.read_marks(comment.body)]


def attempts(pull):
    """The round and attempt of each instruction."""
    return [
        (marks.round, marks.attempt) for marks in (markers.read_marks(c.body) for c in instructions(pull))
    ]


def status_of(pull):
    """The text of the one status comment, or None."""
    bodies = [comment.body for comment in pull.comments if markers.is_status(comment.body)]
    assert len(bodies) <= 1
    return bodies[0] if bodies else None


def requests_for(pull, since=0):
    """The requests that name this pull request, or its head."""
    own = re.compile(rf"/repos/{pull.repo.full_name}/((pulls|issues)/{pull.number}\b|.*{pull.head})")
    sent = pull.github.requests[since:]
    return [one for one in sent if own.match(one.path) or one.query.get("head_sha") == pull.head]


class World(ExitStack):
    def __init__(self, folder, *, sockets=False, clock=None):
        """With `sockets`, GitHub is served over HTTP on loopback, which is slower."""
        super().__init__()
        self.home = folder
        self.clock = clock or ManualClock()
        self.github = GitHub(self.clock)
        self.repo = self.github.repo(REPO)
        self.url = self.enter_context(serve(self.github) if sockets else in_process(self.github))
        self.settings = {}
        self.agents = []
        self.sweeps = []
        self.backends = self.open_store("heeler")
        self.start()

    def open_store(self, name):
        database = self.enter_context(closing(Database(self.home / f"{name}.db", synchronous="OFF")))
        blobs = FileBlobs(self.home / f"{name}-blobs")
        return Backends(SqliteTable(database), blobs, SqliteQueue(database, self.clock), self.clock)

    def start(self, backends=None, token=None):
        """Starts a new process, which takes the place of the last."""
        environment = Environment(
            home=self.home,
            github_api_url=self.url,
            github_token=token or self.github.token,
            webhook_secret=SECRET,
        )
        app = App(backends or self.backends, environment, observer=self.sweeps.append)
        self.app = self.enter_context(closing(app))
        self.host = Host(self.app, workers=1)

    def lose_the_store(self):
        self.backends = self.open_store(f"after-{self.github.next_id()}")
        self.start()

    def configure(self, toml):
        self.settings = tomllib.loads(toml)

    def open_pr(
        self, tasks="[ ][ ]", ci="success", *, repo=None, body=None, labels=("agents:keepalive",), **more
    ):
        body = body_with(tasks) if body is None else body
        pull = (repo or self.repo).open_pull(body=body, labels=labels, **more)
        if ci:
            pull.check(conclusion=None if ci == "running" else ci)
        return pull

    def agent(self, pull, *turns, **habits):
        self.agents.append(ScriptedAgent(pull, turns, **habits))
        return self.agents[-1]

    def once(self, *repos):
        """As `heeler watch --once`. Returns each pull request's first reason, by number."""
        sweeps = []
        self.app.keepalive.supervisor.forges.wait_with(self.clock.advance)
        self.faults = evaluate_now(self.app, self.host, repos or [REPO], self.settings, sweeps.append)
        self.faults += [fault for sweep in sweeps for fault in sweep.faults]
        self.sweeps += sweeps
        return {
            plan.ledger.number: plan.evaluation.decision.reason for sweep in sweeps for plan in sweep.plans
        }

    def watch(self, *repos, webhooks=False):
        """As `heeler watch`, which `run` then keeps going."""
        for repo in repos or [REPO]:
            self.app.keepalive.supervisor.watch(self.app.workspace, repo, self.settings)
        if webhooks:
            self.github.on_event.append(self.deliver)

    def deliver(self, event, payload):
        headers, body = signed(SECRET, event, payload)
        request = {
            "version": "2.0",
            "rawPath": "/webhook",
            "requestContext": {"stage": "$default", "http": {"method": "POST", "path": "/webhook"}},
            "headers": {name.lower(): value for name, value in headers.items()},
            "body": body.decode(),
            "isBase64Encoded": False,
        }
        return webhook.handle(self.app, request)

    def run(self, seconds=0):
        """Lets time pass, stopping at each moment when Heeler or an agent has something to do."""
        end = self.clock.now() + seconds
        while True:
            for agent in self.agents:
                agent.act()
            self.host.drain()
            if self.clock.now() >= end:
                return
            times = [end, next_due(self.app), *(agent.next_at for agent in self.agents)]
            self.clock.advance(max(min(t for t in times if t is not None) - self.clock.now(), 0.001))

    def ledger(self, pull):
        return ledger_of(self.app.workspace, pull.repo.full_name, pull.number)

    def reason(self, pull):
        return self.ledger(pull).standing.reason

    def to_round(self, pull):
        """The agent pushes, CI passes, and once it is quiet a pass is made. Returns that pass's reason."""
        pull.push(by=AGENT)
        pull.check()
        self.once()
        self.clock.advance(10 * MINUTE)
        return self.once()[pull.number]

    def writes(self, since=0):
        """A GraphQL query is sent as a POST, but it only reads."""
        return [one for one in self.github.requests[since:] if one.method != "GET" and one.path != "/graphql"]

    def charged(self, since=0):
        return [exchange for exchange in self.github.requests[since:] if exchange.charged]

    @property
    def mark(self):
        """For `writes` and `charged`, to count from now."""
        return len(self.github.requests)
