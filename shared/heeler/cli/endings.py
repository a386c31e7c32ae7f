"""Ends the process plainly when a signal or the disk cuts a command short. It loads before all else."""

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_ADVICE = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some space",
    errno.EFBIG: "Raise the limit on a file's size",
    errno.EROFS: "Choose a disk that can be written to",
    errno.EACCES: "Check the permissions",
    errno.EIO: "Check the disk",
}
_KEPT = "No saved work is lost."


class _Terminated(BaseException):
    """Unwinds as Ctrl-C does, so that drafts are removed. A chat, which outlives Ctrl-C, lets it pass."""


@contextmanager
def plain_endings() -> Iterator[None]:
    signal.signal(signal.SIGTERM, _terminate)
    try:
        try:
            yield
        except SystemExit as end:
            if _is_from_ctrl_c(end):
                raise KeyboardInterrupt from None
            if sys.stdout:
                sys.stdout.flush()  # here, where a full disk can still be reported
            raise
    except KeyboardInterrupt:
        _end(f"Interrupted. {_KEPT}", 128 + signal.SIGINT)
    except _Terminated:
        _end(f"Terminated. {_KEPT}", 128 + signal.SIGTERM)
    except BrokenPipeError:
        _end("", 1)
    except OSError as error:
        if error.errno not in _ADVICE:
            raise
        place = error.filename or "The output is not complete"
        _end(f"{place}: {error.strerror}. {_ADVICE[error.errno]}, and try again.", 1)
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)  # or one that comes while Python ends prints a traceback


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def _is_from_ctrl_c(error: BaseException | None) -> bool:
    """Typer turns it into a silent exit."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _end(message: str, status: int) -> NoReturn:
    if message:
        with suppress(OSError):
            sys.stderr.write(f"heeler: {message}\n")
    try:
        sys.stdout.flush()
    except OSError:  # Python would try once more as it ends, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
