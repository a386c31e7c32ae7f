"""`heeler policy`."""

from typing import Annotated

import typer

from heeler.approvals.views import kind_view, rule_view
from heeler.cli.groups import group
from heeler.cli.options import AsJson, Name, Reason, Stack, Within
from heeler.cli.tables import show_list
from heeler.core.errors import UsageError
from heeler.core.validation import validate
from heeler.engine.actions.grants import Grant, rules
from heeler.engine.actions.policy import Rule
from heeler.engine.actions.records import OPERATOR, Risk
from heeler.host.cli.acting import report
from heeler.host.opening import opened

app = typer.Typer()
policy = group(app, "policy", "List the rules that deny, ask or allow, or change them.")

Place = Annotated[
    str, typer.Option("--place", metavar="PLACE", help="Such as github:owner/repo. It may end in *.")
]


@policy.command("list")
def list_rules(within: Within = "default", as_json: AsJson = False, stack: Stack = None) -> None:
    """Show every rule."""
    with opened(stack, within) as app:
        found = rules(app.workspace)
    show_list(
        map(rule_view, found),
        {
            "Name": "name",
            "Place": "place",
            "Effect": lambda rule: rule.effect if rule.quorum == 1 else f"{rule.effect} {rule.quorum}",
            "Risk": lambda rule: "any" if set(rule.risks) == set(Risk) else ", ".join(rule.risks),
            "Kinds": lambda rule: ", ".join(rule.kinds),
        },
        as_json,
        "There are no rules, so every action asks one person.",
    )


@policy.command("kinds")
def list_kinds(as_json: AsJson = False, stack: Stack = None) -> None:
    """Show the kinds of action, with their risk classes."""
    with opened(stack) as app:
        kinds = app.approvals.kinds()
    show_list(map(kind_view, kinds), {"Kind": "name", "Risk": "risk"}, as_json)


@policy.command("set")
def set_rule(
    name: Name,
    effect: Annotated[str, typer.Argument(metavar="deny|ask|allow")],
    kinds: Annotated[list[str], typer.Argument(metavar="KIND...", help="Kinds of action, or '*'.")],
    place: Place = "*",
    risk: Annotated[
        list[str] | None, typer.Option(metavar="low|medium|high", help="Only this class. May be repeated.")
    ] = None,
    quorum: Annotated[int, typer.Option(metavar="N", help="How many people must approve.")] = 1,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a rule of this name and place.")
    ] = False,
    reason: Reason = "",
    within: Within = "default",
    stack: Stack = None,
) -> None:
    """Add a rule, or with --replace change one."""
    given = {"name": name, "effect": effect, "kinds": kinds, "place": place, "quorum": quorum}
    rule = validate(Rule, given | ({"risks": risk} if risk else {}), "The rule")
    with opened(stack, within) as app:
        old = app.workspace.get(Grant, Grant.at(rule.place, rule.name))
        if old and not replace and _terms(old) != _terms(rule):
            raise UsageError(
                f"There is already a different rule {old.id}. Choose another name, or add --replace."
            )
        rule = rule.model_copy(update={"only_new": not (old or replace)})
        report(app.approvals.set_rule(app.workspace, rule.model_dump(mode="json"), reason, by=OPERATOR))


def _terms(rule: Grant | Rule) -> object:
    return rule.effect, set(rule.kinds), set(rule.risks), rule.quorum


@policy.command("remove")
def remove_rule(
    name: Name, place: Place = "*", reason: Reason = "", within: Within = "default", stack: Stack = None
) -> None:
    """Remove a rule."""
    with opened(stack, within) as app:
        report(app.approvals.remove_rule(app.workspace, name, place, reason, by=OPERATOR))
