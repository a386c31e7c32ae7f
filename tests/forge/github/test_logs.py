import logging
from urllib.parse import urlsplit

import pytest

from heeler.forge.errors import BadToken, RateLimited
from heeler.forge.github.rest import logs
from heeler.forge.models import JobLog
from tests.forge.github.scripted import TOKEN, answer, hang_up, raw, trickle

LOG = "/repos/o/r/actions/jobs/5/logs"
LINE = b"x" * 99 + b"\n"


@pytest.fixture
def fetch(server, elsewhere, reader):
    def fetch(*steps):
        server.on(LOG, answer(status=302, location=f"{elsewhere.url}/blob?sig=hush"))
        elsewhere.on("/blob", *steps)
        return reader.job_log("o/r", 5)

    return fetch


def streamed(megabytes, headers=b""):
    def step(handler):
        handler.close_connection = True
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + headers + b"\r\nfirst\n")
        block = LINE * 10_000
        for _ in range(megabytes):
            handler.wfile.write(block)
        handler.wfile.write(b"last\n")

    return step


def test_a_log_is_fetched_with_no_credential_and_its_link_is_not_logged(
    fetch, elsewhere, cache, caplog, tmp_path, monkeypatch
):
    (tmp_path / "netrc").write_text("default login me password hush")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    caplog.set_level(logging.DEBUG)
    assert fetch(answer(b"\xef\xbb\xbfcaf\xc3\xa9 \xff\nend")) == JobLog(head="café \ufffd\nend")
    [seen] = elsewhere.seen
    assert "authorization" not in seen.headers
    assert TOKEN not in str(seen.headers)
    assert "hush" not in caplog.text
    assert cache.entries == {}


def test_a_log_that_fits_is_whole(fetch):
    assert fetch(answer(LINE * 5_000)) == JobLog(head=LINE.decode() * 5_000)


def test_a_100_mb_log_keeps_whole_lines_of_both_ends(fetch):
    log = fetch(streamed(100))
    assert log.complete
    assert log.head.startswith("first\n")
    assert log.tail.endswith("last\n")
    assert set(log.text.splitlines()) == {"first", "x" * 99, "last"}
    assert len(log.text) <= logs.HEAD + logs.TAIL
    assert len(log.text) + log.skipped == 100_000_011


def test_a_host_that_offers_ranges_but_refuses_one_is_read_through(fetch, elsewhere):
    log = fetch(streamed(5, b"Accept-Ranges: bytes\r\nContent-Length: 5000011\r\n"), answer(status=416))
    assert log.complete
    assert log.tail.endswith("last\n")
    assert len(elsewhere.seen) == 2


@pytest.mark.slow
def test_a_log_that_trickles_ends_at_the_deadline_with_its_whole_lines(fetch, monkeypatch):
    monkeypatch.setattr(logs, "TIMEOUT", 1)
    log = fetch(trickle(b"HTTP/1.1 200 OK\r\n\r\nfirst\n", b"x"))
    assert (log.text, log.complete) == ("first\n", False)


def test_a_log_that_is_cut_off_says_so(fetch):
    log = fetch(raw(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\nfirst\nghp_half"))
    assert (log.text, log.complete) == ("first\n", False)


@pytest.mark.parametrize("step", [hang_up, answer(status=404), answer(status=302, location="/other")])
def test_a_host_that_does_not_give_the_log_gives_none(fetch, elsewhere, step):
    assert fetch(step) is None
    assert len(elsewhere.seen) == 1


@pytest.mark.parametrize(
    "step", [hang_up, *(answer({"message": "No"}, status) for status in (302, 403, 404, 410, 500))]
)
def test_an_expired_or_withheld_log_is_none(server, reader, step):
    server.on(LOG, step)
    assert reader.job_log("o/r", 5) is None


@pytest.mark.parametrize(("status", "error"), [(401, BadToken), (429, RateLimited)])
def test_a_bad_token_or_a_rate_limit_is_not_taken_for_a_missing_log(server, reader, status, error):
    server.on(LOG, answer({"message": "No"}, status))
    with pytest.raises(error):
        reader.job_log("o/r", 5)


def test_a_distant_api_cannot_send_us_to_loopback(elsewhere):
    elsewhere.on("/blob", answer(b"text"))
    assert logs.download(f"{elsewhere.url}/blob", urlsplit("https://api.example.invalid")) is None
    assert elsewhere.seen == []


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://logs.example.invalid/a", True),
        ("http://logs.example.invalid/a", False),
        ("https://me@logs.example.invalid/a", False),
        ("file:///a", False),
        ("/a", False),
    ],
)
def test_a_distant_link_must_be_https(url, allowed):
    assert logs._may_fetch(urlsplit(url), urlsplit("https://api.example.invalid")) == allowed
