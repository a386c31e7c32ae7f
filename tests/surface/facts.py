"""A fact is a line, `subject > part: statement`. This says which changes to a set of them are breaks.

Most facts are promises, which must stay. The rest are demands on the user: `required`, and limits.
A demand may go or be eased, but none may be added to something that was released.
"""

import re
from collections import defaultdict

_DEMAND = re.compile(r"required|(?P<bound>at (?:most|least)) (?P<number>[^ ,]+)(?P<unit>.*)|must match .*")


def breaks(released, current):
    """Says what no longer holds. Where a whole subject is gone, its parts are not listed."""
    before, now = _by_subject(released), _by_subject(current)
    found = []
    for subject in sorted(before):
        if subject not in now:
            if _parent(subject) in now or _parent(subject) not in before:
                found.append(f"{subject} is gone")
        elif lost := {one for one in before[subject] - now[subject] if not _DEMAND.fullmatch(one)}:
            instead = "; ".join(sorted(now[subject] - before[subject]))
            found.append(f"{subject} has changed. Was: {'; '.join(sorted(lost))}. Now: {instead or 'not so'}")
        elif demands := [one for one in now[subject] if _is_stricter(one, before[subject])]:
            found.append(f"{subject} has a new demand: {'; '.join(sorted(demands))}")
    for subject in sorted(now.keys() - before.keys()):
        if "required" in now[subject] and _parent(subject) in before:
            found.append(f"{subject} is new, and required")
    return found


def _by_subject(facts):
    statements = defaultdict(set)
    for fact in facts:
        subject, _, statement = fact.partition(": ")
        statements[subject].add(statement)
    return dict(statements)


def _parent(subject):
    return subject.rpartition(" > ")[0]


def _is_stricter(statement, released):
    new = _DEMAND.fullmatch(statement)
    if not new or not new["bound"]:
        return bool(new) and statement not in released
    olds = [old for old in map(_DEMAND.fullmatch, released) if old]
    bounds = [
        float(old["number"]) for old in olds if old.group("bound", "unit") == new.group("bound", "unit")
    ]
    if not bounds:
        return True
    number = float(new["number"])
    return number < max(bounds) if new["bound"] == "at most" else number > min(bounds)
