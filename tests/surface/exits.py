"""Exit statuses, from a command that ends in each way."""

import io
import signal
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from typer.main import get_command

from heeler.cli.endings import plain_endings
from tests.cli.shell import Shell

_NODES = {
    "succeeds": 'BT.condition("yes", { expression = "true" })',
    "fails": 'BT.condition("no", { expression = "false" })',
    "still waits": 'BT.wait("hear", { signal = "say" })',
}


def facts():
    with TemporaryDirectory() as folder, Shell(Path(folder)) as shell:
        shell.enter_context(patch("typer.main.get_command", cache(get_command)))
        file = shell.folder / "tree.lua"
        for ending, node in _NODES.items():
            file.write_text(f'return BT.tree("one", {{ {node} }})')
            yield f"a run that {ending}: exits with {shell('tree', 'run', str(file)).status}"
        file.write_text("return (")
        for case, args in {
            "a check that finds a fault": ("tree", "check", str(file)),
            "a failure": ("doctor", "no-such/repository"),
            "bad input": ("why", "not a pull request"),
            "an unknown flag": ("status", "--no-such-flag"),
        }.items():
            yield f"{case}: exits with {shell(*args).status}"
        shell.configure("[keepalive")
        yield f"bad settings: exits with {shell.once().status}"
    for number in (signal.SIGINT, signal.SIGTERM):
        yield f"{number.name}: exits with {_status_after(number)}"


def _status_after(number):
    """Calls the handler that the signal would reach, and leaves this process's own in place."""
    handlers = {signal.SIGINT: signal.default_int_handler}
    try:
        with patch("signal.signal", handlers.__setitem__), redirect_stderr(io.StringIO()), plain_endings():
            handlers[number](number, None)
    except SystemExit as end:
        return end.code
