"""Coding agents that follow a script. They have no threads: whoever moves the clock calls `act`."""

from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from heeler.core.values import Json
from heeler.local.standin.pull import Pull


@dataclass(frozen=True)
class Turn:
    """An agent's answer to one instruction."""

    push: bool = True
    tick: int = 0
    """How many open boxes it ticks."""
    reply: str | None = "I have worked on this."
    report: Sequence[int] = ()
    """The numbers of the tasks that it calls completed. With no reply and no report, it posts nothing."""
    ci: str | None = "success"
    """How the check on its push ends. With None, no check runs."""


class ScriptedAgent:
    """Plays its next turn for each new comment that mentions it. None, or no turn left, is silence."""

    def __init__(
        self,
        pull: Pull,
        turns: Iterable[Turn | None],
        *,
        login: str = "chatgpt-codex-connector[bot]",
        mention: str = "@codex",
        takes: float = 120,
        ci_takes: float = 60,
    ) -> None:
        self.pull = pull
        self.login = login
        self.mention = mention
        self.takes = takes
        self.ci_takes = ci_takes
        self.heard: list[str] = []
        """The text of each comment that summoned it."""
        self._turns = iter(turns)
        self._agenda: list[tuple[float, Callable[[], object]]] = []
        pull.github.on_event.append(self._hear)

    @property
    def next_at(self) -> float | None:
        with self.pull.github.locked():
            return self._agenda[0][0] if self._agenda else None

    def act(self) -> None:
        """Does whatever is due."""
        github = self.pull.github
        with github.locked():
            while self._agenda and self._agenda[0][0] <= github.clock.now():
                _, step = self._agenda.pop(0)
                step()

    def _hear(self, event: str, payload: dict[str, Json]) -> None:
        if (
            event != "issue_comment"
            or payload["action"] != "created"
            or payload["issue"]["id"] != self.pull.id
        ):
            return
        text = payload["comment"]["body"]
        if payload["sender"]["login"] == self.login or self.mention.lower() not in text.lower():
            return
        with self.pull.github.locked():
            self.heard.append(text)
            if turn := next(self._turns, None):
                self._plan(self.takes, partial(self._play, turn))

    def _play(self, turn: Turn) -> None:
        if turn.push:
            sha = self.pull.push(by=self.login)
            if turn.ci:
                self.pull.check(conclusion=None)
                self._plan(self.ci_takes, partial(self.pull.check, conclusion=turn.ci, sha=sha))
        self.pull.tick(turn.tick, by=self.login)
        report = "\n".join(f"✅ Completed: {number}" for number in turn.report)
        if text := "\n\n".join(filter(None, [turn.reply, report])):
            self.pull.comment(text, by=self.login)

    def _plan(self, delay: float, step: Callable[[], object]) -> None:
        insort(self._agenda, (self.pull.github.clock.now() + delay, step), key=lambda entry: entry[0])
