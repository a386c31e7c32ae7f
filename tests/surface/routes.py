"""HTTP routes: who may call each, what it takes, and what it gives."""

import json
import re

from heeler.api.openapi import openapi_text
from tests.surface.schemas import gives, need, resolved, takes


def facts():
    return described(json.loads(openapi_text()))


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
