"""The tools with which a model proposes a comment, a pause or more rounds.

Each is a small tree: an effect turns the model's arguments into one of the keepalive's own actions, and the
tree proposes that. So the card, the guard and the rules for the repository are the action's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import Field

from heeler.conveyor.kinds import Refusal
from heeler.core.values import digest
from heeler.keepalive.actions.comment import CommentText, PostComment, refuse_summons
from heeler.keepalive.github.access import GitHubAccess
from heeler.keepalive.inbox.asks import GrantRounds, PausePull
from heeler.keepalive.inbox.entries import Summary, summary_of
from heeler.keepalive.ledger import ledger_of
from heeler.keepalive.project import read_project
from heeler.keepalive.tools import WhichPull, asking_github
from heeler.keepalive.writes import Write
from heeler.runs.effects import Call, EffectKind, Finding, GiveUp, Long
from heeler.trees.definition import Definition
from heeler.trees.loader import load_tree

A = TypeVar("A", bound=WhichPull)

_TREE = """return BT.tree("{name}", {{
  BT.effect("draft", {{ kind = "{name}", args_key = "args", output_key = "draft", error_key = "error" }}),
  BT.propose("propose", {{
    kind_key = "draft.kind", args_key = "draft.args", output_key = "made", error_key = "error",
  }}),
  BT.script("report", {{ lua = [[ bb.result = bb.made or "Done." return {{ status = "success" }} ]] }}),
}})"""


class Comment(WhichPull):
    text: CommentText = Field(description="Markdown. It may not mention a coding agent.")


@dataclass(frozen=True)
class Suggestion(Generic[A]):
    tool: str
    description: str
    arguments: type[A]
    draft: Callable[[Call, A], Write]

    @property
    def name(self) -> str:
        """Of its tree, and of its effect."""
        return f"keepalive.{self.tool}"

    def tree(self) -> Definition:
        return load_tree(_TREE.format(name=self.name), origin=self.name)

    def effect(self) -> EffectKind[A]:
        def run(call: Call, args: A) -> Finding:
            try:
                write = self.draft(call, args)
            except Refusal as refusal:
                raise GiveUp(str(refusal)) from None
            return Finding({"kind": write.KIND, "args": write.model_dump(mode="json")})

        return EffectKind(self.name, self.arguments, Long(run))


def suggestions(github: Callable[[], GitHubAccess]) -> list[Suggestion[Any]]:
    def comment(call: Call, args: Comment) -> Write:
        watch = args.watch(call.workspace)
        reader = github().reader(call.workspace, watch.repo)
        with asking_github(args):
            refuse_summons(read_project(reader, watch), args.text)
            reader.pull(watch.repo, args.number)
        id = digest([call.run.id, call.request])[:16]
        return PostComment(repo=watch.repo, number=args.number, text=args.text, id=id)

    return [
        Suggestion("github_comment", "Proposes a comment on a pull request.", Comment, comment),
        Suggestion(
            "heeler_pause", "Proposes that Heeler pause its work on a pull request.", WhichPull, _pause
        ),
        Suggestion(
            "heeler_more_rounds",
            "Proposes more rounds for a pull request that Heeler has stopped, as at its round cap.",
            WhichPull,
            _more_rounds,
        ),
    ]


def _pause(call: Call, args: WhichPull) -> Write:
    pull = _known(call, args)
    return _fitting(PausePull(repo=pull.repo, number=pull.number), pull)


def _more_rounds(call: Call, args: WhichPull) -> Write:
    pull = _known(call, args)
    ask = GrantRounds(repo=pull.repo, number=pull.number, cause=pull.cause, instructions=pull.instructions)
    return _fitting(ask, pull)


def _known(call: Call, args: WhichPull) -> Summary:
    pull = summary_of(ledger_of(call.workspace, args.watch(call.workspace).repo, args.number))
    if pull is None:
        raise Refusal(f"Heeler does not look after a pull request {args.number} in that repository.")
    return pull


def _fitting(ask: PausePull | GrantRounds, pull: Summary) -> Write:
    if objection := ask.objection(pull):
        raise Refusal(objection)
    return ask
