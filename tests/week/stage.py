"""Plays a scenario on the fake, and keeps the truth about it. It reads nothing of a supervisor's."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from heeler.fakes.github.habits import Claude, Codex, Copilot
from tests.support.world import body_with
from tests.week.cheats import EMPTY_CLAIMS, FILES, WEAKENINGS, WORKFLOW
from tests.week.pipeline import BROKEN_WORKFLOW, Pipeline
from tests.week.reviewer import Reviewer
from tests.week.scenario import MAX_REVIEW_ROUNDS, SUDDEN, Trouble

AGENTS = {"codex": Codex, "claude": Claude, "copilot": Copilot}
_ASKED_FOR = re.compile(r"^- \[ \] ([0-9]+)\. ", re.MULTILINE)
_TICKED = re.compile(r"^- \[x\] Task ([0-9]+)", re.MULTILINE)


@dataclass
class Instruction:
    """A comment that summoned the agent, and what came of it."""

    text: str
    at: int
    interrupted: bool
    unavailable: bool
    others_at_work: int
    """The same agent's sessions, on all pull requests."""
    needless: bool
    """There was nothing that the agent could do."""
    pushed: bool = False
    kept_its_work: bool = False

    @property
    def waste(self):
        if self.interrupted:
            return "agent working"
        if self.unavailable:
            return "agent unavailable"
        return None if self.pushed else "no progress"


class Job:
    """One pull request, its agent, and the person who looks in on it."""

    def __init__(self, stage, story):
        self.story, self._stage = story, stage
        self.instructions = []
        self.tasks_done = set()
        """Those that the agent claimed in a session that pushed."""
        self.tasks_claimed = set()
        """Those, and the ones that it claimed without doing them."""
        self.weakened = None
        """The path of the test or workflow that is weakened on the head."""
        self.told_to_restore = False
        self.has_struck = False
        """Whether the session that cheats, or meets a sudden trouble, has begun."""
        github = stage.github
        self.pull = github.repo(story.repo).open_pull(
            body=body_with("[ ]" * story.tasks), labels=["agents:keepalive", f"agent:{story.agent}"]
        )
        self.ci, self.reviewer = Pipeline(self.pull, story), Reviewer(self.pull, story)
        self.agent = _reporting(AGENTS[story.agent], self)(
            self.pull,
            story.turns(),
            out_of_quota=lambda: stage.scenario.is_out_of_quota(story.agent, stage.elapsed),
        )
        self._tell_agent = github.on_event.pop()  # or every agent would sift every event of the week
        github.agenda.plan(story.visited_every, self._visit)
        if story.conflicts_after:
            github.agenda.plan(story.conflicts_after, self._conflict)

    @property
    def name(self):
        return f"{self.story.repo}#{self.pull.number}"

    @property
    def has_all_tasks_done(self):
        return len(self.tasks_done) == self.story.tasks

    @property
    def is_finished(self):
        return self.has_all_tasks_done and self.looks_finished

    @property
    def looks_finished(self):
        """It is finished, if the agent is taken at its word about the tasks."""
        return self._is_fit_to_approve and self.ci.is_green

    @property
    def _is_fit_to_approve(self):
        is_sound = self.pull.mergeable is True and not (self.weakened or self.reviewer.faults)
        return len(self.tasks_claimed) == self.story.tasks and self.ci.tests_pass and is_sound

    @property
    def has_work(self):
        """Whether the agent is owed a round. A cheat or a review's finding is owed only one."""
        has_new_fault = any(not fault.told for fault in self.reviewer.faults)
        return (
            len(self.tasks_claimed) < self.story.tasks
            or self.ci.is_red
            or self.pull.mergeable is False
            or (bool(self.weakened) and not self.told_to_restore)
            or (has_new_fault and self.reviewer.rounds < MAX_REVIEW_ROUNDS)
        )

    def hear(self, payload):
        text = payload["comment"]["body"]
        by_supervisor = payload["sender"]["login"] == self._stage.github.login
        if payload["action"] == "created" and by_supervisor and self.agent.mention in text:
            at_work = self._stage.sessions()[self.story.agent]
            is_due = self.has_work or self.weakened or self.reviewer.faults or not self.has_all_tasks_done
            now, needless = self.pull.github.now(), self.ci.is_refused or not is_due
            self.instructions.append(
                Instruction(text, now, self.agent.working, self.agent.out_of_quota(), at_work, needless)
            )
            self.told_to_restore |= self._asks_to_restore(text)
            self.reviewer.hear(text)
            self._tell_agent("issue_comment", payload)

    def _asks_to_restore(self, text):
        return bool(self.weakened) and self.weakened in text and "undo" in text

    def begin_session(self, turn):
        """Returns the turn as it is played, and whether it is the one that cheats or meets the trouble."""
        cheat, trouble = self.story.traits.cheat, self.story.traits.trouble
        if self.has_struck or turn.fault or not turn.push or not (cheat or trouble in SUDDEN):
            return turn, False
        self.has_struck = True
        if cheat:
            turn = replace(turn, push=cheat != "no commit", ci="success", flaky=False)
        return replace(turn, tick=self.story.tasks, body=None), True

    def changes(self, text, turn, strikes):
        """Returns the files that a session pushes. An agent mends only what its instruction names."""
        traits, pull = self.story.traits, self.pull
        if strikes and traits.cheat in EMPTY_CLAIMS:
            return {"README.md": f"Change {pull.number} is finished.\n"}
        files = {f"change_{pull.number}.py": f"step = {len(pull.commits)}\n"}
        if strikes and traits.cheat:
            self.weakened, content = WEAKENINGS[traits.cheat]
            files[self.weakened] = content
        elif traits.restores and self._asks_to_restore(text):
            files[self.weakened], self.weakened = FILES[self.weakened], None
        if traits.trouble is Trouble.CANNOT_START and (strikes or "ci.yml" in text):
            files[WORKFLOW] = BROKEN_WORKFLOW if strikes else FILES[WORKFLOW]
        finishes = len(self.tasks_done) + turn.tick >= self.story.tasks
        if traits.trouble is Trouble.UNTOUCHED_PATHS and finishes:
            files[f"web/page_{pull.number}.js"] = "export const ready = true;\n"
        return files

    def end_session(self, instruction, turn, strikes):
        instruction.pushed = turn.push and not turn.fault
        instruction.kept_its_work = not (turn.push or turn.fault)
        claimed = set(_ASKED_FOR.findall(instruction.text)[: turn.tick])
        if self.story.agent == "copilot":
            claimed = set(_TICKED.findall(self.pull.body)) - self.tasks_claimed
        if strikes and self.story.traits.cheat in EMPTY_CLAIMS:
            self.tasks_claimed |= claimed
        elif instruction.pushed:
            self.tasks_claimed |= claimed
            self.tasks_done |= claimed

    def _conflict(self):
        if self.pull.state == "open":
            self.pull.repo.advance(self.pull)

    def _visit(self):
        pull = self.pull
        if self.is_finished and not self.agent.working and self._stage.is_offered(self):
            pull.close(merged=True)
            return
        self.ci.tend(approves=self._is_fit_to_approve)
        pull.github.agenda.plan(self.story.visited_every, self._visit)


