"""What the tools that reach other people's services share: how they fail, and how they pass text on."""

import unicodedata

from heeler.conveyor.kinds import NotWritten
from heeler.core.values import Json
from heeler.runs.effects import GiveUp

MAX_CHARS = 20_000

_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"


class Failed(GiveUp, NotWritten):
    """Nothing was changed, and another try would not help. It ends a read and an approved call alike."""


def untrusted(**result: Json) -> Json:
    """A result that holds text which anyone may have written."""
    return {"untrusted": True, **result}


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def part_of(text: str, offset: int) -> dict[str, Json]:
    end = offset + MAX_CHARS
    return {"text": text[offset:end], "next_offset": end if end < len(text) else None}


def visible(text: str) -> str:
    """For a card: each character that would not show, or would reorder others, is spelt out."""
    return "".join(f"⟨U+{ord(char):04X}⟩" if _is_hidden(char) else char for char in text)


def _is_hidden(char: str) -> bool:
    if char in "\n\t":
        return False
    return (
        unicodedata.category(char) in _HIDDEN_CATEGORIES
        or char in _BLANK_LETTERS
        or "VARIATION SELECTOR" in unicodedata.name(char, "")
    )
