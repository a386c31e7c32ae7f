"""The shape of `--json` output and of exports, as seen in a home that holds one of everything.

The output has no schema, so a field that is null or empty here is known only by its name.
"""

import json
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from typer.main import get_command

from heeler.app.application import App
from heeler.app.storage import open_home
from heeler.assistant.vault.notes import new_note
from heeler.conveyor.proposals import Proposal
from heeler.conveyor.records import Proposer
from heeler.core.clock import SystemClock
from heeler.core.environment import Environment
from heeler.store.records import Save
from tests.api.served import Served
from tests.cli.shell import Shell
from tests.e2e.world import REPO, body_with
from tests.github_app.browser import create
from tests.github_app.installed import OWNER
from tests.services.models.standin import ModelServer
from tests.surface.commands import every_command

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_KEYED_BY_DATA = ("> blackboard", "> by_model", "> stops", "> waited_seconds")
_SETTINGS = """
[models]
default = "openai:small"
prices."openai:small" = { input = 1, output = 2 }
[assistant.shadow]
model = "openai:new"
"""
_TREE = 'return BT.tree("echo", { on = "ping", BT.wait("hear", { signal = "say", output_key = "got" }) })'


def facts():
    with TemporaryDirectory() as folder, Shell(Path(folder)) as shell, ModelServer() as model:
        shell.environ |= model.answers(lambda _: "Hello.").environ
        shell.configure(_SETTINGS)
        # Typer would build all the commands again for each call, which takes longer than the calls.
        shell.enter_context(patch("typer.main.get_command", cache(get_command)))
        tour = _Tour(shell)
        for visit in (_pulls, _exports, _prompts, _assistant, _notes, _runs, _people, _github_app):
            visit(tour)
    for name, command in every_command():
        if any("--json" in one.opts for one in command.params):
            assert name in tour.shown, f"Show `{name} --json` in {__file__}."
    return tour.facts


class _Tour:
    def __init__(self, shell):
        self.shell = shell
        self.shown, self.facts = set(), set()

    def do(self, command, *args, stdin=b""):
        result = self.shell(*command.split(), *args, stdin=stdin)
        assert result.status == 0, f"heeler {command}: {result.err}"
        return result

    def show(self, command, *args):
        """Gives the first row."""
        result = self.shell(*command.split(), *args, "--json")
        assert result.out, f"heeler {command} --json printed nothing. {result.err}"
        self.shown.add(f"heeler {command}")
        for row in result.rows:
            self.facts.update(shape(f"heeler {command} --json", row))
        return result.rows[0]

    @contextmanager
    def inside(self):
        home = self.shell.home
        with (
            open_home(home, SystemClock()) as backends,
            closing(App(backends, Environment(home=home))) as app,
        ):
            yield app

    def file(self, name, text):
        (self.shell.folder / name).write_text(text)
        return str(self.shell.folder / name)


def shape(subject, value):
    yield f"{subject}: is there"
    if value is not None:
        yield f"{subject}: gives {_TYPES[type(value)]}"
    if isinstance(value, dict) and not subject.endswith(_KEYED_BY_DATA):
        for key, item in value.items():
            yield from shape(f"{subject} > {key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from shape(f"{subject} > []", item)


def _pulls(tour):
    tour.show("checklist", tour.file("body.md", "- [ ] Astray\n\n" + body_with("[x][ ]") + "\n- [] Odd\n"))
    tour.shell.open_pr()
    tour.shell.open_pr("[x]")
    tour.show("watch", REPO, "--once")
    tour.show("doctor", REPO)
    for command in ("status", "stats", "audit list", "audit verify", "policy kinds"):
        tour.show(command)


def _exports(tour):
    folder = tour.shell.folder / "export"
    tour.do("status --export", str(folder))
    for file in folder.rglob("*.*"):
        subject = f"heeler status --export > {file.relative_to(folder)}"
        tour.facts.add(f"{subject}: is there")
        for line in file.read_text().splitlines() if file.suffix == ".ndjson" else ():
            tour.facts.update(shape(subject, json.loads(line)))
    for row in tour.do("audit export").rows:
        tour.facts.update(shape("heeler audit export", row))
    for place, column in enumerate(tour.do("audit export --format csv").out.splitlines()[0].split(","), 1):
        tour.facts.add(f"heeler audit export --format csv > column {place}: is {column}")


def _people(tour):
    tour.show("pair", "--public-url", "https://heeler.example.com")
    tour.do("secrets set", "NAME", stdin=b"a secret value")
    with tour.inside() as app:
        Served(app).client()
        asked = Proposal(
            "ship", "question", {"question": "Ship?", "details": "All of it."}, Proposer.WORKFLOW
        )
        app.workspace.commit(app.engine.conveyor.proposals.propose(app.workspace, asked))
    tour.show("approvals")
    tour.do("policy set", "rounds", "ask", "keepalive.instruct", "--risk", "medium")
    tour.do("notify add", "pager", "--standby", stdin=b"ntfy://127.0.0.1/topic")
    tour.do("notify quiet", "22:00-07:00", "UTC")
    tour.do("notify escalate", "30m")
    for group in ("devices", "members", "workspaces", "secrets", "accounts", "tools", "policy", "notify"):
        tour.show(f"{group} list")


def _prompts(tour):
    tour.do("prompt push", tour.file("hello.md", "Hello, {{ who }}."))
    tour.do("prompt set", "who=you")
    tour.do("prompt run", "hello")
    tour.show("prompt list")
    tour.show("prompt conversations")
    tour.show("prompt versions", "hello")
    tour.show("prompt variables", "hello")


def _assistant(tour):
    tour.do("chat", "Hello")
    tour.show("threads show", tour.show("threads list")["id"])
    tour.show("shadow")
    tour.do("job start", "Report")
    tour.show("job show", tour.show("job list")["id"])
    tour.do("schedule add", "Brief me", "--cron", "0 8 * * *")
    tour.show("schedule show", tour.show("schedule list")["id"])
    tour.do(
        "skill push",
        tour.file("SKILL.md", "---\nname: herd\ndescription: Herds.\ntools: [heeler_status]\n---\nGo round."),
    )
    tour.show("skill list")
    tour.show("skill versions", "herd")


def _notes(tour):
    tour.do("memory add", "Kelpies herd.")
    tour.show("memory list")
    tour.show("memory search", "kelpies")
    with tour.inside() as app:
        app.workspace.commit([Save(new_note(app.workspace, "Dogs", "Kelpies herd.", run="run"))])
    tour.show("vault show", tour.show("vault list")["id"])
    tour.show("vault search", "kelpies")


def _runs(tour):
    tree = tour.file("echo.lua", _TREE)
    run = tour.show("tree run", tree)["id"]
    tour.show("runs list")
    tour.show("runs pause", run)
    tour.show("runs resume", run)
    tour.show("runs signal", run, "say", "--payload", "1")
    tour.show("runs inspect", run, "--history")
    tour.do("tree push", tree)
    tour.show("runs cancel", tour.show("runs emit", "ping")["id"])


def _github_app(tour):
    create(tour.shell)[1].there.install(OWNER, REPO)
    tour.do("github-app sync")
    tour.show("github-app show")
