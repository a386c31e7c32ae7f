"""The log: plain lines on stderr that hold no secret, and nothing that a terminal would obey."""

import json
import logging
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import TracebackType
from urllib.parse import quote

MASK = "[secret]"

_OUR_LOGGERS = ("heeler", "heeler_functions")
_TOKEN_SHAPED = re.compile(
    r"""(?:gh[pousr]|github_pat)_[A-Za-z0-9_]{16,}
      | eyJ(?:(?!eyJ)[\w-])*\.eyJ[\w-]{8,}\.[\w-]*  # a JSON web token; no start scans past the next
      | (?<=Bearer\ )[\w.~+/=-]{16,}
      | (?<=token\ )[0-9a-f]{40}               # GitHub's older tokens, which look like a commit
      | (?<=://)[^/\s]+(?=@)                   # a URL's user and password
    """,
    re.VERBOSE,
)
# Control characters, line separators, and the marks that turn the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_secrets: tuple[str, ...] = ()
_secrets_lock = threading.Lock()
_fields: ContextVar[Mapping[str, str] | None] = ContextVar("log fields", default=None)


def keep_secret(value: str) -> None:
    """From now on the value is masked, also as Python, JSON or a URL would quote it."""
    global _secrets
    if not (value := value.strip()):
        return
    raw = value.encode(errors="backslashreplace")
    forms = {value, repr(value)[1:-1], repr(raw)[2:-1], json.dumps(value)[1:-1], quote(raw, safe="")}
    with _secrets_lock:
        # Longest first, so that a secret that holds another is masked whole.
        _secrets = tuple(sorted({*_secrets, *forms}, key=len, reverse=True))


def masked(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, MASK)
    return _TOKEN_SHAPED.sub(MASK, text)


def printable(text: str) -> str:
    """One line, with every control character spelt out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@contextmanager
def logged_with(**fields: str) -> Iterator[None]:
    """A structured log adds these to each line that this thread writes meanwhile."""
    before = _fields.set({**log_fields(), **{name: value for name, value in fields.items() if value}})
    try:
        yield
    finally:
        _fields.reset(before)


def log_fields() -> Mapping[str, str]:
    return _fields.get() or {}


def start_logging(level: int | str = logging.INFO, *, handler: logging.Handler | None = None) -> None:
    """`level` is for Heeler's own messages. Libraries only warn: below that, they quote whole requests."""
    logging.basicConfig(level=logging.WARNING, handlers=[handler or _Stderr()], force=True)
    for name in _OUR_LOGGERS:
        logging.getLogger(name).setLevel(level.upper() if isinstance(level, str) else level)
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda hook: _log_uncaught(hook.exc_type, hook.exc_value, hook.exc_traceback)


def _log_uncaught(
    kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
) -> None:
    if not issubclass(kind, KeyboardInterrupt | SystemExit):
        logging.getLogger("heeler").critical("Unexpected %s", kind.__name__, exc_info=error)


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = self.formatTime(record, "%Y-%m-%d %H:%M:%S")
        lines = [f"{time} {record.levelname:<7} {printable(masked(message_of(record)))}"]
        if record.exc_info:
            # Indented, so that the text of an error cannot pass for a line of the log.
            traceback = masked(self.formatException(record.exc_info))
            lines += [f"    {printable(line)}" for line in traceback.split("\n")]
        return "\n".join(lines)


def message_of(record: logging.LogRecord) -> str:
    try:
        return record.getMessage()
    except Exception:  # logging's own report of this would print the arguments unmasked
        return f"{record.msg} (its arguments do not fit)"


class _Stderr(logging.Handler):
    """Looks stderr up for each line, because a live display replaces it for a while."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(_Lines())

    def emit(self, record: logging.LogRecord) -> None:
        line = self.format(record)
        with suppress(OSError, ValueError):  # a closed pipe is no reason to stop working
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()
