"""Text: reading it as people really save it, and fitting it to be shown."""

import json
import unicodedata

from heeler.core.errors import HeelerError

_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"


class NotText(HeelerError):
    pass


def decode(data: bytes, origin: str) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark. `origin` names the file in an error."""
    try:
        return clean(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = clean(error.object[: error.start].decode(error.encoding, "replace")).count("\n") + 1
        raise NotText(f"{origin}:{line}: this is not UTF-8 or UTF-16 text. Save the file as UTF-8.") from None


def clean(text: str) -> str:
    """Without a byte order mark, and with Unix line ends."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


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
