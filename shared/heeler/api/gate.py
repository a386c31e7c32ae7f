"""Every request passes here: its route is found, its caller is identified, and only then is it read."""

from typing import Any

from heeler.access.devices import identify
from heeler.api.calls import Call, OpenCall, Services
from heeler.api.files import file_at, file_reply
from heeler.api.idempotency import once
from heeler.api.limits import checked
from heeler.api.problems import Problem, Reply, as_problem
from heeler.api.resolving import resolve
from heeler.api.router import Route
from heeler.api.routes import route_table
from heeler.store.workspace import Workspace

_OWN_ORIGIN_ONLY = ("script-src", "style-src", "connect-src", "font-src", "manifest-src", "worker-src")
_HEADERS = {
    "content-security-policy": "; ".join(
        [
            *(f"{name} 'none'" for name in ("default-src", "base-uri", "form-action", "frame-ancestors")),
            *(f"{name} 'self'" for name in _OWN_ORIGIN_ONLY),
            "img-src 'self' data:",
        ]
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


def answer(installation: Workspace, services: Services, event: dict[str, Any]) -> Reply:
    """`event` is API Gateway's, in payload format 2.0. Safe to call from many threads."""
    try:
        reply = _answer(installation, services, event)
    except Exception as error:
        reply = as_problem(error).reply()
    return {**reply, "headers": _HEADERS | reply["headers"]}


def _answer(installation: Workspace, services: Services, event: dict[str, Any]) -> Reply:
    http, path = event["requestContext"]["http"], event["rawPath"]
    method = "GET" if http["method"] == "HEAD" else http["method"]
    headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
    # The stage is named so that Powertools takes nothing off the path.
    context = {**event["requestContext"], "http": {**http, "method": method}, "stage": "$default"}
    event = {**event, "headers": headers, "requestContext": context}
    here = [route for route in route_table() if route.pattern.fullmatch(path)]
    if route := next((route for route in here if route.method == method), None):
        return _through(route, installation, services, event)
    file = file_at(path)
    if file and method == "GET":
        return file_reply(file, headers.get("if-none-match", ""))
    if not (here or file):
        raise Problem(404, "There is nothing here. /openapi.json lists the routes.")
    allowed = ", ".join(sorted({route.method for route in here})) or "GET"
    raise Problem(405, f"This path takes only {allowed}.", {"allow": allowed})


def _through(route: Route, installation: Workspace, services: Services, event: dict[str, Any]) -> Reply:
    if route.role is None:
        return _served(route, OpenCall(installation, services, event["headers"]), checked(event))
    scheme, _, token = event["headers"].get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Problem(401, "This needs a token, sent as Authorization: Bearer. Pair a device to get one.")
    caller = identify(installation, token)
    if not caller.member.role.covers(route.role):
        raise Problem(403, f"This needs the role {route.role}, and yours is {caller.member.role}.")
    call, event = Call(caller.workspace, caller.member, caller.device, services), checked(event)
    if route.writes:
        return once(call.workspace, token, event, lambda: _served(route, call, event))
    return _served(route, call, event)


def _served(route: Route, call: Call | OpenCall, event: dict[str, Any]) -> Reply:
    try:
        return resolve(route, call, event)
    except Exception as error:
        return as_problem(error, route.router.statuses).reply()
