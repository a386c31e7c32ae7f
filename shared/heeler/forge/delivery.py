"""What a webhook says, in terms that fit every forge."""

from dataclasses import dataclass, field

from heeler.core.values import Json


@dataclass(frozen=True)
class Delivery:
    """What a webhook gives cause to evaluate again."""

    repo: str
    pulls: tuple[int, ...] = ()
    head_sha: str | None = None
    """This stands for every pull request with this head."""
    whole_repo: bool = False
    issues: tuple[int, ...] = ()
    """Only trees care about these."""
    comment: str = field(default="", compare=False)
    """The text of the comment that was made or edited, if that is all that happened."""


def written_comment(payload: Json) -> str:
    """For `Delivery.comment`, from an `issue_comment` event. GitHub and Gitea send these fields alike."""
    match payload:
        case {"action": "created" | "edited", "comment": {"body": str(body)}}:
            return body
    return ""
