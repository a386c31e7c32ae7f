import hmac
import json
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from heeler.forge.delivery import Delivery
from heeler.forge.errors import BadPayload
from heeler.forge.github.webhooks import MAX_PAYLOAD, parse, verify
from tests.forge.github.samples import REPO

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
HEAD = {"head_sha": "abc", "pull_requests": []}
PULL = {"pull_request": {"number": 7}}


def sign(secret, body):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def payload(**fields):
    return json.dumps({"repository": REPO, **fields})


def test_the_example_in_githubs_docs_verifies():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert verify("It's a Secret to Everybody", b"Hello, World!", signature)


@pytest.mark.parametrize(
    "signature",
    [None, "", "sha256=", "sha256=é", "\ud800", sign("other", b"{}"), sign("s", b"[]"), sign("s", b"{}")[7:]],
)
def test_any_other_signature_is_just_false(signature):
    assert verify("s", b"{}", signature) is False


def test_with_no_secret_nothing_verifies():
    assert not verify("", b"{}", sign("", b"{}"))


@pytest.mark.parametrize(
    ("event", "fields", "notice"),
    [
        ("pull_request", {"action": "synchronize", **PULL}, Delivery("o/r", pulls=(7,))),
        ("pull_request", {"action": "opened", **PULL}, Delivery("o/r", pulls=(7,), whole_repo=True)),
        ("pull_request", {"action": "reopened", **PULL}, Delivery("o/r", pulls=(7,), whole_repo=True)),
        ("pull_request", {"action": "labeled", **PULL}, Delivery("o/r", pulls=(7,), whole_repo=True)),
        ("issue_comment", {"issue": {"number": 7, "pull_request": {}}}, Delivery("o/r", pulls=(7,))),
        ("issue_comment", {"issue": {"number": 7}}, Delivery("o/r", issues=(7,))),
        ("check_run", {"action": "completed", "check_run": HEAD}, Delivery("o/r", head_sha="abc")),
        ("check_run", {"action": "rerequested", "check_run": HEAD}, Delivery("o/r", head_sha="abc")),
        ("check_run", {"action": "created", "check_run": HEAD}, None),
        ("check_suite", {"check_suite": HEAD}, Delivery("o/r", head_sha="abc")),
        ("workflow_run", {"workflow_run": HEAD}, Delivery("o/r", head_sha="abc")),
        ("status", {"sha": "abc"}, Delivery("o/r", head_sha="abc")),
        ("label", {}, Delivery("o/r", whole_repo=True)),
        ("label", {"repository": None}, None),
        ("push", {"ref": "refs/heads/main"}, Delivery("o/r", whole_repo=True)),
        ("push", {"ref": "refs/heads/topic"}, None),
        ("push", {"ref": "refs/tags/main"}, None),
        ("ping", {}, None),
        ("novel", PULL, None),
    ],
)
def test_an_event_says_what_to_look_at(event, fields, notice):
    assert parse(event, payload(**fields).encode(), JSON) == notice


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (urlencode({"payload": payload(sha="a+b&c")}).encode(), f"{FORM.title()}; charset=utf-8"),
        (payload(sha="a+b&c").encode("utf-8-sig"), JSON),
        (payload(sha="a+b&c").encode("utf-16"), ""),
    ],
)
def test_every_encoding_reads_alike(body, content_type):
    assert parse("status", body, content_type) == Delivery("o/r", head_sha="a+b&c")


@pytest.mark.parametrize("content_type", [JSON, FORM])
@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff\xfa\xfb", b"payload=7", pytest.param(b"[" * 100_000, id="deep")]
)
def test_a_body_that_is_no_json_object_is_bad(body, content_type):
    with pytest.raises(BadPayload, match="not a JSON object"):
        parse("status", body, content_type)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({}, "pull_request.number"),
        ({"pull_request": {"number": "7"}}, "pull_request.number"),
        ({"pull_request": {"number": True}}, "pull_request.number"),
        ({**PULL, "repository": "o/r"}, "repository.full_name"),
        ({**PULL, "repository": {"full_name": "o/r#1"}}, "repository.full_name"),
    ],
)
def test_a_bad_field_is_named(fields, field):
    with pytest.raises(BadPayload, match=field):
        parse("pull_request", payload(**fields).encode(), JSON)


def test_a_payload_may_be_as_large_as_the_limit_and_no_larger():
    body = payload().encode().ljust(MAX_PAYLOAD)
    assert parse("label", body, JSON) is not None
    with pytest.raises(BadPayload, match="25 MB"):
        parse("label", body + b" ", JSON)


def test_the_light_modules_load_no_http_library():
    light = "credentials, models, names, webhooks"
    code = f"import sys; from heeler.forge.github import {light}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"httpx2", "requests"} & set(loaded.split())
