"""Turns files, as people really save them, into clean text."""

import json

from heeler.core.errors import HeelerError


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


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
