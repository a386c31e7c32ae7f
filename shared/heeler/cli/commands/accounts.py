"""The commands for the assistant's tools, and the Google accounts that they use."""

from typing import Annotated

import typer

from heeler.cli.commands.access import AsJson, Within, _is_alone
from heeler.cli.options import Config, Stack

app = typer.Typer()
accounts = typer.Typer(help="List the Google accounts, or connect one.")
tools = typer.Typer(help="List the tools, or ask MCP servers for theirs.")
app.add_typer(accounts, name="accounts")
app.add_typer(tools, name="tools")

Identity = Annotated[str, typer.Argument(metavar="user|bot")]


@accounts.callback(invoke_without_command=True)
def list_accounts(
    context: typer.Context, workspace: Within = "default", as_json: AsJson = False, stack: Stack = None
) -> None:
    if _is_alone(context):
        from heeler.cli.accounts import show_accounts

        show_accounts(workspace, as_json, stack)


@accounts.command()
def connect(identity: Identity, workspace: Within = "default", stack: Stack = None) -> None:
    """Print the link that signs in to Google."""
    from heeler.cli.accounts import run_connect

    run_connect(identity, workspace, stack)


@accounts.command()
def disconnect(identity: Identity, workspace: Within = "default", stack: Stack = None) -> None:
    """Revoke an account's access, and forget its token."""
    from heeler.cli.accounts import run_disconnect

    run_disconnect(identity, workspace, stack)


@tools.callback(invoke_without_command=True)
def list_tools(
    context: typer.Context, workspace: Within = "default", as_json: AsJson = False, stack: Stack = None
) -> None:
    if _is_alone(context):
        from heeler.cli.accounts import show_tools

        show_tools(workspace, as_json, stack)


@tools.command()
def refresh(
    server: Annotated[str | None, typer.Argument(metavar="[SERVER]", help="Default: every one.")] = None,
    config: Config = None,
    stack: Stack = None,
) -> None:
    """Take up the settings for MCP servers, and ask each for its tools."""
    from heeler.cli.accounts import run_refresh

    run_refresh(server, config, stack)
