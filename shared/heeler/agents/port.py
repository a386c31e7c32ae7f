"""The interfaces between the keepalive and the agents.

Every round begins with an instruction comment on the pull request. A driver does the rest: it starts the
agent, finds that start again after a crash, reports the agent's signals, and cancels the round. It starts
the agent by a mention, a dispatch or a local program, and finds the start by the marker in the comment.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from heeler.agents.profiles import Agent
    from heeler.agents.records import LocalRound
    from heeler.agents.settings import RunnerSettings
    from heeler.engine.runs.work import Handler
    from heeler.forge.models import Comment, Commit, Diagnosis, Event, Reaction
    from heeler.forge.port import Capability, RepoWriter
    from heeler.store.workspace import Workspace


class Sign(StrEnum):
    """What a signal says about an agent."""

    SUMMONED = "summoned"
    STARTED = "started"
    REPLIED = "replied"
    FINISHED = "finished"
    FAILED = "failed"
    QUOTA = "quota"
    SETUP = "setup"

    @property
    def refuses(self) -> bool:
        return self in (Sign.QUOTA, Sign.SETUP)

    @property
    def ends(self) -> bool:
        return self in (Sign.FINISHED, Sign.FAILED) or self.refuses


@dataclass(frozen=True)
class Signal:
    agent: str
    sign: Sign
    at: datetime
    id: int
    """The id of the event or the comment. For a reaction, it is the id of the comment that it is on."""
    is_event: bool = False
    reply: "Comment | None" = None
    is_final: bool = False
    """True if the agent is known to have stopped, so there is no need to wait for it to go quiet."""
    message: str = ""
    """What a local agent said. Its `reply` holds that only if its work was pushed."""

    @property
    def text(self) -> str:
        return self.message or (self.reply.body if self.reply else "")


@dataclass(frozen=True)
class Timeline:
    """All that is known of one pull request in which an agent's signals can show."""

    comments: Sequence["Comment"] = ()
    events: Sequence["Event"] = ()
    commits: Sequence["Commit"] = ()
    reactions: Mapping[int, Sequence["Reaction"]] = field(default_factory=dict)
    """The reactions to a comment, by its id."""
    causes: Mapping[int, Sign] = field(default_factory=dict)
    """Why a job failed according to its log, by the id of its comment, or else of its instruction."""
    calls: Collection[int] = ()
    """The ids of the comments that call on an agent: instructions, and people's mentions."""
    ours: Collection[int] = ()
    """The ids of the comments that carry Heeler's markers and come from a trusted account."""
    local_round: "LocalRound | None" = None


@dataclass(frozen=True)
class Round:
    """A round whose instruction has been posted."""

    repo: str
    number: int
    round: int
    attempt: int
    trace: str
    instruction: str
    comment_id: int
    comment_url: str
    posted_at: datetime
    branch: str
    base_branch: str
    default_branch: str
    run: str
    """The run that looks after the pull request."""
    place: str
    timeout: float
    resolves_conflict: bool = False


class AgentDriver(Protocol):
    """Drives one agent. It keeps no state, so make one whenever it is needed."""

    @property
    def needs_start(self) -> bool:
        """False if the instruction comment starts the agent by itself."""

    def obstacle(self, runner: "RunnerSettings", capabilities: Collection["Capability"]) -> str | None:
        """Say what keeps the agent from starting and how to fix it, if that is known beforehand."""

    def fits(self, instruction: str) -> bool:
        """Say whether an instruction of this size can reach the agent."""

    def start(self, workspace: "Workspace", writer: "RepoWriter", round: Round) -> None:
        """Start the agent. Only an action may call this."""

    def find(self, workspace: "Workspace", round: Round) -> bool | None:
        """Say whether the round was started, or return None if there is no way to know."""

    def signals(self, timeline: Timeline) -> list[Signal]: ...

    def cancel(self, timeline: Timeline, why: str) -> "LocalRound | None":
        """Return the record to store so that the round stops, or None if there is none to stop."""


class PushOutcome(StrEnum):
    PUSHED = "pushed"
    MOVED = "moved"
    """The branch is not where it was expected, or is gone. Nothing was pushed."""
    REFUSED = "refused"
    """The forge said no, for example because of a permission or a protected branch."""
    UNKNOWN = "unknown"
    """The push may have arrived, so look for it before trying again."""


@dataclass(frozen=True)
class PushResult:
    outcome: PushOutcome
    detail: str = ""


class Runner(Protocol):
    """What the keepalive asks of the machine that runs local agents."""

    @property
    def handlers(self) -> list["Handler[Any]"]:
        """The handlers that do the stored rounds and verify jobs."""

    def close(self) -> None:
        """Cancel the turns that are under way."""

    def works_here(self, workspace: "Workspace") -> bool:
        """This is False in a stack's functions and commands. They leave the work to `heeler runner`."""

    def push(self, workspace: "Workspace", round: "LocalRound") -> PushResult:
        """Push the round's commit to its branch, without force. Only an action may call this."""

    def has_pushed(self, workspace: "Workspace", round: "LocalRound") -> bool:
        """Say whether the round's commit has reached its branch."""

    def diagnose(self, settings: "RunnerSettings", agents: Mapping[str, "Agent"]) -> list["Diagnosis"]:
        """Check that the sandbox works, and that those agents are installed."""
