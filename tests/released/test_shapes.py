"""No stored shape changes in a way that would strand what a release wrote."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model

from tests.released.sample import SAMPLES, read_json
from tests.released.shapes import current_shapes, faults, shape_of
from tests.support.served import served


def test_every_released_shape_still_fits_or_has_a_higher_format(tmp_path):
    with served(tmp_path) as home:
        current = current_shapes(home.app.engine)
    assert SAMPLES
    found = [fault for sample in SAMPLES for fault in faults(read_json(sample.shapes), current)]
    assert not found, "\n".join(found)


class Inner(BaseModel):
    size: int


class Renamed(BaseModel):
    length: int


def shape(format=None, **changes):
    fields = {
        "mode": (Literal["a", "b"], ...),
        "text": (str, Field("", max_length=9)),
        "parts": (list[Inner], []),
    }
    kept = {name: field for name, field in (fields | changes).items() if field}
    return shape_of(create_model("Stored", **kept), format)


BREAKS = {
    ".text is gone": {"text": None},
    ".text no longer takes string": {"text": (int, 0)},
    ".text has tighter bounds": {"text": (str, Field("", max_length=8))},
    ".text has no default": {"text": (str, ...)},
    ".more has no default": {"more": (int, ...)},
    ".mode no longer takes string b": {"mode": (Literal["a"], ...)},
    ".parts.*.size is gone": {"parts": (list[Renamed], [])},
}
WIDENINGS = [{"more": (Inner | None, None)}, {"mode": (str, "a")}, {"text": (str | None, None)}]


@pytest.mark.parametrize("fault", BREAKS)
def test_a_change_that_strands_old_arguments_is_caught(fault):
    found = faults({"action x": shape()}, {"action x": shape(**BREAKS[fault])})
    assert f"action x: {fault}. Keep it, and add a new name" in list(found)


@pytest.mark.parametrize("change", WIDENINGS)
def test_arguments_may_come_to_take_more(change):
    assert list(faults({"action x": shape()}, {"action x": shape(**change)})) == []


@pytest.mark.parametrize("change", [*BREAKS.values(), *WIDENINGS])
def test_any_change_to_a_record_needs_a_higher_format(change):
    assert "Raise its FORMAT" in next(faults({"record x": shape(1)}, {"record x": shape(1, **change)}))
    assert list(faults({"record x": shape(1)}, {"record x": shape(2, **change)})) == []


def test_a_name_that_is_gone_is_caught():
    assert list(faults({"action x": shape()}, {})) == ["action x is gone, but stored data may name it"]


@pytest.mark.parametrize(("pattern", "fits"), [("^(?:x:)?a$", True), ("^(?:x:)a$", False), ("^b$", False)])
def test_a_pattern_may_gain_only_an_optional_prefix(pattern, fits):
    old, new = ({"action x": shape(text=(str, Field("a", pattern=one)))} for one in ("^a$", pattern))
    assert (list(faults(old, new)) == []) is fits


@pytest.mark.parametrize(("length", "fits"), [(10, True), (9, False)])
def test_a_count_in_a_pattern_may_become_a_length(length, fits):
    old = shape(text=(str, Field("a", pattern=r"^\w[a-z]{0,9}$")))
    new = shape(text=(str, Field("a", pattern=r"^\w[a-z]*$", max_length=length)))
    assert (list(faults({"action x": old}, {"action x": new})) == []) is fits
