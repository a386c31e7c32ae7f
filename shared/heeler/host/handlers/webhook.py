"""Takes GitHub's deliveries at POST /webhook. It only verifies, records and queues."""

import base64
import json
import logging
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from heeler.core.errors import HeelerError
from heeler.forge.delivery import Delivery
from heeler.forge.errors import BadPayload
from heeler.forge.gitea import webhooks as gitea
from heeler.forge.github.app.records import nudge
from heeler.forge.github.webhooks import INSTALLATION_EVENTS, MAX_PAYLOAD, parse, verify
from heeler.host.app import App
from heeler.store.table import LimitExceeded

log = logging.getLogger(__name__)

_NO_SECRET = "No webhook secret is set, so no delivery can be verified. Set HEELER_WEBHOOK_SECRET."


def handle(app: App, event: dict[str, Any]) -> dict[str, Any]:
    request = APIGatewayProxyEventV2(event)
    body = _body(request)
    if len(body) > MAX_PAYLOAD:
        return too_large()
    try:
        if kind := gitea.event_of(request.headers):  # Gitea sends GitHub's headers too, so this comes first.
            return _from_gitea(app, kind, request.headers, body)
        if doubt := _doubt(app, body, request.headers.get("x-hub-signature-256")):
            return _refuse(HTTPStatus.UNAUTHORIZED, doubt)
        return _accept(app, request.headers, body)
    except (BadPayload, LimitExceeded) as error:
        return _refuse(HTTPStatus.BAD_REQUEST, str(error))
    except HeelerError as error:
        return unavailable(error)


def reply(status: HTTPStatus, message: str) -> dict[str, Any]:
    return {
        "statusCode": status.value,
        "headers": {"content-type": "application/json"},
        "body": json.dumps({"message": message}),
    }


def too_large() -> dict[str, Any]:
    message = "The payload is over 25 MB, which is more than GitHub ever sends."
    return _refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def _body(request: APIGatewayProxyEventV2) -> bytes:
    """The very bytes that were signed. `decoded_body` would insist on UTF-8."""
    text = request.body or ""
    return base64.b64decode(text) if request.is_base64_encoded else text.encode(errors="surrogatepass")


def _doubt(app: App, body: bytes, signature: str | None) -> str | None:
    any_secret = False
    for secret in app.webhook_secrets():
        if not signature:
            return "The X-Hub-Signature-256 header is missing. Give the webhook a secret on GitHub."
        if verify(secret, body, signature):
            return None
        any_secret = True
    if any_secret:
        return "The signature does not match. The webhook's secret on GitHub must be HEELER_WEBHOOK_SECRET."
    return _NO_SECRET


def _from_gitea(app: App, kind: str, headers: dict[str, str], body: bytes) -> dict[str, Any]:
    if not (secret := app.secrets.webhook_secret()):
        return _refuse(HTTPStatus.UNAUTHORIZED, _NO_SECRET)
    payload = gitea.payload_of(headers, body)
    if not gitea.verify(secret, headers, payload):
        message = "The signature is missing or wrong. The webhook's secret must be HEELER_WEBHOOK_SECRET."
        return _refuse(HTTPStatus.UNAUTHORIZED, message)
    return _record(app, gitea.parse(kind, payload, app.forge_directory.urls_in_use()))


def _accept(app: App, headers: dict[str, str], body: bytes) -> dict[str, Any]:
    kind = headers.get("x-github-event")
    if not kind:
        raise BadPayload("The X-GitHub-Event header is missing.")
    if kind == "ping":
        return reply(HTTPStatus.OK, "Pong.")
    if kind in INSTALLATION_EVENTS and nudge(app.workspace):
        return reply(HTTPStatus.ACCEPTED, "Recorded.")
    return _record(app, parse(kind, body, headers.get("content-type", "")))


def _record(app: App, notice: Delivery | None) -> dict[str, Any]:
    is_for_trees = notice is not None and app.pass_to_trees(notice)
    if notice is None or not (is_for_trees or notice.pulls or notice.head_sha or notice.whole_repo):
        return reply(HTTPStatus.OK, "Ignored: this event gives no cause to look again.")
    if not app.receive(notice):
        return reply(HTTPStatus.OK, f"Ignored: {notice.repo} is not watched.")
    return reply(HTTPStatus.ACCEPTED, "Recorded.")


def _refuse(status: HTTPStatus, message: str) -> dict[str, Any]:
    log.warning("A webhook was refused with %d: %s", status, message)
    return reply(status, message)


def unavailable(error: HeelerError) -> dict[str, Any]:
    """The cause names files and tables, so it goes only to the log."""
    log.error("A webhook could not be recorded: %s", error)
    return reply(HTTPStatus.SERVICE_UNAVAILABLE, "The delivery could not be recorded. Heeler's log says why.")
