"""Rules, quorum, and changes to the rules."""

from fnmatch import fnmatchcase
from unittest.mock import patch
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from heeler.core.validation import Invalid
from heeler.engine.actions.approvals import OwnersOnly
from heeler.engine.actions.grants import grant, rules, rules_near
from heeler.engine.actions.policy import REMOVE_RULE
from heeler.engine.actions.records import OPERATOR, Proposer, Risk, State
from heeler.store.workspace import Workspace
from tests.engine.runs.engine import PLACE


@pytest.mark.parametrize(
    ("effects", "state"),
    [
        ("", State.PROPOSED),
        ("allow", State.APPROVED),
        ("allow ask", State.PROPOSED),
        ("allow deny", State.REJECTED),
        ("ask deny", State.REJECTED),
    ],
)
def test_the_strictest_rule_wins(desk, effects, state):
    for effect in effects.split():
        desk.rule(effect, "comment")
    desk.propose()
    assert desk.action().state is state


@pytest.mark.parametrize(
    ("fields", "denied"),
    [
        ({"place": PLACE}, True),
        ({"place": "github:Octo/Repo"}, True),
        ({"place": "github:octo/*"}, True),
        ({"place": "github:octo/rep"}, False),
        ({"place": "github:other/*"}, False),
        ({"kinds": ["mail"]}, False),
        ({"risks": ["high"]}, True),
        ({"risks": ["low", "medium"]}, False),
    ],
)
def test_a_rule_holds_only_for_its_kinds_place_and_risks(desk, fields, denied):
    desk.rule("deny", "*", **fields)
    desk.propose()
    assert desk.action().error == (f"The rule {rules(desk.workspace)[0].id} denies it." if denied else None)


_PLACES = st.text("a-/!é", max_size=3)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.sets(st.tuples(_PLACES, st.sampled_from(["", "*"]), st.sampled_from("xyz")), max_size=25), _PLACES)
def test_the_rules_near_a_place_are_all_that_cover_it(backends, stored, place):
    workspace = Workspace(backends, uuid4().hex)
    workspace.commit(
        [save for stem, end, name in stored for save in grant(workspace, name, stem + end, "k", "me")]
    )
    covering = {f"{name}@{stem}{end}" for stem, end, name in stored if fnmatchcase(place, stem + end)}
    with patch("heeler.engine.actions.grants._PAGE", 2):
        assert sorted(rule.id for rule in rules_near(workspace, place)) == sorted(covering)


@pytest.mark.parametrize(
    "place", ["github:octo/repo-55", "github:octo/repo-55" + "!" * 2000], ids=["usual", "long"]
)
def test_an_action_does_not_read_the_rules_of_every_repository(desk, place):
    workspace, table = desk.workspace, desk.workspace.backends.table
    for one in ["*", "github:octo/repo-5*", *(f"github:octo/repo-{number}" for number in range(200))]:
        workspace.commit(grant(workspace, "watch", one, ["comment"], "me"))
    with patch.object(table, "query", wraps=table.query) as query:
        found = {rule.place for rule in rules_near(workspace, place)}
    assert found == {"*", "github:octo/repo-5*"} | {place} & {"github:octo/repo-55"}
    assert sum(call.kwargs["limit"] for call in query.call_args_list) <= 48


def test_a_standing_approval_by_risk_covers_neither_a_riskier_kind_nor_a_model(desk):
    desk.comment.risk = Risk.LOW
    desk.rule("allow", "*", risks=["low"])
    desk.propose(text="low")
    desk.propose(key="model", text="model", proposer=Proposer.MODEL)
    desk.propose("mail", key="high")
    desk.work()
    assert (desk.comment.sent, desk.mail.sent, len(desk.waiting)) == (["low"], [], 2)


def test_a_denial_stops_a_person_too(desk):
    desk.propose(key="waiting")
    desk.propose(key="approved")
    desk.approve(key="approved")
    desk.rule("deny", "comment")
    assert desk.act("comment", {"text": "hello"}).state is State.REJECTED
    assert desk.approve(key="waiting").state is State.REJECTED
    desk.work()
    assert (desk.action("approved").state, desk.comment.sent) == (State.CANCELLED, [])


