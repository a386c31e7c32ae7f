"""Completion, set up as its help says and used in real shells."""

import os
import pty
import re
import select
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.install.places import away, run

pytestmark = pytest.mark.install

PATIENCE = 60


class Terminal:
    def __init__(self, shell, home):
        variables = away(home)["env"] | {"TERM": "dumb" if shell == "bash" else "xterm"}
        variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
        self._pid, self._screen = pty.fork()
        if self._pid == 0:
            try:
                os.chdir(home)
                os.execvpe(shell, [shell, "-i"], variables)
            finally:
                os._exit(127)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._screen)

    def shows(self, keys, wanted):
        """Types the keys, and fails unless the text then appears."""
        os.write(self._screen, keys.encode())
        shown = b""
        with suppress(OSError):  # how Linux reports that the shell has gone
            while wanted.encode() not in shown and select.select([self._screen], [], [], PATIENCE)[0]:
                shown += os.read(self._screen, 4096)
        assert wanted in shown.decode(errors="replace")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes_commands_flags_choices_and_files(shell, tmp_path):
    advice = run([sys.executable, "-m", "heeler", "completion", "--help"], tmp_path)
    name, line = re.search(rf"In ~/(\S*{shell}[^\s,:]*).*?: +(.*)", advice).groups()
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(("autoload -Uz compinit; compinit -u\n" if shell == "zsh" else "") + line)
    (tmp_path / ".zshenv").write_text("skip_global_compinit=1\n")  # Ubuntu's own can stop to ask a question
    (tmp_path / "body.md").touch()
    # With no manual pages to read, fish starts no background job that would outlive the test.
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)
    with Terminal(shell, tmp_path) as terminal:
        terminal.shows("printf '<%s>' ready\n", "<ready>")
        for typed, whole in [
            ("unw", "<unwatch>"),
            ("--version unw", "<--version><unwatch>"),
            ("runs insp", "<runs><inspect>"),
            ("watch --dry", "<watch><--dry-run>"),
            ("tree show --format mer", "<tree><show><--format><mermaid>"),
            ("checklist bo", "<checklist><body.md>"),
        ]:
            # Ctrl-A goes back to the start, so that the completed line is printed and not run.
            terminal.shows(f"heeler {typed}\t\x01printf '<%s>' \n", whole)
