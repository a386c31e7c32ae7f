"""Marks text from outside as data, in a way that the text itself cannot undo."""

import re

_TAG = re.compile(r"<(?=[\s/]{0,20}untrusted)", re.IGNORECASE)
_CUT = "\n[The rest was cut: {:,} more characters.]"


def untrusted(source: str, text: str) -> str:
    label = re.sub(r"[^\w .:/-]", "_", source)[:80]
    return f'<untrusted source="{label}">\n{_TAG.sub("&lt;", text)}\n</untrusted>'


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + _CUT.format(len(text) - limit)
