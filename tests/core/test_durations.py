from datetime import timedelta

import pytest

from heeler.core.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0s", 0),
        ("90m", 5400),
        ("1h30m", 5400),
        (" 1 H\t30 m ", 5400),
        ("1.5h", 5400),
        ("250ms", 0.25),
        ("2d", 172_800),
    ],
)
def test_a_duration_is_read_as_people_write_it(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["", "10", "m", "-5m", "1w", "1h30", "1e3s", "٣s", "9" * 40 + "s"])
def test_anything_else_is_refused_with_the_right_form(text):
    with pytest.raises(ValueError, match=r'not a duration.*"30s"'):
        parse_duration(text)


@pytest.mark.parametrize("text", ["3651d", "999999999999d"])
def test_a_duration_has_a_limit(text):
    with pytest.raises(ValueError, match="at most 3650d"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(-5, "0s"), (0.4, "0s"), (59.6, "1m"), (90, "1m30s"), (3725, "1h2m"), (86_460, "1d")],
)
def test_a_duration_is_written_in_its_two_largest_units(seconds, text):
    assert format_duration(timedelta(seconds=seconds)) == text
