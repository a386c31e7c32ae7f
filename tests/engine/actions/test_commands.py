"""The commands, on the product as it is wired."""

import csv
from contextlib import closing, contextmanager

import pytest

from heeler.core.clock import SystemClock
from heeler.core.environment import Environment
from heeler.engine.actions.proposals import Proposal
from heeler.engine.actions.records import Proposer
from heeler.engine.audit.log import seals
from heeler.host.app import App
from heeler.host.home import open_home
from heeler.store.records import Drop
from tests.notify.post import server  # noqa: F401
from tests.support.shell import Shell
from tests.support.world import REPO, instructions


@pytest.fixture
def heeler(tmp_path):
    with Shell(tmp_path) as shell:
        yield shell


@contextmanager
def inside(heeler):
    with (
        open_home(heeler.home, SystemClock()) as backends,
        closing(App(backends, Environment(home=heeler.home))) as app,
    ):
        yield app


def ask(heeler, question):
    with inside(heeler) as app:
        asked = Proposal(
            question, "question", {"question": question, "details": "Hash: 0"}, Proposer.WORKFLOW
        )
        app.workspace.commit(app.engine.proposals.propose(app.workspace, asked))
    return heeler("approvals", "--json").rows[0]


def test_a_round_that_policy_asks_about_is_announced_approved_posted_and_audited(heeler, server):  # noqa: F811
    pull = heeler.open_pr()
    assert heeler("notify", "add", "me", stdin=f"ntfy://{server.host}/topic\n".encode()).status == 0
    assert heeler("notify", "add", "me", stdin=b"ntfy://127.0.0.1/other").status == 2
    assert heeler("policy", "set", "rounds", "ask", "keepalive.instruct").status == 0
    heeler.once()
    [waiting] = heeler("approvals", "--json").rows
    assert (instructions(pull), server.requests[0].json["title"]) == (
        [],
        f"Approve? {waiting['card']['title']}",
    )
    assert heeler("approve", waiting["id"], "--hash", waiting["args_hash"]).out.startswith("Approved.")
    heeler.once()
    assert len(instructions(pull)) == 1
    found = heeler("audit", "list", "--json", "--pr", f"{REPO}#1", "--actor", "operator:cli", "--since", "1h")
    assert [(row["event"], row["action"]) for row in found.rows] == [("approved", waiting["id"])]
    assert heeler("audit", "verify").out.startswith("The audit log is intact.")


def test_without_a_terminal_approving_takes_the_cards_hash(heeler):
    waiting = ask(heeler, "Ship \x1b[2J?")
    refused = heeler("approve", waiting["id"])
    assert (refused.status, f"--hash {waiting['args_hash']}" in refused.err) == (2, True)
    assert refused.out.startswith("Question: Ship \\x1b[2J?\n  | Hash: 0\n")
    assert heeler("approve", waiting["id"], "--hash", "0").status == 1
    assert "not unknown" in heeler("settle", waiting["id"], "failed").err
    assert heeler("reject", waiting["id"], "--reason", "=No").status == 0
    assert heeler("approvals").out == "Nothing awaits a person.\n"
    assert (
        next(csv.DictReader(heeler("audit", "export", "--format", "csv").out.splitlines()))["detail"]
        == "'=No"
    )


def test_a_broken_chain_fails_verification_and_when_enforced_holds_a_change_back(heeler):
    ask(heeler, "Ship?")
    with inside(heeler) as app:
        app.engine.sealer.seal(app.workspace)
        app.workspace.commit([Drop(*seals(app.workspace))])
    result = heeler("audit", "verify")
    assert (result.status, result.out) == (1, "Seal 1 was removed.\n")
    heeler.environ["HEELER_AUDIT_ENFORCE"] = "true"
    heeler("policy", "set", "none", "deny", "*")
    assert heeler("policy", "list", "--json").rows == []


def test_notification_settings_are_shown_without_the_url(heeler, server):  # noqa: F811
    heeler("notify", "add", "pager", "--standby", stdin=f"ntfy://{server.host}/hush-hush".encode())
    heeler("notify", "quiet", "22:00-7:00", "Europe/Berlin")
    heeler("notify", "escalate", "30m")
    server.answers = [(500, {})]
    assert heeler("notify", "test", "pager").status == 1
    shown = heeler("notify", "list").out
    assert all(part in shown for part in ("22:00-07:00 Europe/Berlin", "after 30m", "refused the notice"))
    assert "hush-hush" not in shown + heeler("notify", "list", "--json").out
    assert [heeler("notify", "remove", "pager").status for _ in range(2)] == [0, 2]


def test_quiet_hours_and_escalation_can_be_aimed_and_turned_off(heeler, server):  # noqa: F811
    def settings():
        [shown] = heeler("notify", "list", "--json").rows
        [channel] = shown["channels"]
        hours = [each and each["zone"] for each in (shown["quiet_hours"], channel["quiet_hours"])]
        return *hours, shown["escalation"] and shown["escalation"]["to"]

    heeler("members", "add", "sam", "owner")
    heeler("notify", "add", "tokyo", stdin=f"ntfy://{server.host}/topic".encode())
    heeler("notify", "quiet", "22:00-07:00", "Europe/Berlin")
    heeler("notify", "quiet", "23:00-08:00", "Asia/Tokyo", "--channel", "tokyo")
    heeler("notify", "escalate", "30m", "--to", "tokyo", "--to", "sam")
    assert settings() == ("Europe/Berlin", "Asia/Tokyo", ["tokyo", "sam"])
    heeler("notify", "quiet", "off")
    heeler("notify", "escalate", "off")
    assert settings() == (None, "Asia/Tokyo", None)


def test_a_rule_is_replaced_only_on_request(heeler):
    def set_to(effect, *more):
        status = heeler(
            "policy", "set", "two", effect, "keepalive.merge", "--place", "github:Octo/*", *more
        ).status
        return status, [rule["effect"] for rule in heeler("policy", "list", "--json").rows]

    assert set_to("ask") == set_to("ask") == (0, ["ask"])
    assert set_to("deny") == set_to("ask", "--risk", "high") == (2, ["ask"])
    assert set_to("deny", "--replace") == (0, ["deny"])


def test_removing_a_rule_leaves_its_namesake_in_another_place(heeler):
    for place in ("github:octo/legacy", "github:octo/old"):
        heeler("policy", "set", "frozen", "deny", "*", "--place", place)
    assert heeler("policy", "remove", "frozen", "--place", "github:octo/legacy").status == 0
    assert [rule["place"] for rule in heeler("policy", "list", "--json").rows] == ["github:octo/old"]


def test_an_export_of_the_audit_log_ends_at_until(heeler):
    ask(heeler, "Ship?")

    def exported(until):
        return heeler("audit", "export", "--since", "2000-01-01", "--until", until).rows

    assert exported("2000-02-01") == []
    assert [entry["event"] for entry in exported("2999-01-01")] == ["proposed"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("policy set a deny keepalive.instrukt", 'Did you mean "keepalive.instruct"?'),
        ("policy set a forbid question", "effect: should be 'deny', 'ask' or 'allow'"),
        ("policy remove a", "There is no rule a@*."),
        ("audit list --since yesterday", "--since takes a time"),
        ("audit list --pr octo/repo", "needs a pull request's number"),
        ("approvals --workspace defualt", 'Did you mean "default"?'),
        ("notify quiet 22:00-07:00", "and a time zone"),
        ("notify escalate soon", "not a duration"),
    ],
)
def test_a_mistake_is_named(heeler, command, cause):
    result = heeler(*command.split())
    assert (result.status != 0, cause in result.err) == (True, True), result.err
