"""The names of events: those of a tree's run, and those that the API's streams add."""

import re

from heeler.api.routes import routers
from heeler.trees import events
from tests.surface.source import modules


def facts():
    yield from (f"event {name}: exists" for key, name in vars(events).items() if key.isupper())
    for module, text in modules().items():
        if module.startswith("heeler.api."):
            yield from (f"streamed event {name}: exists" for name in re.findall(r'\bEvent\(\s*"(.+?)"', text))
    yield from (f"topic {name}: exists" for router in routers() for name in router.topics)
