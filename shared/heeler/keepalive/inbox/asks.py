"""Defines the requests that a person can make for a pull request.

Each request records the state that the person was shown, and is valid only for that state.
"""

from typing import Annotated, Literal

from pydantic import Field

from heeler.core.text import counted
from heeler.engine.actions.records import WEB_PAGE, Card, card_fields
from heeler.keepalive.plan.writes import Write
from heeler.keepalive.state.account import MAX_FINDINGS_SHOWN
from heeler.keepalive.state.entries import Summary
from heeler.keepalive.state.reasons import Reason

Sha = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$", description="The head commit that was shown.")]
AGENT_NAME = r"^[\w.-]+$"
MAX_AGENT_NAME = 44
AgentName = Annotated[str, Field(pattern=AGENT_NAME, max_length=MAX_AGENT_NAME)]
Branch = Annotated[str, Field(pattern=r"^\w[\w./@+#=-]*$", max_length=200)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
FindingKeys = Annotated[
    tuple[Annotated[str, Field(pattern=r"^[\w-]+$", max_length=64)], ...],
    Field(
        min_length=1, max_length=MAX_FINDINGS_SHOWN, description="The keys of the findings that were shown."
    ),
]
MergeMethod = Literal["merge", "squash", "rebase"]


class Ask(Write):
    title: str = ""
    url: str = ""
    """`title` and `url` are the pull request's. They show a second approver what they decide on."""

    @property
    def facts(self) -> dict[str, object]:
        return {}

    @property
    def explanation(self) -> str:
        return ""

    @property
    def card(self) -> Card:
        title = f"{self.name}: {self.summary}"
        fields = card_fields({"Pull request": self.title, WEB_PAGE: self.url, **self.facts})
        return Card(title=title, fields=fields, body=self.explanation, subject=self.name)

    def objection(self, pull: Summary) -> str | None:
        """Return why this request no longer applies, or None if it still does.

        It is checked against the ledger when the person taps the button, and against a fresh evaluation
        before any write.
        """
        if pull.cause.ends_run:
            return f"Heeler no longer supervises it. {pull.standing.message}"
        return self._own_objection(pull)

    def _own_objection(self, pull: Summary) -> str | None:
        return None


class GrantRounds(Ask):
    KIND = "keepalive.grant_rounds"

    cause: Reason
    instructions: Count

    @property
    def summary(self) -> str:
        return "grant more rounds" if self.cause is Reason.ROUND_CAP else "let it go on"

    @property
    def facts(self) -> dict[str, object]:
        return {"Stopped by": self.cause, "Instructions so far": self.instructions}

    @property
    def explanation(self) -> str:
        return "Takes `needs-human` off and clears the failures. At a cap, grants as much again."

    def _own_objection(self, pull: Summary) -> str | None:
        if not (self.cause.escalates or self.cause is Reason.NEEDS_HUMAN):
            return f"More rounds would not help with {self.cause}."
        if pull.instructions != self.instructions:
            return "It has had another instruction since this was shown."
        return _unless(pull, self.cause)


class SwitchAgent(Ask):
    KIND = "keepalive.switch_agent"

    previous: AgentName
    agent: AgentName
    retry: bool = False

    @property
    def summary(self) -> str:
        return f"switch from {self.previous} to {self.agent}"

    @property
    def explanation(self) -> str:
        also = " Also takes `needs-human` off, and clears the failures." if self.retry else ""
        return f"Puts the label `agent:{self.agent}` in place of any other agent's.{also}"

    def _own_objection(self, pull: Summary) -> str | None:
        if pull.agent == self.agent:
            return f"Its agent is {self.agent} already."
        if pull.agent != self.previous:
            return f"Its agent has become {pull.agent} since this was shown."
        may_retry = not self.retry or pull.cause is Reason.AGENT_NOT_SET_UP
        return None if may_retry else _unless(pull, Reason.NO_PROGRESS)


class OnHead(Ask):
    head: Sha

    @property
    def facts(self) -> dict[str, object]:
        return {"Head": self.head}

    def _moved(self, pull: Summary) -> str | None:
        if pull.head == self.head:
            return None
        return f"It was pushed to since this was shown: its head is {pull.head[:7]}, not {self.head[:7]}."


class ReleaseCi(OnHead):
    KIND = "keepalive.release_ci"

    @property
    def summary(self) -> str:
        return "release the held CI"

    @property
    def explanation(self) -> str:
        return "Lets the held workflows run this commit's code, with whatever secrets they have."

    def _own_objection(self, pull: Summary) -> str | None:
        return self._moved(pull) or _unless(pull, Reason.CI_NEEDS_APPROVAL)


class OpenWork(OnHead):
    KIND = "keepalive.open_work"

    branch: Branch

    @property
    def summary(self) -> str:
        return f"open a pull request for the work on {self.branch}"

    @property
    def explanation(self) -> str:
        return "It goes into this pull request's branch, for a person to review and merge."

    def _own_objection(self, pull: Summary) -> str | None:
        return self._moved(pull) or _unless(pull, Reason.WORK_NOT_PUSHED)


class MarkReady(OnHead):
    KIND = "keepalive.mark_ready"

    @property
    def summary(self) -> str:
        return "mark it as ready for review"

    def _own_objection(self, pull: Summary) -> str | None:
        return self._moved(pull)


class Merge(OnHead):
    KIND = "keepalive.merge"

    method: MergeMethod | None = None
    base: str = ""
    """This is the base that was shown. It is empty for the default branch."""
    automatic: bool = False

    @property
    def summary(self) -> str:
        return "merge it"

    @property
    def facts(self) -> dict[str, object]:
        method = self.method or "the first of merge, squash and rebase that the repository allows"
        return {"Head": self.head, "Into": self.base, "Method": method}

    def _own_objection(self, pull: Summary) -> str | None:
        # Only a pull request that release 0.1.0 left done can be done and have such a finding.
        found = "It has findings that nobody has accepted." if pull.account.keys else None
        rebased = "Its base has changed since this was shown." if pull.merging.base != self.base else None
        return self._moved(pull) or _unless(pull, Reason.DONE) or found or pull.merging.obstacle or rebased


class AcceptChecklist(Ask):
    KIND = "keepalive.accept_checklist"

    checklist: str
    dropped: tuple[str, ...]

    @property
    def summary(self) -> str:
        return "accept the changed checklist"

    @property
    def explanation(self) -> str:
        return "\n".join(["These open tasks no longer count:", *(f"- {text}" for text in self.dropped)])

    def _own_objection(self, pull: Summary) -> str | None:
        if (pull.checklist, pull.dropped) != (self.checklist, self.dropped):
            return "The checklist has changed since this was shown."
        return None if pull.dropped else "No open task has left the checklist."


class AcceptFindings(Ask):
    KIND = "keepalive.accept_findings"

    keys: FindingKeys
    shown: tuple[str, ...]
    """These describe the findings, so that the audit log says what was accepted."""

    @property
    def summary(self) -> str:
        return f"accept {counted(len(self.keys), 'finding')}"

    @property
    def explanation(self) -> str:
        lines = (f"- {text}" for text in self.shown)
        return "\n".join(["Takes `needs-human` off. These findings no longer block:", *lines])

    def _own_objection(self, pull: Summary) -> str | None:
        if not set(self.keys) <= set(pull.account.keys):
            return "Its findings have changed since this was shown."
        return None


class PausePull(Ask):
    KIND = "keepalive.pause"

    @property
    def summary(self) -> str:
        return "pause it"


class ResumePull(Ask):
    KIND = "keepalive.resume"

    @property
    def summary(self) -> str:
        return "resume it"


def _unless(pull: Summary, cause: Reason) -> str | None:
    if pull.cause is cause:
        return None
    return f"It is at {pull.cause}, and not at {cause}. {pull.standing.message}"
