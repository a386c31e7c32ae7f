"""Every request passes here: its route is found, its caller is identified, and only then is it read."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from heeler.access.devices import identify
from heeler.api.calls import Call, OpenCall
from heeler.api.files import file_at, file_reply
from heeler.api.idempotency import once
from heeler.api.limits import checked
from heeler.api.problems import Problem, Reply, as_problem
from heeler.api.resolving import resolve
from heeler.api.router import Route
from heeler.api.table import RouteTable
from heeler.store.workspace import Workspace

H = TypeVar("H")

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


def answer(table: RouteTable[H], host: H, installation: Workspace, event: dict[str, Any]) -> Reply:
    """`event` is API Gateway's, in payload format 2.0. Safe to call from many threads."""
    try:
        reply = _answer(table, host, installation, event)
    except Exception as error:
        reply = as_problem(error).reply()
    return {**reply, "headers": _HEADERS | reply["headers"]}


def _answer(table: RouteTable[H], host: H, installation: Workspace, event: dict[str, Any]) -> Reply:
    http, path = event["requestContext"]["http"], event["rawPath"]
    method = "GET" if http["method"] == "HEAD" else http["method"]
    headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
    # The stage is named so that Powertools takes nothing off the path.
    context = {**event["requestContext"], "http": {**http, "method": method}, "stage": "$default"}
    event = {**event, "headers": headers, "requestContext": context}
    here = [route for route in table.routes if route.pattern.fullmatch(path)]
    if route := next((route for route in here if route.method == method), None):
        return _through(route, installation, partial(table.services[route.router], host), event)
    file = file_at(path)
    if file and method == "GET":
        return file_reply(file, headers.get("if-none-match", ""))
    saves_by_name = (route for route in table.routes if route.method == "PUT" and route.path.endswith(">"))
    if not here and method == "PUT" and any(route.pattern.match(path) for route in saves_by_name):
        raise Problem(404, 'There is nothing here. A name cannot contain "/".')
    if not (here or file):
        raise Problem(404, "There is nothing here. /openapi.json lists the routes.")
    allowed = ", ".join(sorted({route.method for route in here})) or "GET"
    raise Problem(405, f"This path takes only {allowed}.", {"allow": allowed})


def _through(
    route: Route, installation: Workspace, service: Callable[[], object], event: dict[str, Any]
) -> Reply:
    if route.role is None:
        return _served(route, OpenCall(service, installation, event["headers"]), checked(event))
    scheme, _, token = event["headers"].get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Problem(401, "This needs a token, sent as Authorization: Bearer. Pair a device to get one.")
    caller = identify(installation, token)
    if not caller.member.role.covers(route.role):
        raise Problem(403, f"This needs the role {route.role}, and yours is {caller.member.role}.")
    call, event = Call(service, caller.workspace, caller.member, caller.device), checked(event)
    if route.writes:
        return once(call.workspace, token, event, lambda: _served(route, call, event))
    return _served(route, call, event)


def _served(route: Route, call: Call[object] | OpenCall[object], event: dict[str, Any]) -> Reply:
    try:
        return resolve(route, call, event)
    except Exception as error:
        return as_problem(error, route.router.statuses).reply()
