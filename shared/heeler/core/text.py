"""Text: reading it as people really save it, and fitting it to be shown."""

import json
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from heeler.core.errors import UsageError

ZERO_WIDTH = "\u200b\u2060\ufeff"
"""What copying from a web page or a chat leaves in text, unseen. `str.strip` and `\\s` pass them by."""

_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
# Odd spaces; curly quotes, but no apostrophe within a word; dashes; and full-width punctuation.
_LOOK_ALIKE = re.compile(
    rf"[^\S\x00-\x7f]|[{ZERO_WIDTH}\u2018\u201c-\u201e\u2013\u2014\u2212\uff0c\uff1a\uff1d]|(?<!\w)\u2019"
)
_MOST_BYTES_A_CHARACTER = 4


class NotText(UsageError):
    def __init__(self, origin: str, line: int, what: str) -> None:
        super().__init__(f"{origin}:{line}: {what}")
        self.line, self.what = line, what


def decode(data: bytes, origin: str) -> str:
    return clean(decode_as_is(data, origin))


def decode_as_is(data: bytes, origin: str) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark. `origin` names the file in an error."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = clean(error.object[: error.start].decode(error.encoding, "replace")).count("\n") + 1
        raise NotText(origin, line, "this is not UTF-8 or UTF-16 text. Save the file as UTF-8.") from None


def read_file(path: Path, origin: str, most_chars: int) -> str:
    """Reads no further than the limit, so an endless file is refused too."""
    most_bytes = _MOST_BYTES_A_CHARACTER * (most_chars + 1)  # one more, for a byte order mark
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise NotText(origin, 1, f"cannot read it: {error.strerror}.") from None
    if len(data) > most_bytes or len(text := decode(data, origin)) > most_chars:
        raise NotText(origin, 1, f"this kind of file holds at most {most_chars:,} characters.")
    return text


def clean(text: str) -> str:
    """Without a byte order mark, and with Unix line ends."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def look_alike(text: str, where: str = "The line") -> str:
    """For a syntax error: a sentence, with a leading space, on a character that only passes for a plain one.

    Empty if the text has none.
    """
    if (found := _LOOK_ALIKE.search(text)) is None:
        return ""
    name = unicodedata.name(found[0], "line break").lower()
    return f" {where} holds U+{ord(found[0]):04X} ({name}). Type that part again, in plain characters."


def first_few(items: Sequence[str], most: int) -> list[str]:
    """Of many, the first `most` and then how many more there are."""
    return [*items[:most], f"and {len(items) - most} more"] if len(items) > most else list(items)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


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
