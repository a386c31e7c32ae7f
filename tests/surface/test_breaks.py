"""The snapshot can fail: each test changes one thing, and reads the complaint."""

import json
from typing import Annotated, Literal

import pytest
import typer
from pydantic import Field, create_model

import heeler
from heeler.api.openapi import openapi_text
from heeler.keepalive import labels, markers
from heeler.trees.nodes.decorators import Retry
from tests.surface import commands, exports, limits, pulls, routes, settings, trees
from tests.surface.json_output import shape
from tests.surface.record import complaint, read, record
from tests.surface.schemas import takes

BROKEN = "This breaks what was released:\n  "
GROWN = "The public surface has grown. Run `make surface` to record it:\n  "


def said(facts, change):
    before = set(facts())
    change()
    return complaint(before, set(facts()))


def fields(**given):
    return set(takes("[web]", create_model("Web", **given).model_json_schema()))


@pytest.mark.parametrize(
    ("now", "words"),
    [
        ({}, "[web] > size is gone"),
        ({"size": (int, 6)}, "[web] > size has changed. Was: defaults to 5. Now: defaults to 6"),
        ({"size": (str, 5)}, "[web] > size has changed. Was: takes integer. Now: takes string"),
        ({"size": (Literal[5], 5)}, "[web] > size has changed. Was: takes integer. Now: takes 5"),
        ({"size": (int, ...)}, "[web] > size has changed. Was: defaults to 5; optional. Now: required"),
        ({"size": (int, Field(5, le=8))}, "[web] > size has a new demand: at most 8"),
        ({"size": (int, Field(5, ge=1))}, "[web] > size has a new demand: at least 1"),
        ({"size": (int, 5), "key": (str, ...)}, "[web] > key is new, and required"),
    ],
)
def test_an_input_that_asks_more_is_a_break(now, words):
    assert complaint(fields(size=(int, Field(5, le=9))), fields(**now)) == BROKEN + words


@pytest.mark.parametrize(
    "now",
    [
        {"size": (int, Field(le=10))},
        {"size": (int, Field(5, le=9))},
        {"size": (int | None, Field(le=9))},
        {"size": (int, Field(le=9)), "proxy": (create_model("Proxy", url=(str, ...)) | None, None)},
    ],
)
def test_an_input_that_asks_less_only_has_to_be_recorded(now):
    assert complaint(fields(size=(int, Field(le=9))), fields(**now)).startswith(GROWN)


def test_a_renamed_flag(monkeypatch):
    def old(port: Annotated[int, typer.Option()] = 1): ...
    def new(listen: Annotated[int, typer.Option()] = 1): ...
    def become(command):
        monkeypatch.setattr(commands, "app", typer.Typer())
        commands.app.command()(command)

    become(old)
    assert said(commands.facts, lambda: become(new)) == BROKEN + "heeler > --port is gone"


def test_a_field_of_json_output_with_another_type():
    words = complaint(set(shape("stats", {"rounds": [1]})), set(shape("stats", {"rounds": ["1"]})))
    assert words == BROKEN + "stats > rounds > [] has changed. Was: gives number. Now: gives string"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda api: api["paths"].pop("/healthz"), "GET /healthz is gone"),
        (
            lambda api: api["paths"]["/healthz"]["get"].update({"x-role": "owner"}),
            "GET /healthz has changed. Was: is for anyone. Now: is for owner",
        ),
        (
            lambda api: api["components"]["schemas"]["Paired"]["properties"].pop("token"),
            "POST /v1/pair > reply > token is gone",
        ),
    ],
)
def test_a_changed_route(change, words):
    api = json.loads(openapi_text())
    assert said(lambda: routes.described(api), lambda: change(api)) == BROKEN + words


def test_a_removed_output_of_the_template(monkeypatch):
    words = said(settings.facts, lambda: monkeypatch.delitem(settings.TEMPLATE["Outputs"], "WebhookUrl"))
    assert words == BROKEN + "template.yaml > output WebhookUrl is gone"


def test_a_dropped_spelling_of_a_node_option(monkeypatch):
    aliases = {alias: key for alias, key in Retry.aliases.items() if alias != "delay"}
    words = said(trees.nodes, lambda: monkeypatch.setattr(Retry, "aliases", aliases))
    assert words == BROKEN + "BT.retry > delay is gone"


def test_a_renamed_label(monkeypatch):
    words = said(pulls.facts, lambda: monkeypatch.setattr(labels, "NEEDS_HUMAN", "needs-person"))
    assert words == BROKEN + "label needs-human is gone"


def test_a_trace_that_an_older_heeler_would_not_find(monkeypatch):
    words = said(pulls.facts, lambda: monkeypatch.setattr(markers, "trace_for", lambda *_: "other"))
    assert words.startswith(BROKEN)
    assert "Now: include <!-- keepalive-trace: other -->" in words


def test_a_method_with_a_new_required_argument(monkeypatch):
    words = said(exports.facts, lambda: monkeypatch.setattr(heeler.TreeRun, "tick", lambda self, now: None))
    assert words == BROKEN + "heeler.TreeRun.tick > now is new, and required"


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        (
            "api.limits.MAX_BODY_BYTES",
            9,
            BROKEN + "A request's body has a new demand: at most 9, as figure 1",
        ),
        ("api.limits.MAX_BODY_BYTES", 999_999, GROWN + "A request's body: at most 999999, as figure 1"),
        (
            "assistant.schedules.timing._SHORTEST",
            61,
            BROKEN + "A schedule's interval has a new demand: at least 61, as figure 1",
        ),
        (
            "assistant.schedules.timing._SHORTEST",
            59,
            GROWN + "A schedule's interval: at least 59, as figure 1",
        ),
    ],
)
def test_a_limit_may_only_be_eased(monkeypatch, name, value, words):
    assert said(limits.facts, lambda: monkeypatch.setattr(f"heeler.{name}", value)) == words


def test_recording_adds_and_takes_a_break_only_when_told_to_replace(tmp_path):
    path = tmp_path / "area.txt"
    path.write_text("b: at most 1\nb: exists\n")
    assert record(path, {"b: exists", "a: exists"}) == []
    assert path.read_text() == "a: exists\nb: at most 1\nb: exists\n"

    assert record(path, {"a: exists", "a > key: required"}) == ["b is gone", "a > key is new, and required"]
    assert len(read(path)) == 3

    assert record(path, {"a: exists"}, replace=True) == []
    assert path.read_text() == "a: exists\n"
