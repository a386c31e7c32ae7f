"""A snapshot: everything about one pull request that the decision rests on, as it stood at one look."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from heeler.keepalive import markers
from heeler.keepalive.attempts import Sign
from heeler.keepalive.body.checklist import Checklist, read_checklist
from heeler.keepalive.body.settings import BodySettings, read_body_settings
from heeler.keepalive.ci import Ci
from heeler.keepalive.fleet import Hold
from heeler.keepalive.identities import is_self
from heeler.services.github.models import (
    ChangedFile,
    Comment,
    Commit,
    Issue,
    IssueEvent,
    Pull,
    Reaction,
    Review,
)


@dataclass(frozen=True)
class Snapshot:
    pull: Pull
    own_login: str
    opted_in: bool
    paused_by: str | None = None
    """A pause that is wider than the pull request's own labels and body, in words."""
    config_fault: str | None = None
    author_can_write: bool = False
    comments: tuple[Comment, ...] = ()
    events: tuple[IssueEvent, ...] = ()
    commits: tuple[Commit, ...] = ()
    ci: Ci = field(default_factory=Ci)

    # The rest is fetched only where it can matter. Each default is the value that changes no decision.
    issue: Issue | None = None
    """The one that the checklist comes from, where the body has none."""
    untrusted_issue: int | None = None
    reactions: Mapping[int, tuple[Reaction, ...]] = field(default_factory=dict)
    causes: Mapping[int, Sign] = field(default_factory=dict)
    """With `reactions`, by comment: what its job's log gives as the cause of a failure."""
    red_on_base: frozenset[str] = frozenset()
    change_requests: tuple[Review, ...] = ()
    """Writers' reviews that ask for changes, and still stand."""
    condition: bool | str = True
    """Whether the owner's holds, or what is wrong with it."""
    lags: bool = False
    """It is behind its base, whether or not the base minds."""
    dispatched_runs: int = 0
    suspension: Hold | None = None
    shortage: Hold | None = None
    files: tuple[ChangedFile, ...] | None = None

    @cached_property
    def checklist(self) -> Checklist:
        return read_checklist(self.issue.body if self.issue else self.pull.body)

    @cached_property
    def body_settings(self) -> BodySettings:
        return read_body_settings(self.pull.body)

    @property
    def has_conflict(self) -> bool:
        return self.pull.mergeable is False or self.pull.mergeable_state == "dirty"

    @property
    def status_comment(self) -> Comment | None:
        return own_status(self.comments, self.own_login)


def own_status(comments: tuple[Comment, ...] | list[Comment], own_login: str) -> Comment | None:
    return next((c for c in comments if is_self(c.author, own_login) and markers.is_status(c.body)), None)
