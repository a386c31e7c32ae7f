"""What Heeler reads from a pull request and writes on it: labels, body, markers and reason codes."""

import re

from heeler.keepalive import labels, markers
from heeler.keepalive.body.outline import _TITLES
from heeler.keepalive.body.settings import _KEYS, _SWITCH
from heeler.keepalive.memory import Memory
from heeler.keepalive.reasons import Reason
from tests.surface.schemas import takes
from tests.surface.source import modules


def facts():
    source = "\n".join(text for name, text in modules().items() if name.startswith("heeler.keepalive."))
    yield from _labels(source)
    yield from _body(source)
    yield from _markers(source)
    yield from (f"reason {reason}: means {reason.verdict}" for reason in Reason)


def _labels(source):
    yield f"label {labels.NEEDS_HUMAN}: stops a pull request for a person"
    yield f"label {labels.SYNC_REQUIRED}: marks a branch that a person must update"
    yield f"label {labels.REPOSITORY_PAUSE}: pauses a repository"
    yield from (f"label {name}: pauses a pull request" for name in labels.PAUSES)
    for name in ("agents:max-parallel", "agents:max-runs"):
        if labels.run_limit([f"{name}:2"]) == 2:
            yield f"label {name}:N: limits the agents at work"
    yield from (f"label {prefix}:NAME: picks an agent" for prefix in re.findall(r'f"(agent):\{', source))


def _body(source):
    yield from (f"body setting {key}: is read" for key in _KEYS)
    yield from (f"body switch {word}: means {bool(value)}" for word, value in _SWITCH.items())
    for topic, titles in _TITLES.items():
        yield from (f'body heading "{title}": opens {topic.name.lower()}' for title in titles)
    for names in re.findall(r'between\(\w+, ("[^)]*)\)', source):
        yield from (f"body region {name}: is read" for name in re.findall(r"[\w-]+", names))


def _markers(source):
    yield from (f"marker {name}: exists" for name in re.findall(r"<!-- ([a-z]+-[a-z0-9:-]*[a-z0-9])", source))
    marks = markers.Marks(3, 2, markers.trace_for("acme/shop", 7, 3), "abcdef1", 4)
    written = [*markers.opening(marks).splitlines(), markers.closing(marks), markers.state(3)]
    yield from (f"markers of round 3 on acme/shop#7: include {line}" for line in written)
    yield from takes("marker heeler-memory:v1", Memory.model_json_schema())
