"""A snapshot: everything about one pull request that the decision rests on, as it stood at one look."""

from dataclasses import dataclass, field
from functools import cached_property

from heeler.keepalive import markers
from heeler.keepalive.body.checklist import Checklist, read_checklist
from heeler.keepalive.body.settings import BodySettings, read_body_settings
from heeler.keepalive.ci import Ci
from heeler.keepalive.identities import is_self
from heeler.services.github.models import Comment, Commit, IssueEvent, Pull, Review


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
    change_requests: tuple[Review, ...] = ()
    """Writers' reviews that ask for changes, and still stand. Fetched only once CI has had its say."""

    @cached_property
    def checklist(self) -> Checklist:
        return read_checklist(self.pull.body)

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
