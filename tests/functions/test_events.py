"""Runs each sample in events/ as Lambda would: through `handler`, in a clean interpreter."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from heeler.store.table import Item, Put
from heeler.store.workspace import hinted_key
from heeler.workflow.tasks import Task
from tests.functions.deliveries import SECRET, opened, watch

pytestmark = pytest.mark.slow

EVENTS = Path(__file__).parents[2] / "events"
LANES = ("tick", "effects", "executor")

INVOKE = """
import importlib, json, sys
answer = importlib.import_module(f"heeler_functions.{sys.argv[1]}").handler(json.load(sys.stdin), None)
json.dump([answer, list(sys.modules)], sys.stdout)
"""


def invoke(name, home):
    """The answer, and the modules that it took."""
    done = subprocess.run(
        [sys.executable, "-c", INVOKE, name],
        input=(EVENTS / f"{name}.json").read_bytes(),
        env={
            "HEELER_HOME": str(home),
            "HEELER_WEBHOOK_SECRET": SECRET,
            "GITHUB_API_URL": "http://127.0.0.1:1",
        },
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def overdue(app, sample):
    """Work at the key that the sample names, of a kind that any function can only back off."""
    key = hinted_key(json.loads((EVENTS / f"{sample}.json").read_text())["Records"][0]["body"])
    app.backends.table.commit([Put(Item(key, "sample", 1, "{}", due_at=1))])
    return key


@pytest.fixture
def app(tmp_path):
    with opened(tmp_path) as app:
        yield app


def test_every_sample_is_run_here():
    assert {path.stem for path in EVENTS.glob("*.json")} == {"webhook", "api", "workflow", "sweep", *LANES}


def test_the_webhook_records_its_sample_without_the_heavy_libraries(app, tmp_path):
    watch(app)
    answer, modules = invoke("webhook", tmp_path)
    assert answer["statusCode"] == 202
    assert list(app.backends.table.due(1e12)) != []
    assert {"lupa", "jinja2", "markdown_it", "heeler.host.wiring"}.isdisjoint(modules)
    assert {"heeler.keepalive.state.ledger", "heeler.forge.models"}.isdisjoint(modules)


def test_the_webhook_gives_503_if_its_store_cannot_be_opened(tmp_path):
    (tmp_path / "heeler.db").write_text("This is no database. " * 10)
    assert invoke("webhook", tmp_path)[0]["statusCode"] == 503


def test_the_workflow_function_records_its_sample(app, tmp_path):
    task = invoke("workflow", tmp_path)[0]["task"]
    assert app.workspace.get(Task, Task.at(task)).args == {"pull": "octo-owner/widgets#41"}


def test_the_api_refuses_its_sample_which_no_paired_device_sent(tmp_path):
    assert invoke("api", tmp_path)[0]["statusCode"] == 401


def test_the_sweep_finds_what_is_overdue(app, tmp_path):
    overdue(app, "tick")
    assert invoke("sweep", tmp_path)[0] == {"due": 1}


@pytest.mark.parametrize("name", LANES)
def test_a_lane_takes_up_the_record_that_its_sample_names(app, tmp_path, name):
    key = overdue(app, name)
    assert invoke(name, tmp_path)[0] == {"batchItemFailures": []}
    assert app.backends.table.get(key).failures == 1
