"""`heeler devices`, `members` and `workspaces`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from heeler.access import devices, members
from heeler.access.records import Role
from heeler.access.workspaces import all_workspaces, create_workspace, workspace_named
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.conveyor.deeds import done_by
from heeler.conveyor.records import OPERATOR
from heeler.core.clock import as_datetime
from heeler.core.errors import UsageError
from heeler.store.workspace import Workspace


def show_devices(within: str, as_json: bool, stack: str | None) -> None:
    with _opened(within, stack) as workspace:
        found = sorted(devices.devices_of(workspace), key=lambda device: device.paired_at)
    rows = [
        {
            "id": device.id,
            "member": device.member,
            "paired_at": _time(device.paired_at),
            "seen_at": _time(device.seen_at),
            "name": device.name,
        }
        for device in found
    ]
    show_rows(rows, as_json, "No device is paired. Pair one with: heeler pair")


def run_revoke(id: str, within: str, stack: str | None) -> None:
    with _opened(within, stack) as workspace:
        device = devices.revoke(workspace, id, done_by(OPERATOR))
    say(f'Revoked "{device.name}", which acted as {device.member}.')


def show_members(within: str, as_json: bool, stack: str | None) -> None:
    with _opened(within, stack) as workspace:
        rows = [{"name": member.name, "role": member.role} for member in members.members_of(workspace)]
    show_rows(rows, as_json, "There are no members yet. `heeler pair` makes the first owner.")


def run_add_member(name: str, role: str, within: str, stack: str | None) -> None:
    with _opened(within, stack) as workspace:
        members.add_member(workspace, name, _role(role), done_by(OPERATOR))
    say(f"Added {name} as {role}. Pair their device with `heeler pair --member {name}`.")


def run_set_role(name: str, role: str, within: str, stack: str | None) -> None:
    with _opened(within, stack) as workspace:
        members.set_role(workspace, name, _role(role), done_by(OPERATOR))
    say(f"The role of {name} is now {role}.")


def run_remove_member(name: str, within: str, stack: str | None) -> None:
    with _opened(within, stack) as workspace:
        members.remove_member(workspace, name, done_by(OPERATOR))
    say(f"Removed {name}, and revoked their devices.")


def show_workspaces(as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        show_rows([{"name": workspace.id} for workspace in all_workspaces(app.workspace)], as_json)


def run_add_workspace(name: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        create_workspace(app.workspace, name)
    say(f"Added the workspace {name}. Pair its owner with `heeler pair --workspace {name}`.")


def show_rows(rows: Sequence[Mapping[str, str]], as_json: bool, if_none: str = "") -> None:
    if as_json:
        for row in rows:
            say_json(row)
    elif rows:
        headings = [key.removesuffix("_at").upper() for key in rows[0]]
        show_table(headings, [list(row.values()) for row in rows])
    else:
        say(if_none)


@contextmanager
def _opened(within: str, stack: str | None) -> Iterator[Workspace]:
    with opened(stack=stack) as app:
        yield workspace_named(app.workspace, within)


def _role(name: str) -> Role:
    try:
        return Role(name)
    except ValueError:
        raise UsageError(f'"{name}" is no role. Choose owner, approver or viewer.') from None


def _time(seconds: float) -> str:
    return f"{as_datetime(seconds):%Y-%m-%dT%H:%M:%SZ}"
