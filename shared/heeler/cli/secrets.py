"""`heeler secrets`. No command prints a value, or takes one as an argument, which others could see."""

import sys
from getpass import getpass

from heeler.access.errors import Unknown
from heeler.access.secrets import MAX_VALUE_BYTES
from heeler.access.workspaces import all_workspaces, workspace_named
from heeler.app.secrets import secrets_of
from heeler.cli.access import show_rows
from heeler.cli.files import read_named
from heeler.cli.opening import opened
from heeler.cli.output import say
from heeler.core.errors import UsageError


def show_secrets(within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        names = secrets_of(app).names(workspace_named(app.workspace, within))
    show_rows([{"name": name} for name in names], as_json, "There are no secrets.")


def run_set(name: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        secrets_of(app).put(workspace_named(app.workspace, within), name, read_value())
    say(f"Set {name}.")


def run_remove(name: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        if not secrets_of(app).delete(workspace_named(app.workspace, within), name):
            raise Unknown(f'There is no secret "{name}".')
    say(f"Removed {name}.")


def run_rotate(stack: str | None) -> None:
    with opened(stack=stack) as app:
        count = secrets_of(app).rotate(all_workspaces(app.workspace))
    say(f"Secrets encrypted under the new key: {count}.")


def read_value() -> str:
    if sys.stdin.isatty():
        return getpass("Value: ")
    try:
        return read_named("-", MAX_VALUE_BYTES).decode().rstrip("\r\n")
    except UnicodeDecodeError:
        raise UsageError("A secret must be UTF-8 text. Encode other data with base64 first.") from None
