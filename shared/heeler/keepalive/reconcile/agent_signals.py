"""Collects the signals of all agents from their drivers, and reads what they add up to."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from heeler.agents.drivers import driver_for
from heeler.agents.port import Sign, Signal, Timeline
from heeler.agents.replies import read_reply_marker
from heeler.forge.models import Comment
from heeler.keepalive.config.settings import Settings
from heeler.keepalive.snapshot import markers
from heeler.keepalive.snapshot.identities import is_trusted, may_summon
from heeler.keepalive.snapshot.quoting import link
from heeler.keepalive.snapshot.snapshot import Snapshot
from heeler.keepalive.state.attempts import Refusal, Start
from heeler.keepalive.state.ledger import Ledger

LONGEST_RETRY = timedelta(days=1)

_RETRY = re.compile(r"try again in ((?:[0-9]{1,4} ?[a-z]+(?:,| and)? ?){1,3})", re.IGNORECASE)
_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_TASK_LINK = re.compile(r"\[View [^\[\]]{1,20}\]\(([^()\s]{1,500})\)")


def signals_of(snapshot: Snapshot, settings: Settings) -> list[Signal]:
    """Return the signals of all agents on the pull request, and people's mentions of them, oldest first."""
    mentions = [
        Signal(name, Sign.SUMMONED, comment.created_at, comment.id)
        for comment in snapshot.comments
        for name in summoned_by(comment, snapshot, settings)
    ]
    instructions = [c.id for c in snapshot.comments if is_instruction(c, snapshot, settings)]
    timeline = Timeline(
        snapshot.comments,
        snapshot.events,
        snapshot.commits,
        snapshot.reactions,
        snapshot.causes,
        calls={*instructions, *(mention.id for mention in mentions)},
        ours={comment.id for comment in snapshot.comments if _is_marked(comment, snapshot, settings)},
        local_round=snapshot.local_round,
    )
    found = [s for name, agent in settings.agents.items() for s in driver_for(name, agent).signals(timeline)]
    return sorted([*mentions, *found], key=lambda signal: (signal.at, signal.is_event, signal.id))


def link_of(signal: Signal) -> str:
    """Return a link to the agent's task or job, or else to its reply."""
    found = _TASK_LINK.findall(signal.reply.body) if signal.reply and not signal.is_final else []
    return link(found[-1] if found else None) or link(signal.reply.url if signal.reply else None)


def summoned_by(comment: Comment, snapshot: Snapshot, settings: Settings) -> list[str]:
    """Return the agents that a person's comment mentions, if that person may start an agent."""
    if _is_marked(comment, snapshot, settings) or not may_summon(comment, settings):
        return []
    return called_on(comment, settings)


def called_on(comment: Comment, settings: Settings) -> list[str]:
    """Return the agents that a comment mentions, whoever wrote it."""
    return [name for name, agent in settings.agents.items() if agent.is_called_in(comment.body)]


def is_instruction(comment: Comment, snapshot: Snapshot, settings: Settings) -> bool:
    return bool(markers.read_marks(comment.body)) and is_trusted(comment.author, snapshot.own_login, settings)


def open_start(signals: Sequence[Signal], known: Start | None) -> Start | None:
    """Return the latest start signal that no end signal has followed.

    `known` is the start that the ledger remembers. It is needed because agents remove their start signals.
    """
    starts = [known] if known else []
    starts += [
        Start(agent=s.agent, at=s.at, id=s.id, is_event=s.is_event) for s in signals if s.sign is Sign.STARTED
    ]
    unended = [start for start in starts if not any(_ends(signal, start) for signal in signals)]
    return max(unended, key=lambda start: (start.at, start.id), default=None)


def open_summons(signals: Sequence[Signal], ledger: Ledger) -> datetime | None:
    """Return when a person last mentioned an agent, if that agent has done nothing since."""
    for index in reversed(range(len(signals))):
        if (call := signals[index]).sign is Sign.SUMMONED:
            answered = any(signal.agent == call.agent for signal in signals[index + 1 :])
            return None if answered or (ledger.active_at and ledger.active_at > call.at) else call.at
    return None


def standing_refusal(signals: Sequence[Signal]) -> Refusal | None:
    """Return the agent's refusal, if it is the latest answer on this pull request."""
    said = [signal for signal in signals if signal.sign not in (Sign.STARTED, Sign.SUMMONED)]
    if not said or not said[-1].sign.refuses:
        return None
    last = said[-1]
    # The wait may be given in a comment just before the event that ends the session.
    waits = (_retry_at(signal.reply) for signal in said[-2:] if signal.sign.refuses and signal.reply)
    return Refusal(agent=last.agent, sign=last.sign, at=last.at, retry_at=max([last.at, *waits]))


def _is_marked(comment: Comment, snapshot: Snapshot, settings: Settings) -> bool:
    body = comment.body
    marked = markers.is_status(body) or markers.read_marks(body) or read_reply_marker(body)
    return bool(marked) and is_trusted(comment.author, snapshot.own_login, settings)


def _ends(signal: Signal, start: Start) -> bool:
    later = signal.at >= start.at and (signal.is_event != start.is_event or signal.id >= start.id)
    return signal.agent == start.agent and signal.sign.ends and later


def _retry_at(reply: Comment) -> datetime:
    found = _RETRY.search(reply.body)
    parts = re.findall(r"([0-9]+) ?([dhms])", found[1].lower()) if found else []
    wait = timedelta(seconds=sum(int(count) * _UNITS[unit] for count, unit in parts))
    return reply.updated_at + min(wait, LONGEST_RETRY)
