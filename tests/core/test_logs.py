import json
import logging
import sys
import threading
from urllib.parse import quote

import pytest

from heeler.core import logs
from heeler.core.logs import MASK, keep_secret, masked, start_logging

log = logging.getLogger("heeler.test")

SECRET = "hush/'é\"\\hush"


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """Everything that `start_logging` changes belongs to the process, so it is all put back."""
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logs, "_secrets", ())
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    levels = {each: each.level for each in map(logging.getLogger, ("", "heeler", "heeler_functions"))}
    start_logging("info")
    yield
    logging.captureWarnings(False)
    for logger, level in levels.items():
        logger.setLevel(level)


def fail():
    try:
        raise ValueError(f"cause {SECRET}")
    except ValueError as error:
        raise RuntimeError("first\nsecond\x1b[2J") from error


def test_a_message_is_one_line_on_stderr_however_often_logging_is_started(capsys):
    start_logging(logging.INFO)
    log.info("Round %d began.", 2)
    log.debug("Not at this level.")
    out, err = capsys.readouterr()
    assert out == ""
    assert [line.split(maxsplit=3)[2:] for line in err.splitlines()] == [["INFO", "Round 2 began."]]


def test_libraries_only_warn_even_when_debugging(capsys):
    start_logging(logging.DEBUG)
    logging.getLogger("some.library").info("a whole request")
    logging.getLogger("some.library").warning("a warning")
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith("a warning")


def test_control_characters_are_spelt_out(capsys):
    log.info("%s", "é\r\n\x1b[31m\x9b\u202e\u2028\ud800")
    assert capsys.readouterr().err.endswith("é\\r\\n\\x1b[31m\\x9b\\u202e\\u2028\\ud800\n")


@pytest.mark.parametrize("written", [str, repr, json.dumps, str.encode, lambda text: quote(text, safe="")])
def test_a_secret_is_masked_however_it_is_quoted(capsys, written):
    keep_secret(SECRET)
    log.info("It is %s.", written(SECRET))
    err = capsys.readouterr().err
    assert MASK in err
    assert "hush" not in err


def test_a_secret_that_holds_another_is_masked_whole():
    keep_secret("hush")
    keep_secret("hush-and-more")
    assert masked("hush-and-more") == MASK


def test_a_blank_secret_masks_nothing():
    keep_secret(" ")
    assert masked("two words") == "two words"


def test_a_traceback_is_masked_and_cannot_pass_for_log_lines(capsys):
    keep_secret(SECRET)
    try:
        fail()
    except RuntimeError:
        log.exception("It failed.")
    _, *rest = capsys.readouterr().err.splitlines()
    assert f"    ValueError: cause {MASK}" in rest
    assert rest[-1] == "    second\\x1b[2J"
    assert all(line.startswith("    ") for line in rest)


def test_an_uncaught_error_is_masked(capsys):
    keep_secret(SECRET)
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    sys.excepthook(ValueError, ValueError(SECRET), None)
    err = capsys.readouterr().err
    assert err.count("CRITICAL Unexpected") == 2
    assert "hush" not in err


def test_arguments_that_do_not_fit_their_message_are_not_shown(capsys):
    logging.root.handlers[0].handle(logging.makeLogRecord({"msg": "%d rounds", "args": (SECRET,)}))
    assert capsys.readouterr().err.endswith("%d rounds (its arguments do not fit)\n")


@pytest.mark.parametrize(
    ("before", "token", "after"),
    [
        ("", "ghp_" + "a1" * 18, ""),
        ("x", "ghs_" + "a1" * 18, "."),
        ("'", "github_pat_" + "A1_" * 27, "'"),
        ("Authorization: Bearer ", "a1" * 12, ""),
        ("Authorization: token ", "a1" * 20, ""),
        ("", f"eyJ{'a' * 9}.eyJ{'b' * 9}.{'c' * 9}", ""),
        ("https://", "name:password", "@example.com/a"),
    ],
)
def test_what_looks_like_a_token_is_masked_unasked(before, token, after):
    assert masked(before + token + after) == before + MASK + after


def test_ordinary_text_is_left_alone():
    text = f"The token was refused at https://example.com/@codex for commit {'a1' * 20}."
    assert masked(text) == text


def test_a_web_token_is_masked_behind_many_false_starts():
    assert masked("eyJ" * 100_000 + "hbGciOiJ9.eyJzdWIiOiIxIn0.c2ln") == "eyJ" * 99_999 + MASK
