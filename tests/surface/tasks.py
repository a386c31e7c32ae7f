"""Step Functions: what each task takes, what it gives, and the errors that a state may catch."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest

from heeler.app.features import workflow
from heeler.core.errors import HeelerError
from heeler.store.table import StoreError
from heeler.workflow.tasks import Success, Task, _Start, accept
from tests.api.served import Served
from tests.e2e.world import MINUTE, REPO, World
from tests.surface.json_output import shape
from tests.surface.schemas import takes
from tests.surface.source import modules
from tests.workflow.test_tasks import Caller


def facts():
    yield from takes("any task", _Start.model_json_schema())
    for text in modules().values():
        yield from (f"error {name}: exists" for name in re.findall(r'Failure\(\s*"(.+?)"', text))
    yield f"error {StoreError.__name__}: exists"
    with (
        TemporaryDirectory() as folder,
        patch.object(workflow, "Follower", wraps=workflow.Follower) as follower,
        Caller(Path(folder)) as world,
    ):
        with pytest.raises(HeelerError) as refused:
            accept(world.app.workspace, {})
        yield f"a payload with no token: fails with {refused.typename}"
        world.open_pr("[x]")
        world.open_pr(labels=())
        world.push('BT.condition("go", { expression = "bb.go" })')
        world.watch()
        world.run()
        kinds = {kind.name: kind for kind in follower.call_args.args[0]}
        for kind in kinds.values():
            yield from takes(f"task {kind.name}", kind.arguments.model_json_schema())
        for name, case, args, meanwhile in _CASES:
            if name in kinds:
                yield from _ending(world, kinds[name], case, args, meanwhile)
    assert not kinds.keys() - {name for name, *_ in _CASES}, f"Run each task in {__file__}."


def _ending(world, kind, case, args, meanwhile):
    """The task is not stored, so nothing tries to answer Step Functions."""
    task = Task(id=case, place="", token="", kind=kind.name, args=args, started_at=world.clock.now())
    asked = (world.app.workspace, task, kind.arguments.model_validate(args))
    kind.advance(*asked)
    meanwhile(world)
    outcome, subject = kind.advance(*asked), f"task {kind.name}, when {case}"
    if isinstance(outcome, Success):
        yield from shape(subject, outcome.output)
    else:
        yield f"{subject}: fails with {outcome.error}"
        if outcome.cause.startswith("{"):
            yield from shape(f"{subject} > cause", json.loads(outcome.cause))


def _approve(world):
    _decide(world, "approve")


def _reject(world):
    _decide(world, "reject")


def _decide(world, verb):
    owner = Served(world.app).client()
    [card] = owner.get("/v1/approvals")["items"]
    body = {"args_hash": card["args_hash"]} if verb == "approve" else {}
    assert owner("POST", f"/v1/approvals/{card['id']}/{verb}", body).status == 200
    world.run()


def _wait(world):
    world.run(MINUTE + 1)


_CASES = (
    ("tree", "it succeeds", {"tree": "job", "input": {"go": True}}, World.run),
    ("tree", "it fails", {"tree": "job", "input": {"go": False}}, World.run),
    ("tree", "there is none", {"tree": "nothing"}, World.run),
    ("pull_request", "it is done", {"pull": f"{REPO}#1"}, World.run),
    ("pull_request", "it stops", {"pull": f"{REPO}#2"}, World.run),
    ("pull_request", "it is not watched", {"pull": "other/repo#1"}, World.run),
    ("ask", "it is approved", {"question": "Ship?"}, _approve),
    ("ask", "it is rejected", {"question": "Ship?"}, _reject),
    ("ask", "nobody answers", {"question": "Ship?", "seconds": MINUTE}, _wait),
)
