"""The shape of everything that is stored as JSON, and the changes to one that would strand old data."""

import math
import re

from heeler.engine.trees import definition
from heeler.engine.trees.catalogue import NODE_TYPES
from heeler.engine.trees.nodes.llm_orders import Order
from heeler.forge.models import Comment
from heeler.host.record_kinds import record_kinds
from heeler.host.settings import SECTIONS
from heeler.keepalive.config.settings import Settings
from heeler.keepalive.reconcile.memory import Memory
from heeler.notify.push import Subscription
from heeler.workflow.ask_task import AskAndWait
from heeler.workflow.pull_task import DrivePull
from heeler.workflow.tree_task import RunTree

_AT_MOST = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_AT_LEAST = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_EXACTLY = ("pattern", "format")
_IGNORED = {"a posted comment": (".author_association", ".reactions")}
"""Stored values may have these fields. Nothing ever read them back, and their model now skips them."""
_COUNTED = re.compile(r"\^(\\w|@\?)?(\[(?:\\.|[^]\\])+\])\{([01]),(\d+)\}\$")
_OPTIONAL_PREFIX = re.compile(r"\A\^\(\?:[^()]*\)\?")


def current_shapes(engine):
    """By name. Records and nodes have a format. The rest lie inside records, and are never upgraded."""
    inside = {
        **{f"action {kind.name}": kind.arguments for kind in engine.proposals.kinds},
        **{f"effect {kind.name}": kind.arguments for plugin in engine.plugins for kind in plugin.effects()},
        **{f"tool {tool.name}": tool.arguments for tool in engine.tools.all()},
        **{f"settings {name}": model for name, model in SECTIONS.items()},
        "settings of the keepalive": Settings,
        "task ask": AskAndWait,
        "task pull_request": DrivePull,
        "task tree": RunTree,
        "a rendered model call": Order,
        "a posted comment": Comment,
        "a push subscription": Subscription,
        "the memory marker": Memory,
    }
    return {
        **{f"record {kind}": shape_of(model, model.FORMAT) for kind, model in record_kinds().items()},
        **{f"node {name}": shape_of(model, definition.FORMAT) for name, model in NODE_TYPES.items()},
        **{f"leaf {name}": {"fields": {}} for plugin in engine.plugins for name in plugin.leaves()},
        **{name: shape_of(model) for name, model in inside.items()},
    }


def shape_of(model, format=None):
    """Each field by its path: the values that it takes, and the bounds on them."""
    schema, fields = model.model_json_schema(), {}

    def walk(part, path, within):
        facts = fields.setdefault(path, {"is": []})
        if name := part.get("$ref", "").rpartition("/")[2]:
            if name not in within:
                return walk(schema["$defs"][name], path, {*within, name})
            part = {"type": "object"}
        facts |= {bound: part[bound] for bound in (*_AT_MOST, *_AT_LEAST, *_EXACTLY) if bound in part}
        if options := part.get("anyOf") or part.get("oneOf"):
            return [walk(option, path, within) for option in options]
        values = [part["const"]] if "const" in part else part.get("enum", ())
        kind = part.get("type", "any")
        facts["is"] = sorted({*facts["is"], *([f"{kind} {value}" for value in values] or [kind])})
        for name, field in part.get("properties", {}).items():
            walk(field, f"{path}.{name}", within)
            if name in part.get("required", ()):
                fields[f"{path}.{name}"]["required"] = True
        members = [
            part.get("items"),
            part.get("additionalProperties"),
            *part.get("patternProperties", {}).values(),
        ]
        for member in filter(lambda member: isinstance(member, dict), members):
            walk(member, f"{path}.*", within)
        for number, member in enumerate(part.get("prefixItems", ())):
            walk(member, f"{path}.{number}", within)

    walk(schema, "", set())
    return {"fields": fields} | ({"format": format} if format else {})


def faults(released, current):
    for name, old in released.items():
        if (new := current.get(name)) is None:
            yield f"{name} is gone, but stored data may name it"
        elif new.get("format", 0) < old.get("format", 0):
            yield f"{name} has a lower FORMAT than was released"
        elif new.get("format") == old.get("format"):
            read = {it: was for it, was in old["fields"].items() if not it.startswith(_IGNORED.get(name, ()))}
            changes = list(_narrowings(read, new["fields"]))
            # A release would take a record with more in it for a damaged one, and not for a newer one.
            if name.startswith("record ") and not changes:
                paths = {*old["fields"], *new["fields"]}
                changes = [f"{it} changed" for it in paths if old["fields"].get(it) != new["fields"].get(it)]
            advice = "Raise its FORMAT" if "format" in old else "Keep it, and add a new name"
            yield from (f"{name}: {change}. {advice}" for change in sorted(changes))


def _narrowings(old, new):
    for path, was in old.items():
        if (now := new.get(path)) is None:
            yield f"{path} is gone"
            continue
        if (uncounted := _uncounted(was)) and uncounted["pattern"] == now.get("pattern"):
            was = uncounted
        for value in was["is"]:
            if not {value, value.split()[0], "any", value.replace("integer", "number")} & {*now["is"]}:
                yield f"{path} no longer takes {value}"
        if (
            any(now.get(bound, math.inf) < was.get(bound, math.inf) for bound in _AT_MOST)
            or any(now.get(bound, -math.inf) > was.get(bound, -math.inf) for bound in _AT_LEAST)
            or any(not _is_as_wide(now.get(bound), was.get(bound)) for bound in _EXACTLY)
        ):
            yield f"{path} has tighter bounds"
    for path, now in new.items():
        if now.get("required") and path.rpartition(".")[0] in old and not old.get(path, {}).get("required"):
            yield f"{path} has no default"


def _uncounted(facts):
    """The same bounds, with the count at the end of the pattern given as a length."""
    if not (found := _COUNTED.fullmatch(facts.get("pattern", ""))):
        return None
    first, rest, least, most = found.groups("")
    pattern = f"^{first}{rest}{'+' if least == '1' else '*'}$"
    return facts | {"pattern": pattern, "maxLength": int(most) + bool(first)}


def _is_as_wide(new, old):
    """A pattern that gains an optional prefix, or a dot in an owner's name, takes all that it took."""
    if new is None:
        return True
    bare = _OPTIONAL_PREFIX.sub("^", new)
    return old in (new, bare, bare.replace("_.-]{0,99}/", "_-]{0,99}/"))
