"""Turns a JSON Schema into facts. References are followed, so the names of models are not among them."""

import json

_LIMITS = {
    "maximum": "at most {:.15g}",
    "minimum": "at least {:.15g}",
    "exclusiveMaximum": "at most {:.15g}, exclusive",
    "exclusiveMinimum": "at least {:.15g}, exclusive",
    "maxLength": "at most {} characters",
    "minLength": "at least {} characters",
    "maxItems": "at most {} items",
    "minItems": "at least {} items",
    "maxProperties": "at most {} keys",
    "pattern": "must match {}",
}


def need(subject, required):
    return f"{subject}: {'required' if required else 'optional'}"


def default(subject, value):
    return f"{subject}: defaults to {json.dumps(value, default=str, sort_keys=True)}"


def takes(subject, schema, document=None, within=()):
    """Of an input. Each thing that it takes is a fact of its own, so taking more breaks none."""
    if schema.get("default") is not None and not isinstance(schema["default"], dict):
        yield default(subject, schema["default"])
    for choice, inside in _choices(schema, document or schema, within):
        for kind in _values(choice) or [_type(choice)]:
            yield f"{subject}: takes {kind}"
        yield from (
            f"{subject}: {words.format(choice[key])}" for key, words in _LIMITS.items() if key in choice
        )
        for name in choice.get("properties", {}):
            yield need(f"{subject} > {name}", name in choice.get("required", ()))
        for name, part in _parts(choice):
            yield from takes(f"{subject} > {name}", part, document or schema, inside)


def gives(subject, schema, document, within=()):
    """Of an output. Its types are one fact, since a reader is not ready for another."""
    choices = list(_choices(schema, document, within))
    yield f"{subject}: gives {' or '.join(sorted({_type(choice) for choice, _ in choices}))}"
    for choice, inside in choices:
        yield from (f"{subject}: may be {value}" for value in _values(choice))
        for name, part in _parts(choice):
            yield from gives(f"{subject} > {name}", part, document, inside)


def resolved(value, document):
    if "$ref" not in value:
        return value
    for key in value["$ref"].split("/")[1:]:
        document = document[key]
    return document


def _choices(schema, document, within):
    """`within` holds the references that led here. One that recurs is not followed again."""
    if schema.get("$ref") in within:
        yield {"type": resolved(schema, document).get("type")}, within
    elif "$ref" in schema:
        yield from _choices(resolved(schema, document), document, (*within, schema["$ref"]))
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from _choices(choice, document, within)
    else:
        yield schema, within


def _type(schema):
    kind = schema.get("type") or "anything"
    return f"{kind} ({schema['format']})" if "format" in schema else kind


def _values(schema):
    return [
        json.dumps(value) for value in ([schema["const"]] if "const" in schema else schema.get("enum", ()))
    ]


def _parts(schema):
    yield from schema.get("properties", {}).items()
    yield from ((f"[{place}]", item) for place, item in enumerate(schema.get("prefixItems", ())))
    yield from (("*", value) for value in schema.get("patternProperties", {}).values())
    for key, name in (("items", "[]"), ("additionalProperties", "*")):
        if isinstance(schema.get(key), dict):
            yield name, schema[key]
