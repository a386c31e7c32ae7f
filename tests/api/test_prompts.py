import httpx2
import pytest

from heeler.host.local.server import serving
from tests.api.streams import events_of
from tests.clients.llm.fake import Gate
from tests.prompts.studio import Run, Studio
from tests.support.served import Served

pytestmark = pytest.mark.slow

SOURCE = "---\nvariables: {topic: , tone: plain}\n---\nExplain {{ topic }}, {{ tone }}."
PRICE = '[models.prices]\n"openai:small" = { input = 1000, output = 2000 }\n'


@pytest.fixture
def studio(tmp_path):
    with Studio(tmp_path) as studio:
        yield studio


@pytest.fixture
def api(studio):
    return Served(studio.app)


@pytest.fixture
def instance(owner):
    """Its URL."""
    assert owner("PUT", "/v1/prompts/explain", {"source": SOURCE}).status == 200
    made = owner("POST", "/v1/instances", {"prompt": "explain", "variables": {"topic": "bees"}})
    assert made.status == 201, made.text
    return f"/v1/instances/{made.json['id']}"


def sources(reply):
    return {one["name"]: (one["value"], one["source"]) for one in reply["variables"]}


def test_each_change_is_a_version_and_a_faulty_one_is_refused(owner):
    texts = ["One", "One", "Two"]
    assert [owner("PUT", "/v1/prompts/né", {"source": t}).json["version"] for t in texts] == [1, 1, 2]
    assert "front matter has no end" in owner("PUT", "/v1/prompts/né", {"source": "---\nx"}).detail
    assert [one["source"] for one in owner.get("/v1/prompts/né/versions")["items"]] == ["Two", "One"]
    assert owner("DELETE", "/v1/prompts/né").status == 204
    assert (owner.get("/v1/prompts")["items"], owner("GET", "/v1/prompts/né").status) == ([], 404)
    assert owner.get("/v1/prompts/n%C3%A9%401")["source"] == "One"


def test_each_value_says_where_it_came_from(owner, instance):
    assert sources(owner.get("/v1/prompts/explain/variables"))["topic"] == (None, None)
    assert 'no value for "topic"' in owner("POST", "/v1/prompts/explain/render", {"variables": {}}).detail
    seen = []
    for scope in ({"level": "user"}, {"level": "organisation"}, {"level": "project", "name": "hive"}):
        assert owner("POST", "/v1/variables", {**scope, "set": {"tone": scope["level"]}}).status == 204
        seen.append(sources(owner.get("/v1/prompts/explain/variables?project=hive"))["tone"][1])
    assert seen == ["user", "organisation", "project"]
    assert len(owner.get("/v1/variables")["items"]) == 3
    rendered = owner("POST", "/v1/prompts/explain/render", {"variables": {"topic": "{{ tone }}"}}).json
    assert rendered["messages"] == [{"role": "user", "content": "Explain {{ tone }}, organisation."}]


def test_an_approver_sets_only_their_own_variables(api):
    scopes = [{"level": "user"}, {"level": "user", "name": "owner"}, {"level": "organisation"}]
    approver = api.client("approver")
    assert [approver("POST", "/v1/variables", {**s, "set": {"a": 1}}).status for s in scopes] == [
        204,
        403,
        403,
    ]


def test_an_instance_is_edited_exported_and_imported(owner, instance):
    lacking = owner("POST", f"{instance}/variables", {"set": {"tone": "dry"}, "unset": ["topic"]}).json
    assert (lacking["ready"], '"topic"' in lacking["not_ready"]) == (False, True)
    owner("PUT", f"{instance}/variables/topic", {"value": "ants"})
    owner("PUT", f"{instance}/model", {"model": "openai:large"})
    owner("POST", f"{instance}/messages", {"role": "assistant", "content": "They dig."})
    edited = owner("PUT", f"{instance}/draft", {"draft": "Why?"}).json
    assert (edited["ready"], edited["has_unsaved_changes"]) == (True, True)
    assert sources(edited)["topic"] == ("ants", "caller")
    copy = owner("POST", "/v1/instances/import", owner.get(f"{instance}/export")).json
    assert all(copy[key] == edited[key] for key in ("variables", "draft", "messages", "model"))
    assert owner("DELETE", f"{instance}/messages").json["messages"] == []
    assert (owner("DELETE", instance).status, owner("GET", instance).status) == (204, 404)
    assert [one["id"] for one in owner.get("/v1/instances?prompt=explain")["items"]] == [copy["id"]]


