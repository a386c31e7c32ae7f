"""The whole product with a local agent: real git, the real sandbox, a scripted agent, and the fake GitHub."""

import io
import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from heeler.agents.records import LocalRound
from heeler.agents.replies import read_reply_marker
from heeler.engine.actions.approvals import find_action
from heeler.engine.actions.waiting import awaiting
from heeler.fakes.github import history
from heeler.fakes.github.records import Commit
from tests.support.world import REPO, World, body_with

SCRIPTED_AGENT = Path(__file__).with_name("scripted_agent.py")
BRANCH = "feature"
GIT_ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_GLOBAL": "/dev/null"}
"""The fake's threads run git while a command in this process may have replaced the whole environment."""


def git(folder, *arguments, stdin=None):
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=GIT_ENV, input=stdin, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def replies(pull):
    return [comment.body for comment in pull.comments if read_reply_marker(comment.body)]


def _data(text):
    return f"data {len(text.encode())}\n{text}"


class GitOrigin:
    """The fake GitHub follows a real bare repository, one request late, as a real forge does."""

    def __init__(self, folder, github, repo, files=None):
        self.github, self.repo = github, repo
        self.origin, self.scripts = folder / "origin", folder / "scripts"
        self.scripts.mkdir(parents=True)
        git(folder, "init", "-q", "--bare", "--template=", "-b", "main", "origin")
        with (self.origin / "config").open("a") as config:
            config.write("[core]\nlogAllRefUpdates = always\nfsync = none\n[receive]\nautogc = false\n")
        self.repo.clone_url = self.origin.as_uri()
        self.following = True
        self.ci = None
        """With a conclusion here, each later push gets a check that ends so."""
        self._tips = {}
        self.github.observers.append(lambda _: self.following and self.follow())
        self.commit("main", files or {"README.md": "A shop.\n"})

    def toml_for(self, toml="", agent="", runner=""):
        command = [
            str(Path(sys.executable).resolve()),
            "-IS",
            str(SCRIPTED_AGENT),
            str(self.scripts / "turns.json"),
        ]
        return (
            f'[keepalive]\nagent = "mine"\n{toml}\n'
            f'[runner]\nrepositories = ["{self.repo.full_name}"]\n{runner}\n'
            f"[agents.mine]\ncommand = {json.dumps(command)}\n"
            f"readable = {json.dumps([str(SCRIPTED_AGENT.parent), str(self.scripts)])}\n{agent}"
        )

    def script(self, *turns, **more):
        """Each turn is a list of steps, or a pair of the text that its prompt holds and that list."""
        listed = [{"when": t[0], "steps": t[1]} if isinstance(t, tuple) else {"steps": t} for t in turns]
        (self.scripts / "turns.json").write_text(json.dumps({"turns": listed, **more}))

    def commit(self, branch, files, message="A person's change"):
        """Push to the branch as a person does. A new branch starts from main."""
        tips = self._read_tips()
        start = tips.get(branch) or tips.get("main")
        lines = [f"commit refs/heads/{branch}", "committer A Person <person@example.org> now", _data(message)]
        lines += [f"from {start}"] if start else []
        lines += [f"M 644 inline {path}\n{_data(text)}" for path, text in files.items()]
        git(self.origin, "fast-import", "--quiet", "--date-format=now", stdin="\n".join([*lines, ""]))
        self.follow()
        return self._read_tips()[branch]

    def open_local_pr(self, tasks="[ ]", ci="success", *, branch=BRANCH, files=None, **more):
        head = self.commit(branch, files or {f"{branch}.txt": "A start.\n"})
        pull = self.repo.open_pull(body=body_with(tasks), labels=("agents:keepalive",), branch=branch, **more)
        pull.commits = [self.repo.commits[head]]
        self.repo.branches[branch] = head
        if ci:
            pull.check(conclusion=ci)
        return pull

    def _read_tips(self):
        refs = (ref for ref in (self.origin / "refs/heads").iterdir() if ref.suffix != ".lock")
        return {ref.name: ref.read_text().strip() for ref in refs}

    def follow(self):
        with self.github.locked():
            tips = self._read_tips()
            if tips == self._tips:
                return
            for sha, *parents in map(
                str.split,
                git(self.origin, "rev-list", "--all", "--parents", "--topo-order", "--reverse").splitlines(),
            ):
                if sha not in self.repo.commits:
                    now, suite = self.github.now(), self.github.next_id()
                    self.repo.commits[sha] = Commit(
                        sha, "", None, tuple(parents), now, self._files_of(sha, parents), suite
                    )
            self.repo.branches.update(tips)
            for pull in self.repo.pulls.values():
                if tips.get(pull.branch, pull.head) != pull.head:
                    own = history.ancestry(self.repo, self.repo.commits[tips[pull.branch]])
                    pull.commits = history.in_order(
                        self.repo, own - history.ancestry(self.repo, pull.base_tip)
                    )
                    pull.updated_at = self.github.now()
                    if self.ci:
                        pull.check(conclusion=self.ci)
            self._tips = tips

    def _files_of(self, sha, parents):
        """Reads only what differs from the first parent, since a repository may be large."""
        words = git(
            self.origin, "diff-tree", "-r", "-z", "--root", "--no-commit-id", *parents[:1], sha
        ).split("\0")
        blobs = {path: facts.split()[3] for facts, path in zip(words[::2], words[1::2], strict=False)}
        asked = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        read = subprocess.run(
            ["git", "cat-file", "--batch"], cwd=self.origin, env=GIT_ENV, input=asked, capture_output=True
        )
        reply, changed = io.BytesIO(read.stdout), {}
        for path in blobs:
            size = reply.readline().split()[-1]
            changed[path] = None if size == b"missing" else reply.read(int(size) + 1)[:-1]
        return history.applied(self.repo.commits[parents[0]].files if parents else {}, changed)

    def show(self, path, branch=BRANCH):
        return git(self.origin, "show", f"{branch}:{path}")

    def files(self, branch=BRANCH):
        return git(self.origin, "ls-tree", "-r", "--name-only", branch).split()

    def pushes(self, branch=BRANCH):
        """Every commit that the branch has been at, oldest first."""
        return git(self.origin, "reflog", "--format=%H", branch).split()[::-1]


