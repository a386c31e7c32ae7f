"""`heeler checklist`."""

from dataclasses import asdict

from heeler.cli.files import read_named, shown
from heeler.cli.output import say, say_json
from heeler.core.errors import UsageError
from heeler.core.text import NotText, decode
from heeler.keepalive.body.checklist import read_checklist

_MAX_BYTES = 4 * 1024 * 1024


def run_checklist(file: str, *, as_json: bool) -> None:
    try:
        body = decode(read_named(file, _MAX_BYTES), shown(file))
    except NotText as error:
        raise UsageError(str(error)) from None
    found = read_checklist(body)
    if as_json:
        items = [asdict(item) for item in found.items]
        warnings = [{**asdict(miss), "message": miss.message} for miss in found.warnings]
        return say_json({"done": found.done, "total": found.total, "items": items, "warnings": warnings})

    for section, heading in (("tasks", "Tasks"), ("acceptance", "Acceptance Criteria")):
        if lines := [f"  [{'x' if i.done else ' '}] {i.text}" for i in found.items if i.section == section]:
            say(heading, *lines)
    advice = "" if found.total else ' List the work under a Tasks heading, as boxes: "- [ ] Add the index".'
    say(f"{found.done}/{found.total} done.{advice}", *(f"Warning: {miss.message}" for miss in found.warnings))