def test_a_client_that_reconnects_over_http_misses_and_repeats_nothing(studio, owner, instance):
    studio.model.says("Bees ", gate := Gate(), "make ", "honey.")
    with serving(studio.app, port=0) as url, httpx2.Client(base_url=url, trust_env=False) as http:
        http.headers["Authorization"] = f"Bearer {owner.token}"

        def over_http(method, url, headers=None):
            reply = http.request(method, url, headers=headers)
            reply.status = reply.status_code
            return reply

        run = Run(studio, http.post(f"{instance}/send").json()["run"])
        stream, join = f"/v1/runs/{run.id}/events", run.in_background()
        assert gate.reached.wait(30)
        early = events_of(over_http, stream)
        while early[-1][0] != "llm.stream.chunk":
            early += events_of(over_http, stream, early[-1][2])
        assert http.post(f"{instance}/send").status_code == 409
        gate.open()
        join()
        run.finish()
        whole = events_of(over_http, stream)
        assert whole[: len(early)] == early
        for count, (_, _, id) in enumerate(whole, 1):
            assert events_of(over_http, stream, id) == whole[count:]
    chunks = [data["text"] for name, data, _ in whole if name == "llm.stream.chunk"]
    assert (chunks[0], "".join(chunks), whole[-1][0]) == ("Bees ", "Bees make honey.", "end")
    assert owner.get(instance)["messages"] == [{"role": "assistant", "content": "Bees make honey."}]


def test_an_interrupted_send_gives_its_draft_back(studio, owner, instance):
    studio.model.says("Well ", gate := Gate())
    owner("PUT", f"{instance}/draft", {"draft": "Briefly"})
    sent = owner("POST", f"{instance}/send").json
    assert (sent["draft"], sent["messages"]) == ("", [{"role": "user", "content": "Briefly"}])
    run = Run(studio, sent["run"])
    join = run.in_background()
    assert gate.reached.wait(30)
    assert owner("POST", f"{instance}/interrupt", {"reason": "Enough"}).status == 204
    run.step()
    join()
    after = owner.get(instance)
    assert (after["status"], after["draft"], gate.hung_up.wait(30)) == ("interrupted", "Briefly", True)


def test_a_call_is_on_record_with_its_cost(studio, owner, instance):
    studio.configure(PRICE)
    studio.model.says("Ok", usage=(10, 5))
    sent = owner("POST", f"{instance}/send").json
    Run(studio, sent["run"]).finish()
    assert [one["status"] for one in owner.get(f"/v1/instances?run={sent['run']}")["items"]] == ["complete"]
    [listed] = owner.get("/v1/tracking/conversations")["items"]
    assert (listed["id"], listed["name"]) == (sent["conversation"], "bees, plain")
    record = owner.get(f"/v1/tracking/conversations/{listed['id']}")
    use = {"calls": 1, "input_tokens": 10, "output_tokens": 5, "estimated": False, "cost": 0.02}
    assert record["total"] == owner.get("/v1/tracking/statistics")["by_model"]["openai:small"] == use
    assert [(task["prompt_version"], task["answer"]) for task in record["tasks"]] == [(1, "Ok")]


def test_only_an_owner_reads_what_a_model_said_outside_an_instance(api, studio, owner, instance):
    studio.model.says("Private").says("Shared")
    private, sent = studio.call().finish().id, owner("POST", f"{instance}/send").json
    Run(studio, sent["run"]).finish()
    approver = api.client("approver")
    for run, record, status in ((private, private, 403), (sent["run"], sent["conversation"], 200)):
        for url in (f"/v1/runs/{run}/events", f"/v1/tracking/conversations/{record}"):
            assert (approver("GET", url).status, owner("GET", url).status) == (status, 200)


def test_with_no_model_a_send_says_how_to_set_one(studio, owner, instance):
    studio.configure(base="[models]\n")
    assert "under [models] in heeler.toml" in owner("POST", f"{instance}/send").detail


@pytest.mark.parametrize("kind", ["prompts", "members", "memory", "policy/rules", "notifications/channels"])
def test_a_slash_in_a_name_is_named_as_the_fault(owner, kind):
    refused = owner("PUT", f"/v1/{kind}/mine/yours", {})
    assert (refused.status, refused.detail) == (404, 'There is nothing here. A name cannot contain "/".')


def test_variables_that_no_front_matter_declares_are_listed(owner):
    source = "{% set n = 1 %}{{ topic }} {{ n }} {{ tone | default('plain') }} {{ current_date }}"
    owner("PUT", "/v1/prompts/bare", {"source": source})
    assert owner.get("/v1/prompts/bare")["variables"] == {"tone": None, "topic": None}
    made = owner("POST", "/v1/instances", {"prompt": "bare", "variables": {"topic": "bees"}}).json
    assert ([one["name"] for one in made["variables"] if one["source"] is None], made["ready"]) == (
        ["tone"],
        True,
    )


@pytest.mark.parametrize(
    "broken",
    [
        "{{ topic",
        "{% if x %}",
        "{{ x | nofilter }}",
        "{% include 'a' %}",
        "{% if x %}{{ x | nofilter }}{% endif %}",
        "{{ 1 if x is notest else 2 }}",
    ],
)
def test_a_broken_template_is_refused_with_its_line_and_not_saved(owner, broken):
    refused = owner("PUT", "/v1/prompts/bad", {"source": f"---\nsystem: Hi\n---\nFine\n{broken}"})
    assert (refused.status, "bad:5:" in refused.detail) == (422, True)
    assert owner("GET", "/v1/prompts/bad").status == 404
