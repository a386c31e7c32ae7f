"""Provides the writes that the owner's trees propose: a comment, a label and a request for a review.

A standing approval may cover them, and under a personal token they look like the owner's own. So a comment
is made unable to command anyone, and a label that steers Heeler always waits for a person.
"""

import re
import secrets
import unicodedata
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, TypeVar

from pydantic import Field, StringConstraints

from heeler.core.text import clip
from heeler.core.values import Json
from heeler.engine.actions.kinds import FindableKind, Refusal
from heeler.engine.actions.records import Action, Card, Risk
from heeler.forge.models import Comment
from heeler.forge.port import RepoReader, RepoWriter
from heeler.keepalive.actions.base import PullAction
from heeler.keepalive.actions.comment import UNSEEN, refuse_summons
from heeler.keepalive.config import labels
from heeler.keepalive.config.repo_config import RepoConfig
from heeler.keepalive.plan.writes import Write
from heeler.keepalive.snapshot.identities import is_self
from heeler.keepalive.snapshot.quoting import BREAK, Quoter
from heeler.store.records import Change
from heeler.store.workspace import Workspace

W = TypeVar("W", bound=Write)

MAX_TEXT = 10_000
MAX_COMMENTS_AN_HOUR = 10
"""This ends a conversation between a tree and another bot, on one pull request or issue."""

_MARKER = "<!-- heeler-tree: "
_STEERING = ("agent:*", "agents:*", "keepalive:*", labels.NEEDS_HUMAN)
_COMMANDING = re.compile(
    r"(?<![^\s>])/(?=\w)"  # A command for a bot.
    r"|\](?=[(:])"  # A link or an image that hides its address.
    r"|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)(?=:?\s+\S{0,200}[#!/][0-9])",
    re.IGNORECASE,
)
"""On Gitea, even a comment's "closes #1" closes that issue when its pull request is merged."""


def inert(text: str) -> str:
    """Return text that looks the same, but mentions nobody and holds no marker, command or hidden link."""
    return _COMMANDING.sub(lambda found: found[0] + BREAK, Quoter(()).inert(text))


class TreeComment(Write):
    KIND = "forge.comment"

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    id: str = Field(default_factory=lambda: secrets.token_hex(8), pattern="^[0-9a-f]{16}$")

    @property
    def summary(self) -> str:
        return "post a comment"

    @property
    def marker(self) -> str:
        return f"{_MARKER}{self.id} -->"

    @property
    def shown(self) -> str:
        return clip(UNSEEN.sub("", self.text), MAX_TEXT)

    @property
    def body(self) -> str:
        """The marker comes first, because Heeler reads a command only at the start of a comment."""
        return f"{self.marker}\n{inert(self.shown)}\n\n<sub>Written by one of Heeler's trees.</sub>"


class TreeLabel(Write):
    KIND = "forge.label"

    label: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=50, pattern=r"^[^\x00-\x1f\x7f]+$")
    ]
    ask: bool = False
    """If true, a person must approve it, whatever the label."""

    @property
    def summary(self) -> str:
        return f"add the label {self.label}"

    @property
    def spellings(self) -> tuple[str, ...]:
        """A forge's database may take a name with accents or wide letters for the plain one."""
        return self.label, unicodedata.normalize("NFKD", self.label).encode(
            "ascii", "ignore"
        ).decode().strip()

    @property
    def needs_a_person(self) -> bool:
        return self.ask or labels.matching(self.spellings, _STEERING) is not None


class TreeReviewRequest(Write):
    KIND = "forge.request_review"

    reviewer: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=101, pattern=r"^@?[\w.\[\]-]+$")
    ]

    @property
    def login(self) -> str:
        return self.reviewer.removeprefix("@")

    @property
    def summary(self) -> str:
        return f"ask {self.login} for a review"


class _TreeAction(PullAction[W], FindableKind[W]):
    risk = Risk.LOW

    def needs_a_person_for(self, action: Action) -> bool:
        return False

    def settle(self, workspace: Workspace, action: Action, args: W) -> Sequence[Change]:
        """The outcome goes to the tree. It is no part of the keepalive's ledger."""
        return ()


class PostTreeComment(_TreeAction[TreeComment]):
    name = TreeComment.KIND
    arguments = TreeComment
    risk = Risk.MEDIUM

    def card(self, args: TreeComment) -> Card:
        return Card(title=f"{args.name}: {args.summary}", body=args.shown, subject=args.name)

    def check(
        self, workspace: Workspace, reader: RepoReader, repo_config: RepoConfig, args: TreeComment
    ) -> None:
        refuse_summons(repo_config, args.body)
        earlier = _by_trees(reader, args)
        if sum(reader.now - one.created_at < timedelta(hours=1) for one in earlier) >= MAX_COMMENTS_AN_HOUR:
            raise Refusal(f"Trees have commented there {MAX_COMMENTS_AN_HOUR} times within an hour.")

    def write(self, workspace: Workspace, writer: RepoWriter, args: TreeComment) -> Json:
        return {"posted": writer.post_comment(args.number, args.body).url}

    def find(self, workspace: Workspace, args: TreeComment) -> Json | None:
        ours = _by_trees(self.reader(workspace, args), args)
        return next(({"posted": one.url} for one in ours if one.body.startswith(args.marker)), None)


def _by_trees(reader: RepoReader, args: TreeComment) -> list[Comment]:
    login, comments = reader.identity().own, reader.comments(args.number)
    return [one for one in comments if is_self(one.author, login) and one.body.startswith(_MARKER)]


class AddTreeLabel(_TreeAction[TreeLabel]):
    name = TreeLabel.KIND
    arguments = TreeLabel

    def needs_a_person_for(self, action: Action) -> bool:
        return TreeLabel.model_validate(action.args).needs_a_person

    def card(self, args: TreeLabel) -> Card:
        why = "This label may steer Heeler, or start an agent on the text there. Read that first."
        return super().card(args).but(body=why if args.needs_a_person else "")

    def check(
        self, workspace: Workspace, reader: RepoReader, repo_config: RepoConfig, args: TreeLabel
    ) -> None:
        if repo_config.opts_in(args.spellings) and not args.needs_a_person:
            raise Refusal(f"The label {args.label} opts a pull request in. Propose it with `ask = true`.")

    def write(self, workspace: Workspace, writer: RepoWriter, args: TreeLabel) -> Json:
        writer.add_label(args.number, args.label)
        return {"label": args.label}

    def find(self, workspace: Workspace, args: TreeLabel) -> Json | None:
        issue = self.reader(workspace, args).issue(args.number)
        is_on = issue and args.label.casefold() in map(str.casefold, issue.labels)
        return {"label": args.label} if is_on else None


class RequestReview(_TreeAction[TreeReviewRequest]):
    name = TreeReviewRequest.KIND
    arguments = TreeReviewRequest

    def check(
        self, workspace: Workspace, reader: RepoReader, repo_config: RepoConfig, args: TreeReviewRequest
    ) -> None:
        pull = reader.pull(args.number)
        if not pull.is_open:
            raise Refusal("The pull request is closed.")
        if is_self(pull.author, args.login):
            raise Refusal(f"{args.login} opened the pull request, and so cannot review it.")

    def write(self, workspace: Workspace, writer: RepoWriter, args: TreeReviewRequest) -> Json:
        writer.request_review(args.number, args.login)
        return {"reviewer": args.login}

    def find(self, workspace: Workspace, args: TreeReviewRequest) -> Json | None:
        asked = args.login.casefold() in map(str.casefold, self.pull(workspace, args).reviewers)
        return {"reviewer": args.login} if asked else None
