"""Tampering with the table, and what verification, enforcement and retention make of it."""

from dataclasses import replace

import pytest

from heeler.engine.actions.unsealed import SEAL_AFTER, Unsealed
from heeler.engine.audit.check import verify
from heeler.engine.audit.gate import RETRY_AFTER, WHOLE_CHAIN_EVERY, AuditGate
from heeler.engine.audit.log import Anchor, anchor_of, seals
from heeler.engine.audit.retention import Retention, prune
from heeler.store.records import Drop, Save
from heeler.store.settings import adopt_settings
from heeler.store.table import Put
from tests.engine.runs.engine import SIGNING_KEY
from tests.store.opened import on_every_backend

DAY = 86_400


def write(desk, *keys):
    """One seal of four entries for each key."""
    desk.grant("comment")
    for key in keys:
        desk.propose(key=key, text=key)
        desk.work()
        desk.work(after=SEAL_AFTER)
    return list(seals(desk.workspace))


def faults(desk):
    return [fault.message for fault in verify(desk.workspace, SIGNING_KEY).faults]


@on_every_backend
def test_an_untouched_log_verifies(desk):
    assert faults(desk) == []
    write(desk, "a", "b")
    desk.propose()
    report = verify(desk.workspace, SIGNING_KEY)
    assert (report.ok, report.seals, report.entries, report.unsealed) == (True, 2, 10, 2)


@pytest.mark.slow
def test_a_log_of_over_a_hundred_seals_is_read_to_its_end(desk):
    for number in range(102):
        desk.propose(key=str(number))
        desk.work(after=SEAL_AFTER)
    chain = list(seals(desk.workspace))
    assert (faults(desk), verify(desk.workspace, SIGNING_KEY).seals) == ([], len(chain))
    desk.workspace.commit([Save(chain[-1].but(number=5000, version=0))])
    assert faults(desk) == ["Seal 5000 does not match its signature."]


@pytest.mark.parametrize("which", [0, 1, 2], ids=["oldest", "middle", "newest"])
@pytest.mark.parametrize(
    ("harm", "tamper", "numbers"),
    [
        ("edited", lambda a, b, c, d: (a, b.but(actor="mallory"), c, d), [2]),
        ("removed", lambda a, b, c, d: (a, c, d), [2]),
        ("removed", lambda a, b, c, d: (a, b, c), [4]),
        ("reordered", lambda a, b, c, d: (a, c, b, d), [2, 3]),
        ("inserted", lambda a, b, c, d: (a, b, c, d, d.but(number=5, previous=d.hash)), [5]),
        ("inserted", lambda a, b, c, d: (a, b, b, c, d), [2]),
    ],
)
def test_the_entry_that_was_tampered_with_is_named(desk, which, harm, tamper, numbers):
    seal = write(desk, "a", "b", "c")[which]
    desk.workspace.commit([Save(seal.but(entries=tamper(*seal.entries)))])
    id = seal.entries[0].action
    assert faults(desk) == [f"The entry {id}#{number} in seal {which + 1} was {harm}." for number in numbers]


def test_an_edit_that_mends_the_manifest_too_is_still_named(desk):
    seal = write(desk, "a", "b")[0]
    entries = (seal.entries[0], seal.entries[1].but(actor="mallory"), *seal.entries[2:])
    desk.workspace.commit([Save(seal.but(entries=entries, manifest=tuple((e.id, e.hash) for e in entries)))])
    assert faults(desk) == ["Seal 1 does not match its signature.", f"The entry {entries[1].id} was edited."]


@pytest.mark.parametrize(
    ("gone", "message"),
    [([0], "Seal 1 was"), ([1], "Seal 2 was"), ([2], "Seal 3 was"), ([0, 1, 2], "Seals 1 to 3 were")],
)
def test_a_removed_seal_is_missed_even_after_more_are_made(desk, gone, message):
    chain = write(desk, "a", "b", "c")
    desk.workspace.commit([Drop(chain[index]) for index in gone])
    assert faults(desk) == [f"{message} removed."]
    write(desk, "d")
    assert faults(desk) == [f"{message} removed."]


def test_seals_that_changed_places_are_named(desk):
    first, second = (desk.workspace.item(seal.address) for seal in write(desk, "a", "b"))
    desk.backends.table.commit([Put(replace(first, data=second.data)), Put(replace(second, data=first.data))])
    assert faults(desk) == ["Seal 2 stands in the place of seal 1.", "Seal 1 stands in the place of seal 2."]


