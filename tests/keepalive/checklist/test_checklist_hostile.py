import pytest

from heeler.keepalive.checklist.checklist import read_checklist
from heeler.keepalive.checklist.parser import UNREAD, parse

LONGEST = 65_536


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


@pytest.mark.slow
def test_the_longest_plain_checklist_is_parsed_in_full():
    assert UNREAD not in {token.type for token in parse("- [ ] a\n" * (LONGEST // 8))}
