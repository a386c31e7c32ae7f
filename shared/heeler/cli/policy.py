"""`heeler policy`."""

import secrets

from heeler.access.workspaces import workspace_named
from heeler.cli.approvals import report
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.conveyor.grants import Grant, rules
from heeler.conveyor.policy import REMOVE_RULE, SET_RULE
from heeler.conveyor.records import OPERATOR, Risk
from heeler.core.values import Json


def show_rules(within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        found = rules(workspace_named(app.workspace, within))
    if as_json:
        for rule in found:
            say_json(rule.model_dump(mode="json"))
    elif found:
        show_table(("NAME", "PLACE", "EFFECT", "RISK", "KINDS"), map(_row, found))
    else:
        say("There are no rules, so every action asks one person.")


def show_kinds(as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        kinds = app.engine.conveyor.proposals.kinds
    if as_json:
        for kind in kinds:
            say_json({"kind": kind.name, "risk": kind.risk})
    else:
        show_table(("KIND", "RISK"), [(kind.name, kind.risk) for kind in kinds])


def run_set(rule: Json, reason: str, within: str, stack: str | None) -> None:
    _change(SET_RULE, rule, reason, within, stack)


def run_remove(name: str, place: str, reason: str, within: str, stack: str | None) -> None:
    _change(REMOVE_RULE, {"name": name, "place": place}, reason, within, stack)


def _change(kind: str, args: Json, reason: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        workspace = workspace_named(app.workspace, within)
        report(
            app.engine.conveyor.approvals.act(workspace, secrets.token_hex(16), kind, args, OPERATOR, reason)
        )


def _row(rule: Grant) -> tuple[str, ...]:
    effect = rule.effect if rule.quorum == 1 else f"{rule.effect} {rule.quorum}"
    risks = "any" if set(rule.risks) == set(Risk) else ", ".join(rule.risks)
    return rule.name, rule.place, effect, risks, ", ".join(rule.kinds)
