"""Reads the checklist in a pull request's body. If the body is unclear, it avoids reporting "all done"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from heeler.core.text import look_alike
from heeler.keepalive.checklist.blocks import Block, Body, Kind, read_body
from heeler.keepalive.checklist.boxes import (
    BOX,
    BULLET,
    NEAR_MISS_IN_ITEM,
    SECTIONS,
    Box,
    Section,
    find_boxes,
    section_of,
)
from heeler.keepalive.checklist.outline import Topic, as_read, between, outline, topic_of
from heeler.keepalive.checklist.task_text import is_waived, task_key
from heeler.keepalive.checklist.template import TemplateBoxes, read_templates
from heeler.keepalive.checklist.wording import Reason

__all__ = [
    "BoxForPeople",
    "Checklist",
    "Item",
    "NearMiss",
    "Reason",
    "Section",
    "has_summary",
    "may_use_a_template",
    "read_checklist",
    "task_key",
]

_MAX_QUOTED_CHARS = 200


@dataclass(frozen=True)
class Item:
    text: str  # its own Markdown, on one line, without HTML comments
    done: bool
    section: Section
    line: int  # counted from 1


@dataclass(frozen=True)
class BoxForPeople:
    """A box that is no task. Heeler never sends it to an agent, and never checks it off."""

    text: str
    done: bool
    reason: Reason
    line: int  # counted from 1


@dataclass(frozen=True)
class NearMiss:
    """A line that seems to be meant as a checkbox, but is not counted as one."""

    line: int
    text: str

    @property
    def message(self) -> str:
        text = self.text if len(self.text) <= _MAX_QUOTED_CHARS else self.text[:_MAX_QUOTED_CHARS] + "…"
        advice = 'Write "- [ ] task" or "- [x] task"'
        hint = look_alike(self.text.partition("]")[0], "It")
        if not hint and re.search(
            rf"{BULLET}\s{BOX.pattern}", self.text
        ):  # The line itself is correct, so the fault is in the lines around it.
            advice += ", with a blank line above its list and only a few levels of nesting"
        return f'Line {self.line} is not read as a checkbox: "{text}". {advice}.{hint}'


@dataclass(frozen=True)
class Checklist:
    items: tuple[Item, ...]  # only those that count
    warnings: tuple[NearMiss, ...]
    scope: str  # the Markdown of the Scope sections
    for_people: tuple[BoxForPeople, ...]
    has_task_heading: bool  # It has a Tasks or Acceptance heading that is not in a quote.

    @property
    def left_for_people(self) -> tuple[BoxForPeople, ...]:
        """The open boxes for people. An option that was not picked is not left to do."""
        return tuple(box for box in self.for_people if not box.done and box.reason is not Reason.PICK_ONE)

    @property
    def done(self) -> int:
        return sum(item.done for item in self.items)

    @property
    def total(self) -> int:
        return len(self.items)


@lru_cache(maxsize=64)
def read_checklist(body: str, template: str | tuple[str, ...] = ()) -> Checklist:
    """Read a body. `template` is the text of the repository's pull request template, or of each of them."""
    parsed = read_body(body)
    blocks = as_read(parsed.blocks)
    templates = read_templates((template,) if isinstance(template, str) else template)
    summaries = between(blocks, "auto-status-summary")[0]
    whole = _with_reasons(_all_boxes(body), templates)
    in_summaries = (box for region in summaries for box in find_boxes(region, parsed))
    found = _with_reasons(in_summaries, templates) if summaries else whole
    boxes = [box for box in found if not box.reason]
    if any(box.section and not box.is_near_miss for box in boxes):
        boxes = [box for box in boxes if box.section]
    boxes = [box for box in boxes if (box.section or not box.in_scope) and not is_waived(box.text)]

    items = (Item(b.text, b.done, b.section or "tasks", b.line + 1) for b in boxes if not b.is_near_miss)
    missed = {box.line for box in boxes if box.is_near_miss}
    # The section of a line that was not parsed is unknown, so any box on that line might count.
    missed |= {b.line for b in parsed.blocks if b.kind is Kind.UNREAD and NEAR_MISS_IN_ITEM.search(b.text)}
    warnings = (NearMiss(line + 1, parsed.lines[line].strip()) for line in sorted(missed))
    scope = "\n\n".join(part for region in summaries or [blocks] for part in _scope(region, parsed))
    # Only the summary holds tasks, but a box for people may be anywhere in the body.
    everywhere = {box.line: box for box in (*whole, *found)}
    for_people = (
        BoxForPeople(box.text, box.done, box.reason, line + 1)
        for line, box in sorted(everywhere.items())
        if box.reason and box.text and not is_waived(box.text)
    )
    has_task_heading = any(map(_is_task_heading, blocks))
    return Checklist(tuple(items), tuple(warnings), scope, tuple(for_people), has_task_heading)


def may_use_a_template(body: str) -> bool:
    """Return whether the templates could change how the body is read, and so are worth fetching."""
    return any(not box.section or topic_of(box.heading) not in SECTIONS for box in _all_boxes(body))


def has_summary(body: str) -> bool:
    """Return whether the body has an `auto-status-summary` block."""
    marker = "auto-status-summary"
    return marker in body and bool(between(as_read(read_body(body).blocks), marker)[0])


@lru_cache(maxsize=64)
def _all_boxes(body: str) -> tuple[Box, ...]:
    parsed = read_body(body)
    return tuple(find_boxes(as_read(parsed.blocks), parsed))


def _with_reasons(boxes: Iterable[Box], templates: TemplateBoxes) -> list[Box]:
    return [box if box.reason else replace(box, reason=templates.reason_for(box)) for box in boxes]


def _is_task_heading(block: Block) -> bool:
    is_quoted = any(container.is_quote for container in block.inside)
    return block.kind is Kind.HEADING and not is_quoted and topic_of(block.text) in SECTIONS


def _scope(region: Sequence[Block], body: Body) -> Iterator[str]:
    """Yield each group of lines in a Scope section, without any Tasks section or original prompt in it."""
    kept = {
        line
        for block, topics in outline(region)
        if Topic.SCOPE in topics and not section_of(topics) and not _opens_another(block)
        for line in range(block.line, block.end)
    }
    stretches: list[list[int]] = []
    for line in sorted(kept):
        if stretches and all(map(_is_blank, body.lines[stretches[-1][-1] + 1 : line])):
            stretches[-1].append(line)
        else:
            stretches.append([line])
    return ("\n".join(body.lines[lines[0] : lines[-1] + 1]).rstrip() for lines in stretches)


def _opens_another(block: Block) -> bool:
    return block.kind is Kind.HEADING and topic_of(block.text) in (*SECTIONS, Topic.PROMPT)


def _is_blank(line: str) -> bool:
    return not line.strip("> \t")