def test_a_quorum_needs_that_many_different_people(desk):
    desk.rule("ask", "mail", quorum=2)
    desk.act("mail", {"text": "hello"}, by="ann")
    desk.approve("ann")
    desk.work()
    [waiting] = desk.waiting
    assert ([vote.by for vote in waiting.votes], waiting.quorum, desk.mail.sent) == (["ann"], 2, [])
    assert desk.notices == ["Approve? Send hello"]
    desk.approve("bob")
    desk.work()
    assert desk.mail.sent == ["hello"]


def test_two_votes_at_once_both_count(desk):
    desk.rule("ask", "comment", quorum=2)
    desk.propose()
    desk.backends.table.before["commit"] = lambda: desk.approve("ann")
    assert desk.approve("bob").state is State.APPROVED


@pytest.mark.parametrize("by", ["ann", "bob"])
def test_one_rejection_ends_it_whatever_the_quorum(desk, by):
    desk.rule("ask", "comment", quorum=3)
    desk.propose()
    desk.approve("ann")
    assert desk.reject(by).state is State.REJECTED


def test_a_quorum_raised_while_it_waits_applies(desk):
    desk.propose()
    desk.rule("ask", "comment", quorum=2)
    assert desk.approve().state is State.PROPOSED


def test_a_change_to_policy_is_approved_and_audited(desk):
    desk.rule("allow", "policy.set")
    desk.owners = ("ann", "bob")
    desk.rule("ask", "policy.set", quorum=2)
    change = desk.rule("allow", "mail", name="post", by="ann", key="k")
    assert "post" not in [rule.name for rule in rules(desk.workspace)]
    with pytest.raises(OwnersOnly):
        desk.approve("cat")
    desk.approve("bob")
    assert "post" in [rule.name for rule in rules(desk.workspace)]
    story = [f"{entry.event} {entry.actor}" for entry in desk.audit if entry.action == change.id]
    assert story == ["proposed ann", "voted ann", "approved bob", "executing conveyor", "executed conveyor"]


def test_the_audit_holds_the_whole_rule(desk):
    desk.rule("ask", "mail", name="two", place=PLACE, risks=["high"], quorum=2)
    assert desk.audit[0].detail == f"Policy two: ask before mail of high risk ({PLACE}, 2 approvals)"


def test_no_standing_approval_lets_another_than_an_owner_change_policy(desk):
    desk.rule("allow", "policy.set")
    with pytest.raises(OwnersOnly):
        desk.rule("allow", "mail", by="cat", key="k")
    assert desk.action() is None


@pytest.mark.parametrize(
    "rule", [{"effect": "deny"}, {"effect": "ask", "quorum": 10}], ids=["deny", "quorum"]
)
@pytest.mark.parametrize(("by", "owners"), [("ann", ["ann"]), (OPERATOR, ["ann", "bob"]), (OPERATOR, [])])
def test_no_rule_locks_the_owner_out(desk, rule, by, owners):
    desk.owners = owners
    desk.rule(kinds=["*"], name="lock", **rule)
    assert desk.act(REMOVE_RULE, {"name": "lock"}, by).state is State.EXECUTED
    assert rules(desk.workspace) == []


def test_watching_again_does_not_undo_a_stricter_rule_of_the_same_name(desk):
    desk.grant("comment")
    desk.rule("deny", "*", name="watch", place=PLACE)
    desk.grant("comment")
    desk.propose()
    assert desk.action().state is State.REJECTED


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"effect": "allow", "kinds": ["*"]}, "must name each kind of high risk"),
        ({"quorum": 2}, "only a rule that asks"),
        ({"place": "octo/repo"}, "place: should be"),
        ({"place": "github:*/repo"}, "place: should be"),
        ({"name": "a b"}, "name: should be"),
        ({"kinds": []}, "kinds"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(desk, fields, cause):
    with pytest.raises(Invalid, match=cause):
        desk.rule(**{"effect": "deny", "kinds": ["mail"]} | fields)


def test_a_misspelt_kind_makes_no_rule(desk):
    assert desk.rule("deny", "mial").error == 'There is no action "mial". Did you mean "mail"?'
    assert rules(desk.workspace) == []


def test_a_quorum_larger_than_the_team_is_refused(desk):
    desk.approvers = 2
    refused = desk.rule("ask", "mail", quorum=4)
    assert (refused.state, "could never be met" in refused.error) == (State.CANCELLED, True)
    assert desk.rule("ask", "mail", quorum=3).state is State.EXECUTED
