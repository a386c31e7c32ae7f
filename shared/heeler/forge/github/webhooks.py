"""Checks a webhook's signature, and says what the delivery gives cause to look at again."""

import hmac
import json
import re
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import parse_qs

from heeler.core.text import NotText, decode
from heeler.core.values import Json
from heeler.forge.delivery import Delivery, written_comment
from heeler.forge.errors import BadPayload
from heeler.forge.names import PATH_PATTERN

T = TypeVar("T")

MAX_PAYLOAD = 25 * 1024 * 1024

_FORM = "application/x-www-form-urlencoded"


def verify(secret: str, body: bytes, signature: str | None) -> bool:
    """`signature` is the X-Hub-Signature-256 header. With no secret, nothing is genuine."""
    if not secret or not signature or not signature.isascii():
        return False
    expected = hmac.new(secret.encode(errors="surrogateescape"), body, "sha256").hexdigest()
    return hmac.compare_digest(f"sha256={expected}", signature)


def parse(event: str, body: bytes, content_type: str) -> Delivery | None:
    """`event` is the X-GitHub-Event header. None if the delivery does not concern us."""
    if event not in _READERS:
        return None
    payload = _load(body, content_type)
    if payload.get("repository") is None:
        return None
    repo = _field(payload, "repository.full_name", str)
    if not re.fullmatch(PATH_PATTERN, repo):
        raise BadPayload('The webhook\'s "repository.full_name" is not OWNER/REPO.')
    return _READERS[event](repo, payload)


def _load(body: bytes, content_type: str) -> dict[str, Json]:
    if len(body) > MAX_PAYLOAD:
        raise BadPayload("The webhook's payload is over 25 MB, which is more than GitHub ever sends.")
    try:
        text = decode(body, "payload")
        if content_type.partition(";")[0].strip().lower() == _FORM:
            text = parse_qs(text, max_num_fields=10)["payload"][0]
        payload = json.loads(text)
    except (NotText, KeyError, ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadPayload(
            'The webhook\'s body is not a JSON object, nor a form with one in "payload". '
            "Set the webhook's content type to application/json."
        )
    return payload


def _field(payload: Json, path: str, kind: type[T]) -> T:
    value = payload
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if type(value) is not kind or not value:
        raise BadPayload(f'The webhook has no usable "{path}". Check that X-GitHub-Event fits the payload.')
    return value


def _pull_request(repo: str, payload: Json) -> Delivery:
    # These may bring a pull request that no run follows yet, and only a sweep starts one.
    may_be_new = payload.get("action") in ("opened", "reopened", "labeled")
    return Delivery(repo, pulls=(_field(payload, "pull_request.number", int),), whole_repo=may_be_new)


def _review(repo: str, payload: Json) -> Delivery:
    """Every new comment on a line comes with one of these, so those need no event of their own."""
    return Delivery(repo, pulls=(_field(payload, "pull_request.number", int),))


def _issue_comment(repo: str, payload: Json) -> Delivery:
    if _field(payload, "issue", dict).get("pull_request") is None:
        return Delivery(repo, issues=(_field(payload, "issue.number", int),))
    return Delivery(repo, pulls=(_field(payload, "issue.number", int),), comment=written_comment(payload))


def _issues(repo: str, payload: Json) -> Delivery:
    """A label may ask for work on the issue, and only a sweep looks for that."""
    number = _field(payload, "issue.number", int)
    return Delivery(repo, whole_repo=payload.get("action") == "labeled", issues=(number,))


def _head_at(path: str) -> Callable[[str, Json], Delivery]:
    """Check events do list pull requests, but none from a fork."""
    return lambda repo, payload: Delivery(repo, head_sha=_field(payload, path, str))


def _check_run(repo: str, payload: Json) -> Delivery | None:
    if payload.get("action") not in ("completed", "rerequested"):
        return None
    return Delivery(repo, head_sha=_field(payload, "check_run.head_sha", str))


def _push(repo: str, payload: Json) -> Delivery | None:
    if _field(payload, "ref", str) != f"refs/heads/{_field(payload, 'repository.default_branch', str)}":
        return None
    return Delivery(repo, whole_repo=True)


_READERS: dict[str, Callable[[str, Json], Delivery | None]] = {
    "pull_request": _pull_request,
    "pull_request_review": _review,
    "pull_request_review_thread": _review,
    "issue_comment": _issue_comment,
    "issues": _issues,
    "check_run": _check_run,
    "check_suite": _head_at("check_suite.head_sha"),
    "status": _head_at("sha"),
    "workflow_run": _head_at("workflow_run.head_sha"),
    "label": lambda repo, _: Delivery(repo, whole_repo=True),
    "push": _push,
}

EVENTS = tuple(_READERS)
"""The kinds of event to subscribe to."""
INSTALLATION_EVENTS = ("installation", "installation_repositories")
"""Every App gets these. Their payloads are not read: they are only cause to list the installations."""
