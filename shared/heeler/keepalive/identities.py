"""Who is who on a pull request: Heeler, those it trusts, the agents, and people."""

from collections.abc import Iterable

from heeler.keepalive.settings import Settings
from heeler.services.github.models import Comment, Pull, User

# A member whose membership is private shows to some tokens as a mere contributor.
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR")


def is_among(user: User | None, logins: Iterable[str]) -> bool:
    """A login may be given with or without [bot]. One that has it never fits a person's account."""
    if user is None:
        return False
    login = user.login.casefold()
    return any(wanted.casefold() in (login, login.removesuffix("[bot]")) for wanted in logins)


def is_self(user: User | None, own_login: str) -> bool:
    return user is not None and user.login.casefold() == own_login.casefold()


def is_trusted(user: User | None, own_login: str, settings: Settings) -> bool:
    return is_self(user, own_login) or is_among(user, settings.keepalive.trusted_logins)


def agent_behind(user: User | None, settings: Settings) -> str | None:
    return next((name for name, agent in settings.agents.items() if is_among(user, agent.logins)), None)


def is_vouched_for(author: User | None, settings: Settings) -> bool:
    """Whether what they write may steer an agent, whatever their access."""
    return bool(agent_behind(author, settings)) or is_among(author, settings.keepalive.trusted_logins)


def is_person(user: User | None, settings: Settings) -> bool:
    return user is not None and not user.is_bot and agent_behind(user, settings) is None


def may_summon(comment: Comment, settings: Settings) -> bool:
    """Agents ignore a stranger, who could otherwise hold every round back by calling on one."""
    is_known = comment.author_association in _INSIDERS or is_vouched_for(comment.author, settings)
    return is_known and is_person(comment.author, settings)


def agent_for(pull: Pull, settings: Settings) -> str:
    """By an agent:<name> label, else the author, else the branch's prefix, else the default."""
    labels = {label.casefold() for label in pull.labels}
    prefix, slash, _ = pull.head_ref.casefold().partition("/")
    return (
        next((name for name in settings.agents if f"agent:{name}" in labels), None)
        or agent_behind(pull.author, settings)
        or (prefix if slash and prefix in settings.agents else settings.keepalive.agent)
    )
