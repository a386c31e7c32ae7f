"""`heeler accounts` and `heeler tools`."""

from dataclasses import asdict
from pathlib import Path

from heeler.api.routes.accounts import account_view
from heeler.app.features.mcp import Mcp
from heeler.app.secrets import secrets_of
from heeler.cli.opening import opened, operator_settings
from heeler.cli.output import say
from heeler.cli.tables import show_list
from heeler.core.errors import HeelerError, UsageError
from heeler.core.text import counted
from heeler.store.settings import adopt_sections
from heeler.tools.google.accounts import Accounts, account_of, redirect_uri
from heeler.tools.google.records import Identity


def show_accounts(within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack, within) as app:
        accounts = [account_view(account_of(app.workspace, identity)) for identity in Identity]
        setup = Accounts(secrets_of(app)).missing_setup(app.workspace)
    show_list(accounts, {"Identity": "identity", "Status": "status", "Mailbox": "mailbox"}, as_json)
    if setup and not as_json:
        say(setup)


def run_connect(name: str, within: str, stack: str | None) -> None:
    identity = _identity(name)
    with opened(stack, within) as app:
        workspace = app.workspace
        url = Accounts(secrets_of(app)).begin(workspace, identity)
        say(f"Open this within ten minutes, and sign in to the {identity}'s account:")
        say(url)
        say(f"Heeler must be serving, and the OAuth client must list {redirect_uri(workspace)}")


def run_disconnect(name: str, within: str, stack: str | None) -> None:
    identity = _identity(name)
    with opened(stack, within) as app:
        is_revoked = Accounts(secrets_of(app)).disconnect(app.workspace, identity)
    say(f"The {identity}'s account is disconnected.")
    if not is_revoked:
        raise HeelerError(
            "Google could not be told. Remove the access at https://myaccount.google.com/connections"
        )


def show_tools(within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack, within) as app:
        workspace = app.workspace
        tools = app.engine.toolbox.described(workspace)
        servers = app.engine.feature(Mcp).servers.within(workspace)
    show_list(
        [asdict(tool) for tool in tools],
        {"Name": "name", "Approval": "approval", "Available": lambda tool: not tool["unavailable"]},
        as_json,
    )
    if as_json:
        return
    for reason in dict.fromkeys(tool.unavailable for tool in tools if tool.unavailable):
        say(f"{', '.join(tool.name for tool in tools if tool.unavailable == reason)}: {reason}")
    for server in servers:
        if server.problem:
            say(f"{server.name}: {server.problem}")


def run_refresh(name: str | None, config: Path | None, stack: str | None) -> None:
    layer = operator_settings(config)
    with opened(stack) as app:
        adopt_sections(app.workspace, layer, ["mcp"])
        servers = app.engine.feature(Mcp).servers
        refreshed = [servers.refresh(server) for server in ([servers.named(name)] if name else servers.all())]
    if not refreshed:
        raise UsageError("There are no MCP servers. Add one to heeler.toml, as [mcp.servers.NAME].")
    for server in refreshed:
        say(f"{server.name}: {counted(len(server.offers), 'tool')}")
    if problems := [server.problem for server in refreshed if server.problem]:
        raise HeelerError(" ".join(problems))


def _identity(name: str) -> Identity:
    if name not in list(Identity):
        raise UsageError(f'An identity is "user" or "bot", and not "{name}".')
    return Identity(name)