def test_a_damaged_seal_is_named_and_the_rest_is_still_checked(desk):
    first, _, third = write(desk, "a", "b", "c")
    desk.backends.table.commit([Put(replace(desk.workspace.item(first.address), data="{"))])
    desk.workspace.commit([Drop(third)])
    damaged, removed = faults(desk)
    assert ("seal#0000000001 is damaged" in damaged, removed) == (True, "Seal 3 was removed.")


def test_another_key_vouches_for_nothing(desk):
    write(desk, "a")
    assert [fault.message for fault in verify(desk.workspace, b"other").faults] == [
        "Another key signed seal 1."
    ]


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda a, b: (a, b.but(actor="mallory")), "2 was edited"),
        (lambda a, b: (a,), "2 was removed"),
        (lambda a, b: (a, b, b.but(number=3)), "3 was inserted"),
    ],
)
def test_an_entry_that_is_not_sealed_yet_is_held_against_its_action(desk, tamper, message):
    desk.grant("comment")
    desk.propose()
    [item] = desk.workspace.query(Unsealed, "audit", "unsealed#")
    desk.workspace.commit([Save(item.but(entries=tamper(*item.entries)))])
    assert faults(desk) == [f"The entry {desk.action().id}#{message}."]


@pytest.mark.parametrize("request_number", range(8))
def test_work_that_goes_on_during_a_check_is_no_fault(desk, request_number):
    write(desk, "a")
    desk.propose()
    before, left = desk.backends.table.before, [request_number]

    def interrupt():
        before.clear()
        left[0] -= 1
        if left[0] >= 0:
            return before.update(get=interrupt, query=interrupt)
        desk.work()
        return desk.work(after=SEAL_AFTER)

    before.update(get=interrupt, query=interrupt)
    assert faults(desk) == []
    assert desk.comment.sent == ["a", "hello"]


def enforcing(desk):
    desk.gate = AuditGate(lambda: SIGNING_KEY)
    desk.deploy()


def test_a_broken_chain_stops_nothing_unless_it_is_enforced(desk):
    desk.workspace.commit([Drop(write(desk, "a")[0])])
    write(desk, "b")
    assert desk.comment.sent == ["a", "b"]


@pytest.mark.parametrize(("which", "wait"), [(-1, 0), (0, WHOLE_CHAIN_EVERY)], ids=["newest", "old"])
def test_enforcement_holds_writes_back_until_the_chain_is_restored(desk, which, wait):
    enforcing(desk)
    seal = write(desk, "a", "b", "c")[which]
    desk.workspace.commit([Drop(seal)])
    desk.clock.advance(wait)
    desk.propose()
    desk.work()
    assert desk.comment.sent == ["a", "b", "c"]
    assert desk.notices == ["The audit log is broken, so nothing is being written"]
    desk.workspace.commit([Save(seal.but(version=0))])
    desk.work(after=RETRY_AFTER)
    assert desk.comment.sent[-1] == "hello"


def test_retention_leaves_a_chain_that_verifies_and_still_shows_removals(desk):
    desk.after_sealing = Retention(lambda: SIGNING_KEY)
    enforcing(desk)
    adopt_settings(desk.workspace, {"audit": {"keep": "30d"}})
    write(desk, "a", "b")
    desk.clock.advance(20 * DAY)
    write(desk, "c")
    desk.clock.advance(20 * DAY)
    chain = write(desk, "d", "e")
    assert ([seal.number for seal in chain], faults(desk)) == ([3, 4, 5], [])
    desk.workspace.commit([Drop(chain[0])])
    assert faults(desk) == ["Seal 3 was removed."]
    desk.workspace.commit([Save(anchor_of(desk.workspace).but(number=3, seal=chain[0].hash("default")))])
    assert faults(desk) == ["The note that retention removed the seals up to 3 is not genuine."]


def test_an_action_may_outlive_its_first_entries(desk):
    desk.propose()
    desk.work(after=SEAL_AFTER)
    desk.reject()
    desk.work(after=SEAL_AFTER)
    assert prune(desk.workspace, SIGNING_KEY, desk.clock.now() + 1) == 1
    assert (desk.events, faults(desk)) == (["rejected"], [])


def test_retention_does_not_destroy_evidence(desk):
    second = write(desk, "a", "b", "c")[1]
    desk.workspace.commit([Save(second.but(entries=second.entries[1:]))])
    found = faults(desk)
    assert prune(desk.workspace, SIGNING_KEY, desk.clock.now() + 1) == 1
    assert (faults(desk), desk.workspace.get(Anchor, Anchor.ADDRESS).number) == (found, 1)
