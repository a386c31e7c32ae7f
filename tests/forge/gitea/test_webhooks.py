import hmac
import json
from urllib.parse import urlencode

import pytest

from heeler.forge.delivery import Delivery
from heeler.forge.errors import BadPayload
from heeler.forge.gitea.webhooks import parse
from heeler.forge.names import place_of
from heeler.host.handlers import webhook
from heeler.host.local.triggers import http_event
from heeler.keepalive.loop.wakes import Wake
from heeler.keepalive.state.watches import Watch
from heeler.store.records import Save
from heeler.store.settings import adopt_settings
from tests.forge.gitea.served import HEAD, URL
from tests.support.world import SECRET, World

SITES = {"work": "https://work.example.invalid", "home": URL}
SHOP = "home:me/shop"
REPOSITORY = {"full_name": "me/shop", "html_url": f"{URL}/me/shop", "default_branch": "main"}
PULL = {"pull_request": {"number": 4, "title": "a + b = 100% & é"}}


def payload(**fields):
    return json.dumps({"repository": REPOSITORY, **fields}, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("event", "fields", "delivery"),
    [
        ("pull_request", {"action": "label_updated", **PULL}, Delivery(SHOP, (4,), whole_repo=True)),
        ("pull_request", {"action": "synchronized", **PULL}, Delivery(SHOP, (4,))),
        ("pull_request_rejected", PULL, Delivery(SHOP, (4,))),
        ("issue_comment", {"is_pull": True, "issue": {"number": 4}}, Delivery(SHOP, (4,))),
        (
            "issues",
            {"action": "label_updated", "issue": {"number": 4, "labels": [{}]}},
            Delivery(SHOP, whole_repo=True, issues=(4,)),
        ),
        ("issues", {"action": "opened", "issue": {"number": 4, "labels": []}}, Delivery(SHOP, issues=(4,))),
        ("issue_comment", {"is_pull": False, "issue": {"number": 4}}, Delivery(SHOP, issues=(4,))),
        ("status", {"sha": HEAD}, Delivery(SHOP, head_sha=HEAD)),
        (
            "action_run_failure",
            {"repository": None, "run": {"commit_sha": HEAD, "repository": REPOSITORY}},
            Delivery(SHOP, head_sha=HEAD),
        ),
        ("push", {"ref": "refs/heads/main"}, Delivery(SHOP, whole_repo=True)),
        ("push", {"ref": "refs/heads/fix"}, None),
        ("wiki", {}, None),
    ],
)
def test_what_each_event_wakes(event, fields, delivery):
    assert parse(event, payload(**fields), SITES) == delivery


def test_a_server_with_another_name_for_itself_is_known_only_if_it_is_the_only_one():
    inside = {"home": "http://gitea.invalid:3000"}

    assert parse("pull_request", payload(**PULL), inside).repo == SHOP
    for sites in ({}, inside | {"work": SITES["work"]}):
        with pytest.raises(BadPayload, match="url of the server"):
            parse("pull_request", payload(**PULL), sites)


@pytest.mark.parametrize("body", [b"\xff", b"[]", payload(), payload(pull_request={"number": True})])
def test_a_broken_payload_is_refused(body):
    with pytest.raises(BadPayload):
        parse("pull_request", body, SITES)


@pytest.mark.parametrize(("secret", "status", "woken"), [(SECRET, 202, [SHOP]), ("wrong", 401, [])])
@pytest.mark.parametrize("as_form", [False, True])
def test_a_signed_delivery_wakes_its_forges_repository_and_not_githubs(
    tmp_path, as_form, secret, status, woken
):
    data = payload(**PULL)
    signature = hmac.new(secret.encode(), data, "sha256").hexdigest()
    headers = {
        "Content-Type": "application/x-www-form-urlencoded" if as_form else "application/json",
        "X-Gitea-Event": "pull_request",
        "X-Gitea-Signature": signature,
        "X-GitHub-Event": "pull_request",
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    body = urlencode({"payload": data}).encode() if as_form else data
    with World(tmp_path) as world:
        workspace, repos = world.app.workspace, ["me/shop", SHOP]
        adopt_settings(workspace, {"forges": {"home": {"kind": "gitea", "url": URL, "token_env": "T"}}})
        workspace.commit([Save(Watch(repo=repo, place=place_of(repo))) for repo in repos])

        reply = webhook.handle(world.app, http_event("POST", "/webhook", headers.items(), body))

        assert reply["statusCode"] == status
        assert [repo for repo in repos if workspace.query(Wake, f"wakes#{repo}")] == woken
