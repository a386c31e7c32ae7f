"""What a round hands to a repository's own files: a template's variables, and each kind of dispatch."""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from heeler.keepalive.comments import instruction
from heeler.keepalive.project import TEMPLATE_PATH
from tests.e2e.world import World
from tests.surface.json_output import shape

_SETTINGS = """
[agents.codex]
dispatch = "repository"
[agents.own]
dispatch = "workflow:agent.yml"
"""


class _AnyInput:
    def __contains__(self, name):
        return True


def facts():
    with (
        TemporaryDirectory() as folder,
        World(Path(folder)) as world,
        patch.object(instruction, "render", wraps=instruction.render) as render,
    ):
        world.configure(_SETTINGS)
        world.repo.workflows["agent.yml"] = _AnyInput()
        world.open_pr(ci="failure", labels=("agents:keepalive", "agent:codex"))
        reviewed = world.open_pr(labels=("agents:keepalive", "agent:own"))
        reviewed.review(body="Not yet.", comments=[("a.py", 1, "Rename it.")])
        world.once()
    yield f"an instruction template: is read from {TEMPLATE_PATH}"
    for call in render.call_args_list:
        yield from shape("an instruction template", call.args[1])
    for sent in world.repo.dispatches:
        yield f"a repository dispatch: has the type {sent['event_type']}"
        yield from shape("a repository dispatch", sent["client_payload"])
    for sent in world.repo.workflow_dispatches:
        yield from shape("a workflow dispatch", sent["inputs"])
        # GitHub refuses an input that the workflow does not declare, so one more is a break too.
        yield f"a workflow dispatch: has only {', '.join(sorted(sent['inputs']))}"