class LocalWorld(GitOrigin, World):
    def __init__(self, folder, files=None, **more):
        self.outside = folder / "outside"
        (folder / "home").mkdir()
        super(GitOrigin, self).__init__(folder / "home", **more)  # World, or a subclass that is mixed in
        GitOrigin.__init__(self, self.outside, self.github, self.repo, files)
        self.configure()

    def configure(self, toml="", agent="", runner=""):
        self.toml = self.toml_for(toml, agent, runner)
        super().configure(self.toml)

    def round(self, pull):
        return LocalRound.of(self.app.workspace, REPO, pull.number)

    def waiting(self):
        return [find_action(self.app.workspace, one.id) for one in awaiting(self.app.workspace).items]

    def decide(self, action, approves):
        if approves:
            self.app.approvals.approve(self.app.workspace, action.id, action.args_hash, "", by="operator")
        else:
            self.app.approvals.reject(self.app.workspace, action.id, "", by="operator")

    def processes(self, pull=None):
        """The command lines of the live processes that name a checkout, or that pull request's."""
        checkout = re.escape(f"{self.home}/runner/") + rf"\w+/pulls/{pull.number if pull else '[0-9]+'}/"
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):  # it has just ended
                found.append(path.read_text(errors="replace").replace("\0", " "))
        return [line for line in found if re.search(checkout, line)]

    def received(self, method):
        """The parameters of each call of that method that an agent got."""
        logs = self.home.glob("runner/homes/*/home/.scripted-agent/received.jsonl")
        messages = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
        return [message["params"] for message in messages if message.get("method") == method]

    def prompts(self):
        return [params["prompt"][0]["text"] for params in self.received("session/prompt")]
