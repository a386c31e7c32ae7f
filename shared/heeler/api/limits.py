"""Refuses a request that is too large or malformed, before any route works on it."""

import json
from base64 import b64decode
from math import isfinite
from typing import Any
from urllib.parse import parse_qsl

from heeler.api.problems import Problem
from heeler.core.values import Json

MAX_BODY_BYTES = 256 * 1024
MAX_URL_CHARS = 4096
MAX_DEPTH = 32


def checked(event: dict[str, Any]) -> dict[str, Any]:
    """The event, with its body as text and its query parsed."""
    query = event.get("rawQueryString", "")
    if len(event["rawPath"]) + len(query) > MAX_URL_CHARS:
        raise Problem(414, f"The URL is over {MAX_URL_CHARS} characters.")
    try:
        parameters = dict(parse_qsl(query, keep_blank_values=True, errors="strict"))
    except ValueError:
        raise Problem(400, "The query is not UTF-8.") from None
    body = _body(event)
    return {**event, "body": body or None, "isBase64Encoded": False, "queryStringParameters": parameters}


def _body(event: dict[str, Any]) -> str:
    text, headers = event.get("body") or "", event["headers"]
    data = b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="surrogatepass")
    # The local server reads nothing of a body that is declared too large.
    declared = headers.get("content-length", "")[:20]
    if max(len(data), int(declared) if declared.isdecimal() else 0) > MAX_BODY_BYTES:
        raise Problem(413, f"The body is over {MAX_BODY_BYTES // 1024} KB.")
    if not data:
        return ""
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Problem(415, "The body must be JSON, sent with Content-Type: application/json.")
    try:
        _check(json.loads(body := data.decode()), MAX_DEPTH)
    except json.JSONDecodeError as error:
        raise Problem(400, f"The body is not JSON: {error.msg}, at character {error.pos}.") from None
    except UnicodeError:
        raise Problem(400, "The body is not UTF-8, or holds half of a surrogate pair.") from None
    except RecursionError:
        raise Problem(400, f"The body is nested more than {MAX_DEPTH} deep.") from None
    except ValueError:
        raise Problem(400, "The body holds a number that is out of range.") from None
    return body


def _check(value: Json, depth: int) -> None:
    """Python reads some JSON that cannot be stored or written out again."""
    if depth < 0:
        raise RecursionError
    if isinstance(value, str):
        value.encode()
    elif isinstance(value, float) and not isfinite(value):
        raise ValueError
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(part, depth - 1)
