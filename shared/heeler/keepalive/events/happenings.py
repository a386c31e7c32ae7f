"""Makes the events that the table lists."""

from dataclasses import dataclass
from datetime import datetime

from heeler.core.values import Json, digest
from heeler.forge.models import Issue, Pull, User
from heeler.keepalive.events.table import EVENTS


@dataclass(frozen=True)
class Happening:
    """One event, on a pull request or an issue that the caller knows."""

    name: str
    key: str
    """This tells it apart from the other events of its name there."""
    at: datetime
    """This is by the forge's clock."""
    details: dict[str, Json]
    author: User | None = None
    """For a comment or a review. Its `by_writer` is false until the forge has been asked about this user."""

    @property
    def digest(self) -> str:
        return digest([self.name, self.key])[:12]


def happening(name: str, key: object, at: datetime, *details: Json, author: User | None = None) -> Happening:
    """Make an event. `details` are the values of its fields, in the table's order."""
    return Happening(name, str(key), at, dict(zip(EVENTS[name].fields, details, strict=True)), author)


def login_of(user: User | None) -> str:
    """A deleted account has an empty login."""
    return user.login if user else ""


def fields_of(repo: str, subject: Pull | Issue) -> dict[str, Json]:
    """Return the fields that every event of this pull request or issue has."""
    fields = subject.model_dump(mode="json", include={"number", "title", "body", "url", "labels", "draft"})
    if isinstance(subject, Pull):
        fields |= {"head": subject.head_sha, "branch": subject.head_ref, "base": subject.base_ref}
    return {"repo": repo, "author": login_of(subject.author), **fields}
