"""Checks the signature of a webhook from Gitea or Forgejo, and says what it gives cause to evaluate again.

Both also send GitHub's headers. So a delivery must be offered to this module before GitHub's.
"""

import hmac
import json
import re
from collections.abc import Mapping
from urllib.parse import parse_qs

from heeler.core.values import Json
from heeler.forge.delivery import Delivery, written_comment
from heeler.forge.errors import BadPayload
from heeler.forge.names import PATH_PATTERN, RepoRef

Headers = Mapping[str, str]
"""The names are in lower case."""

_FORM = "application/x-www-form-urlencoded"
_HEADS = {
    "status": "sha",
    "workflow_run": "workflow_run.head_sha",
    "action_run_failure": "run.commit_sha",
    "action_run_success": "run.commit_sha",
    "action_run_recover": "run.commit_sha",
}
_PULL_EVENTS = ("pull_request", "pull_request_approved", "pull_request_rejected", "pull_request_comment")
_MAY_BE_NEW = ("opened", "reopened", "label_updated")
"""These may bring a pull request that no run follows yet, and only a sweep starts one."""


def event_of(headers: Headers) -> str | None:
    """Return the kind of event, or None if the delivery is not from Gitea or Forgejo."""
    return headers.get("x-gitea-event") or headers.get("x-forgejo-event")


def payload_of(headers: Headers, body: bytes) -> bytes:
    """Return the JSON. In a form, the signature is over that field and not over the whole body."""
    if headers.get("content-type", "").partition(";")[0].strip().lower() != _FORM:
        return body
    try:
        return parse_qs(body.decode(), max_num_fields=10)["payload"][0].encode()
    except (KeyError, ValueError):
        raise BadPayload('The webhook\'s form has no "payload".') from None


def verify(secret: str, headers: Headers, payload: bytes) -> bool:
    signature = headers.get("x-gitea-signature") or headers.get("x-forgejo-signature") or ""
    expected = hmac.new(secret.encode(errors="surrogateescape"), payload, "sha256").hexdigest()
    return bool(secret) and signature.isascii() and hmac.compare_digest(expected, signature)


def parse(event: str, payload: bytes, sites: Mapping[str, str]) -> Delivery | None:
    """Return None if the event does not concern Heeler. `sites` has the url of each forge, by its name."""
    if event not in (*_HEADS, *_PULL_EVENTS, "issue_comment", "issues", "push"):
        return None
    try:
        data = json.loads(payload)
    except (ValueError, RecursionError):
        raise BadPayload("The webhook's payload is not JSON.") from None
    repo = _repo(data, "run.repository" if event.startswith("action_run") else "repository", sites)
    if event in _HEADS:
        return Delivery(repo, head_sha=_text(data, _HEADS[event]))
    if event in _PULL_EVENTS:
        whole_repo = _find(data, "action") in _MAY_BE_NEW
        return Delivery(repo, pulls=(_number(data, "pull_request.number"),), whole_repo=whole_repo)
    if event == "issues":
        is_labelled = _find(data, "action") in _MAY_BE_NEW and _find(data, "issue.labels")
        return Delivery(repo, whole_repo=bool(is_labelled), issues=(_number(data, "issue.number"),))
    if event == "issue_comment":
        if not _find(data, "is_pull"):
            return Delivery(repo, issues=(_number(data, "issue.number"),))
        return Delivery(repo, pulls=(_number(data, "issue.number"),), comment=written_comment(data))
    on_default = _text(data, "ref") == f"refs/heads/{_text(data, 'repository.default_branch')}"
    return Delivery(repo, whole_repo=True) if on_default else None


def _repo(data: Json, key: str, sites: Mapping[str, str]) -> str:
    path, page = _text(data, f"{key}.full_name"), _text(data, f"{key}.html_url")
    if not re.fullmatch(PATH_PATTERN, path):
        raise _lacks(f"{key}.full_name")
    # A server's name for itself can differ from the address at which Heeler reaches it.
    names = [name for name, url in sites.items() if page.lower() == f"{url}/{path}".lower()] or list(sites)
    if len(names) != 1:
        raise BadPayload("No [forges.NAME] in Heeler's settings has the url of the server that sent this.")
    return str(RepoRef(names[0], path))


def _find(data: Json, path: str) -> Json:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(data: Json, path: str) -> str:
    if isinstance(value := _find(data, path), str) and value:
        return value
    raise _lacks(path)


def _number(data: Json, path: str) -> int:
    if type(value := _find(data, path)) is int and value > 0:
        return value
    raise _lacks(path)


def _lacks(path: str) -> BadPayload:
    return BadPayload(f'The webhook has no usable "{path}".')