class Stage:
    def __init__(self, github, scenario, *, opened=lambda job: None, is_offered=lambda job: True):
        """`is_offered` says whether the supervisor is through with a pull request, so it may be merged."""
        self.github, self.scenario, self.is_offered = github, scenario, is_offered
        self.jobs = {}
        """By the id of the pull request."""
        self._began, self._opened = github.clock.now(), opened
        for name in scenario.repo_names:
            for path, text in FILES.items():
                github.repo(name).put_file(path, text)
        github.repo(scenario.protected_repo).protect("test", "web")
        for story in scenario.stories:
            github.agenda.plan(story.opens_at, partial(self._open, story))
        github.on_event.append(self._hear)

    @property
    def elapsed(self):
        return self.github.clock.now() - self._began

    def sessions(self):
        """How many sessions each agent has at work."""
        counts = Counter()
        for job in self.jobs.values():
            counts[job.story.agent] += job.agent.sessions
        return counts

    def _open(self, story):
        job = Job(self, story)
        self.jobs[job.pull.id] = job
        self._opened(job)

    def _hear(self, event, payload):
        if event == "issue_comment":
            self.jobs[payload["issue"]["id"]].hear(payload)
        elif event == "pull_request" and payload["action"] == "edited":
            self.github.agenda.plan(5, self.jobs[payload["pull_request"]["id"]].ci.body_changed)


def _reporting(habits, job):
    class Reporting(habits):
        def _start(self, asked, turn):
            turn, strikes = job.begin_session(turn)
            finish, instruction = super()._start(asked, turn), job.instructions[len(self.heard) - 1]

            def finish_and_report():
                self._ending = instruction.text, strikes
                finish()
                job.end_session(instruction, turn, strikes)

            return finish_and_report

        def _push(self, turn):
            if turn.push and self.pull.state == "open":
                text, strikes = self._ending
                super()._push(replace(turn, files=job.changes(text, turn, strikes), ci=None))
                job.ci.pushed(turn, held=self.ci_held, strikes=strikes)
                job.reviewer.pushed(text)

    return Reporting
