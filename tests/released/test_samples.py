"""What each release stored still opens on both stores, whole, and its work goes on."""

import json
from contextlib import contextmanager
from functools import cache

import pytest

from heeler.access.workspaces import all_workspaces
from heeler.core.upgrades import upgraded
from heeler.core.values import digest
from heeler.engine.actions.approvals import find_action
from heeler.engine.actions.records import State
from heeler.engine.actions.waiting import awaiting
from heeler.engine.audit.check import verify
from heeler.engine.audit.export import ndjson_lines
from heeler.engine.audit.log import read_audit
from heeler.engine.runs.operations import head_of
from heeler.host.record_kinds import record_kinds
from heeler.host.secrets import secrets_of
from heeler.keepalive.reconcile.memory import read_memory
from heeler.keepalive.snapshot import markers
from heeler.store.aws.dynamo_schema import decode_item
from heeler.store.backup.file import read_backup
from heeler.store.backup.restore import restore
from heeler.store.encoding import encode
from heeler.store.table import Item
from heeler.store.workspace import Backends
from tests.released import later_work
from tests.released.sample import SAMPLES, read_json
from tests.released.stage import Stage
from tests.store.backends import aws_backend, moto_clients
from tests.support.world import MINUTE, attempts

every_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.folder.name)
kinds = cache(record_kinds)


def items_of(sample):
    return {each for each in read_backup(sample.export) if isinstance(each, Item)}


@contextmanager
def on_moto(clock):
    with moto_clients(clock) as client:
        aws = aws_backend(client, clock)
        yield Backends(aws.table, aws.blobs, aws.queue, clock)


@contextmanager
def opened(sample, how, home):
    facts = read_json(sample.facts)
    sample.unpack_home(home, leave_out=() if how == "as it lay" else ("heeler.db", "blobs"))
    with Stage(home, facts["now"], on_moto if how == "imported to AWS" else None) as stage:
        if how != "as it lay":
            restore(stage.backends, sample.export, kinds(), overwrite=False)
        stage.token = facts["token"]
        yield stage, facts


def test_every_kind_of_record_is_in_some_sample():
    """For a new kind, have story.py leave one, and make the next version's sample."""
    assert not kinds().keys() - {item.kind for sample in SAMPLES for item in items_of(sample)}


@every_sample
def test_items_are_read_as_dynamodb_held_them(sample):
    assert set(map(decode_item, read_json(sample.dynamodb))) == items_of(sample)


@pytest.mark.slow
@every_sample
@pytest.mark.parametrize("how", ["as it lay", "imported", "imported to AWS"])
def test_a_sample_opens_whole_and_its_work_goes_on(sample, how, tmp_path):
    with opened(sample, how, tmp_path) as (stage, facts):
        items = set(stage.backends.table.scan())
        assert items == items_of(sample)
        assert any(item.data.startswith("blob:") for item in items)
        for item in items:
            check_no_field_is_lost(stage, item)
        name, value = facts["secret"]
        assert secrets_of(stage.app).get(stage.workspace, name) == value
        check_the_audit(stage)
        pull = restore_the_kept_pull(stage, facts)
        acme = later_work.restore_the_shop(stage, facts["shop"]) if "shop" in facts else None
        check_that_work_goes_on(stage, facts, pull)
        if acme:
            later_work.check_the_shop(stage, acme)
            later_work.check_that_read_mail_still_counts(stage, facts["mail"])
        check_the_audit(stage)


def check_no_field_is_lost(stage, item):
    model, workspace = kinds()[item.kind], stage.workspace.other(item.key.workspace)
    blob = item.data.removeprefix("blob:")
    stored = json.loads(item.data) if blob == item.data else workspace.get_value(blob)
    record = workspace.parse(model, item)
    assert record.address == item.key[1:]
    assert holds(json.loads(encode(record)), upgraded(stored, item.format, model.UPGRADES)), item.key


def holds(read, stored):
    """A field that was added since may be there too."""
    if isinstance(stored, dict):
        return all(name in read and holds(read[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


def check_the_audit(stage):
    reports = [verify(workspace, stage.app.audit_key()) for workspace in all_workspaces(stage.workspace)]
    assert len(reports) > 1
    assert [fault for report in reports for fault in report.faults] == []
    assert reports[0].seals > 0
    for line in map(json.loads, ndjson_lines(read_audit(stage.workspace))):
        assert line["hash"] == digest({name: line[name] for name in line.keys() - {"time", "hash"}})


def restore_the_kept_pull(stage, facts):
    pull = stage.kept_pull()
    for id, body in facts["comments"]:
        pull.comment(body).id = id
    [instruction] = [comment.body for comment in pull.comments if markers.read_marks(comment.body)]
    assert read_memory(instruction).numbers_as(stage.ledger(pull))
    return pull


def check_that_work_goes_on(stage, facts, pull):
    workspace, runs = stage.workspace, facts["runs"]
    # The channel names a port of the day that the sample was made.
    stage.api("PUT", "/v1/notifications/channels/phone", {"url": stage.ntfy})
    stage.states.waiting |= {"machine", "rejected", "unsent"}
    stage.model.answers(lambda _: "Noted.")

    waiting = [one.id for one in awaiting(workspace).items]
    for action in waiting:
        stage.decide("approve", action)
    stage.api("POST", f"/v1/runs/{runs['waiter']}/signal", {"name": "go"})
    stage.run(2 * MINUTE)

    assert len(waiting) >= 3
    assert {find_action(workspace, action).state for action in waiting} == {State.EXECUTED}
    assert {head_of(workspace, run).phase for run in runs.values()} == {"success"}
    assert "Noted." in json.dumps(stage.api("GET", f"/v1/threads/{facts['thread']}/messages"))
    assert "Walk the dog" in json.dumps(stage.api("GET", "/v1/schedules"))
    assert stage.states.answers["machine"]["by"] == ["owner"]
    assert stage.states.answers["rejected"]["error"] == "Heeler.Rejected"
    assert attempts(pull) == [(1, 1)]
    pull.tick()
    stage.to_round(pull)
    assert attempts(pull) == [(1, 1), (2, 1)]
