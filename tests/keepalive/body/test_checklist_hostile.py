import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from heeler.keepalive.body.checklist import read_checklist, task_key
from heeler.keepalive.body.parser import UNREAD, parse
from heeler.keepalive.body.settings import read_body_settings

LONGEST = 65_536
# fmt: off
PIECES = [
    "\n", "\n\n", "\r", " ", "    ", "\t", "\u00a0", "\0", "\x0b", "\u2028", "\ud800", "a", "é", "N/A",
    "> ", "- ", "1. ", "[ ] ", "[x] ", "[", "]", "(", ")", "# ", "## Tasks\n", "Scope:", "---", "===",
    "**", "_", "~~", "`", "```", "|", "\\", "<", "<!--", "-->", "{", "}", '"', ":", "max_iterations",
    "<details>", "</details>", "<summary>Original prompt</summary>", "<table>", "</table>",
    "<!-- auto-status-summary:start -->", "<!-- auto-status-summary:end -->",
    "<!-- keepalive-config:start -->", "<!-- keepalive-config:end -->",
]
# fmt: on
scraps = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def check_reading(body):
    checklist = read_checklist(body)
    lines = body.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for item in checklist.items:
        assert "[" in lines[item.line - 1]
        assert len(item.text.splitlines()) == 1
        assert task_key(item.text)
    for warning in checklist.warnings:
        assert "[" in warning.text
        assert len(warning.message) < 400
    assert len(read_body_settings(body).problems) <= 10


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(scraps)
def test_any_body_is_read(body):
    check_reading(body)


@seed(2)
@settings(max_examples=8, deadline=None, database=None)
@given(scraps, scraps.filter(bool))
def test_any_body_of_the_greatest_length_is_read(head, unit):
    check_reading((head + unit * (LONGEST // len(unit)))[:LONGEST])


@seed(3)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([p for p in PIECES if "auto-status" not in p]), max_size=30).map("".join))
def test_nothing_below_an_open_task_hides_it(rest):
    assert read_checklist(f"## Tasks\n- [ ] first\n\n.\n\n{rest}").items[0].text == "first"


@pytest.mark.parametrize("nesting", ["> ", "- ", "> 1. "])
def test_a_box_nested_too_deeply_warns_and_later_ones_still_count(nesting):
    checklist = read_checklist(f"## Tasks\n- [x] a\n{nesting * 500}- [ ] deep\n\n- [ ] b")
    assert [item.text for item in checklist.items] == ["a", "b"]
    assert [warning.line for warning in checklist.warnings] == [3]


def test_every_box_of_an_ever_deeper_list_counts_or_warns():
    checklist = read_checklist("".join(f"{'  ' * depth}- [ ] a\n" for depth in range(100)))
    assert checklist.total >= 20
    assert sorted(entry.line for entry in (*checklist.items, *checklist.warnings)) == list(range(1, 101))


def test_a_body_too_costly_to_parse_warns_of_the_boxes_left_unread():
    checklist = read_checklist("- [x] a\n\n" + ">#\nb\n" * 2_000 + "\n- [ ] c")
    assert [warning.text for warning in checklist.warnings] == ["- [ ] c"]


@pytest.mark.parametrize("unit", ["-", "[", "`` `", "<!--", "~~a ", "<s>", "*_"])
def test_a_task_of_the_greatest_length_is_read(unit):
    assert read_checklist(f"- [ ] {unit * (LONGEST // len(unit) - 10)}x").total == 1


def test_a_wide_table_of_short_rows_costs_one_token():
    assert len(parse("|a" * 8_000 + "\n" + "|-" * 8_000 + "\n" + "b\n" * 8_000)) == 1


def test_the_longest_plain_checklist_is_parsed_in_full():
    assert UNREAD not in {token.type for token in parse("- [ ] a\n" * (LONGEST // 8))}
