"""`heeler notify`."""

import sys
from collections.abc import Sequence
from datetime import timedelta
from getpass import getpass

from heeler.access.workspaces import workspace_named
from heeler.app.features.notify import Notify
from heeler.cli.files import read_named
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.core.durations import format_duration, parse_duration
from heeler.core.errors import UsageError
from heeler.core.text import decode
from heeler.core.validation import validate
from heeler.notify.channels import channel_named, channels_of, preferences_of, set_escalation, set_quiet_hours
from heeler.notify.quiet import QuietHours
from heeler.notify.records import Channel, Escalation

_OFF = "off"


def show_channels(within: str, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        workspace = workspace_named(app.workspace, within)
        channels, preferences = channels_of(workspace), preferences_of(workspace)
    if as_json:
        listed = [channel.model_dump(mode="json") for channel in channels]
        return say_json({"channels": listed, **preferences.model_dump(mode="json")})
    if channels:
        show_table(("NAME", "SERVICE", "MEMBER", "HEARS", "QUIET", "LAST ERROR"), map(_row, channels))
    else:
        say("There are no channels. Add one with: heeler notify add NAME")
    return say(f"Quiet hours: {_hours(preferences.quiet) or _OFF}", _escalation(preferences.escalation))


def run_add(name: str, member: str | None, standby: bool, within: str, stack: str | None) -> None:
    # Never an argument, where the shell's history and the list of processes would keep it.
    url = getpass("URL: ") if sys.stdin.isatty() else decode(read_named("-", 8192), "standard input")
    with opened(stack=stack) as app:
        workspace, channels = (
            workspace_named(app.workspace, within),
            app.engine.feature(Notify).courier.channels,
        )
        channel = channels.add(workspace, name, url.strip(), member=member, standby=standby)
    say(f"Added the {channel.service} channel {name}. To try it: heeler notify test {name}")


def run_remove(name: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        workspace = workspace_named(app.workspace, within)
        app.engine.feature(Notify).courier.channels.remove(workspace, channel_named(workspace, name).name)
    say(f"Removed the channel {name}.")


def run_test(name: str, within: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        app.engine.feature(Notify).courier.test(workspace_named(app.workspace, within), name)
    say(f"Sent a test notice to {name}.")


def run_quiet(hours: str, zone: str | None, channel: str | None, within: str, stack: str | None) -> None:
    start, _, end = hours.partition("-")
    if hours != _OFF and not (end and zone):
        raise UsageError(
            "Give the hours and a time zone, as in: heeler notify quiet 22:00-07:00 Europe/Berlin"
        )
    given = {"start": start.zfill(5), "end": end.zfill(5), "zone": zone}
    quiet = None if hours == _OFF else validate(QuietHours, given, "Quiet hours")
    with opened(stack=stack) as app:
        set_quiet_hours(workspace_named(app.workspace, within), quiet, channel)
    whose = f" of {channel}" if channel else ""
    say(f"Quiet hours{whose}: " + (_hours(quiet) or ("those of the workspace" if channel else _OFF)))


def run_escalate(after: str, to: Sequence[str], within: str, stack: str | None) -> None:
    escalation = None
    if after != _OFF:
        try:
            seconds = parse_duration(after).total_seconds()
        except ValueError as error:
            raise UsageError(f"{error}.") from None
        escalation = validate(Escalation, {"after": seconds, "to": to}, "Escalation, in seconds")
    with opened(stack=stack) as app:
        set_escalation(workspace_named(app.workspace, within), escalation)
    say(_escalation(escalation))


def _row(channel: Channel) -> tuple[str, ...]:
    hears = "escalations" if channel.standby else "everything"
    notes = (channel.member, hears, _hours(channel.quiet), channel.last_error)
    return channel.name, channel.service, *(note or "-" for note in notes)


def _hours(quiet: QuietHours | None) -> str:
    return f"{quiet.start}-{quiet.end} {quiet.zone}" if quiet else ""


def _escalation(escalation: Escalation | None) -> str:
    if escalation is None:
        return f"Escalation: {_OFF}"
    after = format_duration(timedelta(seconds=escalation.after))
    return f"Escalation: after {after}, to {', '.join([*escalation.to, 'any standby channel'])}"
