"""`heeler audit`."""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

from heeler.access.workspaces import workspace_named
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.conveyor.audit_check import verify
from heeler.conveyor.audit_export import as_json as entry_json
from heeler.conveyor.audit_export import csv_lines, ndjson_lines
from heeler.conveyor.audit_search import AuditFilter, all_matching
from heeler.conveyor.records import AuditEntry
from heeler.core.durations import parse_duration
from heeler.core.errors import HeelerError, UsageError
from heeler.core.text import counted
from heeler.services.github.names import parse_pull


def read_filter(
    pull: str | None, trace: str | None, actor: str | None, since: str | None, until: str | None
) -> AuditFilter:
    subject = None
    if pull is not None:
        repo, number = parse_pull(pull)
        if number is None:
            raise UsageError(f"--pr needs a pull request's number too, as in {repo}#1.")
        subject = f"{repo}#{number}"
    return AuditFilter(subject, trace, actor, since=_time("--since", since), until=_time("--until", until))


def run_verify(within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        report = verify(workspace_named(app.workspace, within), app.audit_key())
    if as_json:
        counts = {"seals": report.seals, "entries": report.entries, "unsealed": report.unsealed}
        say_json(
            {"ok": report.ok, **counts, "faults": [one.model_dump(mode="json") for one in report.faults]}
        )
    elif report.ok:
        say(
            f"The audit log is intact. Entries: {report.entries}, of which not yet sealed: {report.unsealed}."
        )
    else:
        say(*(fault.message for fault in report.faults))
    if not report.ok:
        raise HeelerError(f"The audit log has {counted(len(report.faults), 'fault')}.")


def run_list(wanted: AuditFilter, limit: int, within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        entries = list(islice(all_matching(workspace_named(app.workspace, within), wanted), limit))
    if as_json:
        for entry in entries:
            say_json(entry_json(entry))
    elif entries:
        show_table(("TIME (UTC)", "ACTION", "EVENT", "ACTOR", "DETAIL"), map(_row, entries))
    else:
        say("No entry matches.")


def run_export(wanted: AuditFilter, as_csv: bool, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        entries = all_matching(workspace_named(app.workspace, within), wanted)
        sys.stdout.writelines(csv_lines(entries) if as_csv else ndjson_lines(entries))


def _row(entry: AuditEntry) -> tuple[str, ...]:
    time = f"{datetime.fromtimestamp(entry.at, UTC):%Y-%m-%d %H:%M:%S}"
    return time, entry.action, entry.event, entry.actor, entry.detail or f"{entry.kind} {entry.subject}"


def _time(flag: str, text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        return (datetime.now(UTC) - parse_duration(text)).timestamp()
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{flag} takes a time such as 2026-03-01T09:00Z, or an age such as 2h.") from None
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
