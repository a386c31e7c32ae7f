"""Idempotency-Key: a write that is sent again with its key gets the first reply, and is not done again."""

import hmac
import json
import logging
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from heeler.api.problems import Problem, Reply
from heeler.core.values import canonical
from heeler.store.records import Address, Change, Drop, Record, Save
from heeler.store.table import Conflict, StoreError
from heeler.store.workspace import Workspace

log = logging.getLogger(__name__)

KEPT_FOR = 86_400
KEY_PATTERN = r"^[!-~]{1,255}$"

_NONCE_BYTES = 12


class Attempt(Record):
    """Requests and replies may hold secrets. So all here is keyed by the token, which is never stored."""

    KIND = "api-attempt"

    id: str
    request: str
    sealed_reply: str | None = None

    @property
    def address(self) -> Address:
        return Address(f"attempt#{self.id}", "attempt")


def once(workspace: Workspace, token: str, event: dict[str, Any], serve: Callable[[], Reply]) -> Reply:
    key = event["headers"].get("idempotency-key")
    if key is None:
        return serve()
    if not re.fullmatch(KEY_PATTERN, key):
        raise Problem(400, "An Idempotency-Key has 1 to 255 ASCII characters and no space. Use a UUID.")
    request = [event["requestContext"]["http"]["method"], event["rawPath"], event["queryStringParameters"]]
    attempt = Attempt(
        id=_derived(token, "key", key).hex(),
        request=_derived(token, "request", request, event["body"]).hex(),
        expires_at=workspace.now() + KEPT_FOR,
    )
    cipher = AESGCM(_derived(token, "reply", key))
    earlier = workspace.get(Attempt, attempt.address)
    if earlier and workspace.now() < (earlier.expires_at or 0):
        return _replayed(earlier, attempt, cipher)
    attempt = attempt.but(version=earlier.version) if earlier else attempt
    try:
        workspace.commit([Save(attempt)])
    except Conflict:
        raise _unfinished() from None
    reply = serve()
    # A refusal did nothing, so its key is free again. After a failure nobody knows, so the key stays taken.
    if reply["statusCode"] < 400:
        nonce = os.urandom(_NONCE_BYTES)
        sealed = b64encode(nonce + cipher.encrypt(nonce, json.dumps(reply).encode(), None)).decode()
        _finish(workspace, Save(attempt.saved().but(sealed_reply=sealed)))
    elif reply["statusCode"] < 500:
        _finish(workspace, Drop(attempt.saved()))
    return reply


def _replayed(earlier: Attempt, attempt: Attempt, cipher: AESGCM) -> Reply:
    if earlier.request != attempt.request:
        raise Problem(422, "This Idempotency-Key was used for another request. Use a new one.")
    if earlier.sealed_reply is None:
        raise _unfinished()
    sealed = b64decode(earlier.sealed_reply)
    reply: Reply = json.loads(cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None))
    reply["headers"]["idempotency-replayed"] = "true"
    return reply


def _finish(workspace: Workspace, change: Change) -> None:
    try:
        workspace.commit([change])
    except (StoreError, Conflict) as error:
        log.warning("A reply was not kept for its Idempotency-Key: %s", error)


def _unfinished() -> Problem:
    return Problem(
        409,
        "A request with this Idempotency-Key is under way, or was cut short. "
        "If this goes on, see whether it took effect before you send it with a new key.",
        {"retry-after": "1"},
    )


def _derived(token: str, *parts: Any) -> bytes:
    return hmac.digest(token.encode(), canonical(parts).encode(), "sha256")
