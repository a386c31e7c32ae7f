"""HTTP routes: who may call each, what it takes, and what it gives."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from heeler.api.openapi import openapi_text
from heeler.local.server import serving
from heeler.local.standin.deliveries import signed
from tests.e2e.world import SECRET, World
from tests.functions.test_template import TEMPLATE
from tests.surface.schemas import gives, need, resolved, takes


def facts():
    yield from described(json.loads(openapi_text()))
    yield from outside_openapi()


def outside_openapi():
    """Each route of a stack's gateway is tried on one machine too, as is what a phone keeps of the app."""
    keys = {
        resource["Properties"]["RouteKey"]
        for resource in TEMPLATE["Resources"].values()
        if resource["Type"] == "AWS::ApiGatewayV2::Route"
    }
    yield from (f"{key} on a stack: is routed" for key in keys)
    for name, output in TEMPLATE["Outputs"].items():
        for path in re.findall(r"ApiEndpoint\}(/[\w/.-]*)", str(output["Value"])):
            yield f"a stack's {name}: ends in {path}"
    headers, ping = signed(SECRET, "ping", {})
    with TemporaryDirectory() as folder, World(Path(folder)) as world, serving(world.app, port=0) as url:
        for key in (*keys - {"$default"}, "GET /", "GET /sw.js", "GET /manifest.webmanifest"):
            method, path = key.split()
            with closing(HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
                connection.request(method, path, ping if method == "POST" else None, headers)
                yield f"{key} on one machine: answers {connection.getresponse().status}"


def described(document):
    yield from gives("a problem", document["components"]["schemas"]["Problem"], document)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield from _operation(f"{method.upper()} {path}", operation, document)


def _operation(route, operation, document):
    yield f"{route}: is for {operation.get('x-role', 'anyone')}"
    for parameter in (resolved(one, document) for one in operation.get("parameters", ())):
        subject = f"{route} > {parameter['in']} {parameter['name']}"
        yield need(subject, parameter.get("required"))
        yield from takes(subject, parameter["schema"], document)
    if body := operation.get("requestBody"):
        yield need(f"{route} > body", body.get("required"))
        for content in body["content"].values():
            yield from takes(f"{route} > body", content["schema"], document)
    for status, response in operation["responses"].items():
        if re.fullmatch(r"\d+", status):
            yield f"{route}: answers {status}"
            for media_type, content in response.get("content", {}).items():
                yield f"{route} > reply: is {media_type}"
                if "schema" in content:
                    yield from gives(f"{route} > reply", content["schema"], document)
