"""The commands that serve the app, and that say who may use it."""

from typing import Annotated

import typer

from heeler.cli.options import Config, Stack

app = typer.Typer()
devices = typer.Typer(help="List the paired devices, or revoke one.")
members = typer.Typer(help="List a workspace's members, or change them.")
workspaces = typer.Typer(help="List the workspaces, or add one.")
secrets = typer.Typer(help="List a workspace's secrets by name, or change them.")
app.add_typer(devices, name="devices")
app.add_typer(members, name="members")
app.add_typer(workspaces, name="workspaces")
app.add_typer(secrets, name="secrets")

Name = Annotated[str, typer.Argument(metavar="NAME")]
RoleName = Annotated[str, typer.Argument(metavar="owner|approver|viewer")]
Within = Annotated[str, typer.Option("--workspace", metavar="NAME", help="The workspace to work in.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object to a line.")]
PublicUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Where a phone reaches Heeler. Default: HEELER_PUBLIC_URL.")
]


@app.command()
def serve(
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help="Default: 8787.")] = None,
    public_url: PublicUrl = None,
    config: Config = None,
) -> None:
    """Serve the app and the API, and do all stored work."""
    from heeler.cli.serve import run_serve

    run_serve(host, port, public_url, config)


@app.command()
def pair(
    member: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whom the device acts as. Default: the owner.")
    ] = None,
    workspace: Within = "default",
    public_url: PublicUrl = None,
    as_json: AsJson = False,
    stack: Stack = None,
) -> None:
    """Show a QR code and a code that pair one device."""
    from heeler.cli.pair import run_pair

    run_pair(member, workspace, public_url, as_json, stack)


@devices.callback(invoke_without_command=True)
def list_devices(
    context: typer.Context, workspace: Within = "default", as_json: AsJson = False, stack: Stack = None
) -> None:
    if _is_alone(context):
        from heeler.cli.access import show_devices

        show_devices(workspace, as_json, stack)


@devices.command()
def revoke(
    id: Annotated[str, typer.Argument(metavar="ID")], workspace: Within = "default", stack: Stack = None
) -> None:
    """End a device's token, at once."""
    from heeler.cli.access import run_revoke

    run_revoke(id, workspace, stack)


@members.callback(invoke_without_command=True)
def list_members(
    context: typer.Context, workspace: Within = "default", as_json: AsJson = False, stack: Stack = None
) -> None:
    if _is_alone(context):
        from heeler.cli.access import show_members

        show_members(workspace, as_json, stack)


@members.command("add")
def add_member(name: Name, role: RoleName, workspace: Within = "default", stack: Stack = None) -> None:
    """Add a member."""
    from heeler.cli.access import run_add_member

    run_add_member(name, role, workspace, stack)


@members.command("role")
def set_role(name: Name, role: RoleName, workspace: Within = "default", stack: Stack = None) -> None:
    """Change a member's role."""
    from heeler.cli.access import run_set_role

    run_set_role(name, role, workspace, stack)


@members.command("remove")
def remove_member(name: Name, workspace: Within = "default", stack: Stack = None) -> None:
    """Remove a member, and revoke their devices."""
    from heeler.cli.access import run_remove_member

    run_remove_member(name, workspace, stack)


@workspaces.callback(invoke_without_command=True)
def list_workspaces(context: typer.Context, as_json: AsJson = False, stack: Stack = None) -> None:
    if _is_alone(context):
        from heeler.cli.access import show_workspaces

        show_workspaces(as_json, stack)


@workspaces.command("add")
def add_workspace(name: Name, stack: Stack = None) -> None:
    """Add a workspace."""
    from heeler.cli.access import run_add_workspace

    run_add_workspace(name, stack)


@secrets.callback(invoke_without_command=True)
def list_secrets(
    context: typer.Context, workspace: Within = "default", as_json: AsJson = False, stack: Stack = None
) -> None:
    if _is_alone(context):
        from heeler.cli.secrets import show_secrets

        show_secrets(workspace, as_json, stack)


@secrets.command("set")
def set_secret(name: Name, workspace: Within = "default", stack: Stack = None) -> None:
    """Set a secret. Its value is asked for, or read from standard input."""
    from heeler.cli.secrets import run_set

    run_set(name, workspace, stack)


@secrets.command("remove")
def remove_secret(name: Name, workspace: Within = "default", stack: Stack = None) -> None:
    """Remove a secret."""
    from heeler.cli.secrets import run_remove

    run_remove(name, workspace, stack)


@secrets.command()
def rotate(stack: Stack = None) -> None:
    """Encrypt every workspace's secrets again, under a new key."""
    from heeler.cli.secrets import run_rotate

    run_rotate(stack)


def _is_alone(context: typer.Context) -> bool:
    """A flag before a subcommand would be passed over, and the change made in the wrong place."""
    command = context.invoked_subcommand
    if command and any(context.params[flag.name or ""] != flag.default for flag in context.command.params):
        context.fail(f'Put the options after "{command}".')
    return command is None
