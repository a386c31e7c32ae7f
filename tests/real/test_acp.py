"""Turns of the real agents, in the real sandbox. Only the model is scripted."""

import base64
import json
import subprocess
import time

import pytest

from heeler.agents.acp.home import PrivateHome
from heeler.agents.acp.models import FailureKind
from heeler.agents.acp.programs import BUILT_IN
from heeler.agents.acp.turn import Turn, run_turn
from heeler.agents.runner.endings import Ending
from heeler.agents.runner.ports import METADATA_PORT
from heeler.agents.runner.sandbox import Sandbox
from tests.real import agents
from tests.real.model import Gate, Refusal, Reply, ScriptedModel

pytestmark = pytest.mark.real


@pytest.fixture(params=agents.NAMES)
def name(request):
    return request.param


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def checkout(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "checkout"], check=True)
    return tmp_path / "checkout"


@pytest.fixture
def run(name, model, checkout, tmp_path):
    def run(prompt, variables=None, overrides=None, asks=False, stops_at_the_answer=False, **options):
        program = BUILT_IN[name]
        environ = {"HOME": str(tmp_path / "user"), **(variables or agents.environment(name, model.url))}
        env = {
            "PATH": environ["PATH"],
            **program.environment(environ, sandboxed=True, asks=asks),
            **(overrides or {}),
        }
        with (
            PrivateHome(program, tmp_path / "homes" / name, environ) as home,
            Sandbox("required", closed_ports=[METADATA_PORT]).start(
                program.command, cwd=checkout, home=home.path, env=env, readable=[agents.MODULES]
            ) as process,
        ):
            if stops_at_the_answer:
                options["on_answer"] = lambda _: process.stop()
            return run_turn(process, Turn(prompt, checkout, timeout=180, **options))

    return run


def test_a_turn_edits_and_commits_and_the_next_one_loads_its_session(name, run, model, checkout):
    commit = "git add . && git -c user.name=Agent -c user.email=agent@example.org commit -qm Greet"
    model.script = lambda prompt: Reply(["echo hello > greeting.txt", commit], "I wrote it.")
    events = []
    first = run("Write the greeting.", on_event=events.append)

    assert (first.failure, first.stop_reason, first.last_message) == (None, "end_turn", "I wrote it.")
    assert subprocess.check_output(["git", "show", "HEAD:greeting.txt"], cwd=checkout) == b"hello\n"
    tools = [event.text for event in events if event.kind == "tool"]
    assert len(tools) == 2
    assert "greeting.txt" in tools[0]
    assert agents.KEY in str(model.requests[-1].headers)

    model.script = lambda prompt: Reply(say="Nothing is left.")
    events.clear()
    second = run("Is anything left?", session_id=first.session_id, on_event=events.append)

    assert (second.resumed, second.session_id) == (True, first.session_id)
    assert second.last_message == "Nothing is left."
    used = [Ending.of(result, ()) for result in (first, second)]
    assert [one.tokens for one in used] == ([None, None] if name == "opencode" else [330, 110])
    if name == "claude-code":
        assert used[1].cost_after(used[0].dollars)[0] == pytest.approx(used[0].dollars / 3)
    assert not [event for event in events if event.kind == "tool" or "I wrote it." in event.text]
    assert "Is anything left?" in model.prompts[-1]
    assert any("I wrote it." in str(request.body) for request in model.requests)


@pytest.mark.parametrize("name", ["claude-code"])
def test_claude_code_has_saved_its_session_by_the_time_it_answers(run, model):
    model.script = lambda prompt: Reply(["true"], "I wrote it.")
    first = run("Write the greeting.", stops_at_the_answer=True)

    model.script = lambda prompt: Reply(say="Nothing is left.")
    assert run("Is anything left?", session_id=first.session_id).resumed
    assert any("I wrote it." in str(request.body) for request in model.requests)


def test_a_turn_whose_session_is_lost_starts_anew_and_can_be_cancelled(run, model, checkout):
    gate = Gate()
    model.script = lambda prompt: Reply(["touch before", gate, "touch after"])
    result = run("Work.", cancel=gate.reached, session_id="0198c0de-0000-7000-8000-000000000000")

    assert (result.failure, result.stop_reason, result.resumed) == (None, "cancelled", False)
    assert (checkout / "before").exists()
    assert not (checkout / "after").exists()


@pytest.mark.parametrize(
    ("refusal", "kind"),
    [
        (Refusal(401, "invalid x-api-key", "authentication_error"), FailureKind.SIGN_IN),
        (Refusal(429, "You exceeded your current quota", "insufficient_quota"), FailureKind.QUOTA),
        (Refusal(400, "Your credit balance is too low", "invalid_request_error"), FailureKind.QUOTA),
        (Refusal(400, "That is malformed", "invalid_request_error"), FailureKind.ERROR),
    ],
    ids=["401", "429", "credit", "other"],
)
def test_a_refusal_is_told_apart(run, model, refusal, kind):
    model.script = lambda prompt: refusal
    result = run("Work.")

    assert result.failure, result
    assert result.failure.kind is kind


@pytest.mark.parametrize("name", ["claude-code", "codex-cli"])  # opencode would try a free model online
def test_an_agent_with_no_key_needs_a_sign_in(run):
    result = run("Work.", {"PATH": agents.search_path()})

    assert result.failure.kind is FailureKind.SIGN_IN


def sign_in(path, document):
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(document))
    return path


def jwt(expires):
    claims = {"sub": "me", "exp": expires, "https://api.openai.com/auth": {"chatgpt_account_id": "mine"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.dummy"


@pytest.mark.parametrize("name", ["claude-code"])
def test_claude_code_uses_the_users_sign_in(run, model, tmp_path):
    tokens = {"accessToken": "dummy-access-token", "refreshToken": "dummy-refresh-token"}
    entry = {**tokens, "expiresAt": int(time.time() + 86_400) * 1000, "scopes": ["user:inference"]}
    sign_in(tmp_path / "user/.claude/.credentials.json", {"claudeAiOauth": entry})
    result = run("Work.", {"PATH": agents.search_path(), "ANTHROPIC_BASE_URL": model.url})

    assert (result.failure, result.last_message) == (None, "Done.")
    assert "Bearer dummy-access-token" in model.requests[-1].headers.values()


@pytest.mark.parametrize("name", ["codex-cli"])
def test_a_sign_in_that_codex_refreshes_reaches_the_user(run, model, tmp_path):
    old, new = jwt(1_000), jwt(int(time.time()) + 86_400)
    tokens = {"id_token": old, "access_token": old, "refresh_token": "dummy-refresh-token-1"}
    document = {"tokens": {**tokens, "account_id": "mine"}, "last_refresh": "2020-01-01T00:00:00Z"}
    file = sign_in(tmp_path / "user/.codex/auth.json", document)
    fresh = {"id_token": new, "access_token": new, "refresh_token": "dummy-refresh-token-2"}
    model.json_answers["/oauth/token"] = fresh
    provider = {"name": "mine", "base_url": f"{model.url}/v1", "requires_openai_auth": True}
    config = {"model": "scripted", "model_providers": {"mine": provider}, "chatgpt_base_url": model.url}
    overrides = {
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{model.url}/oauth/token",
        "CODEX_CONFIG": json.dumps(config),
        "MODEL_PROVIDER": "mine",
    }
    result = run("Work.", {"PATH": agents.search_path()}, overrides)

    assert json.loads(file.read_text())["tokens"] == {**fresh, "account_id": "mine"}
    assert (result.failure, result.last_message) == (None, "Done.")


@pytest.mark.parametrize("name", ["codex-cli"])
def test_codex_signs_in_with_a_key_alone(run, model):
    provider = {"name": "mine", "base_url": f"{model.url}/v1", "requires_openai_auth": True}
    config = {"model": "scripted", "model_providers": {"mine": provider}}
    overrides = {"CODEX_CONFIG": json.dumps(config), "MODEL_PROVIDER": "mine"}
    result = run("Work.", {"PATH": agents.search_path(), "OPENAI_API_KEY": agents.KEY}, overrides)

    assert (result.failure, result.last_message) == (None, "Done.")
    assert f"Bearer {agents.KEY}" in model.requests[-1].headers.values()


def test_an_agent_that_is_to_ask_changes_nothing_without_permission(run, model, checkout):
    model.escalates = True
    model.script = lambda prompt: Reply(["touch allowed", "touch refused"])
    asked = []

    def permit(request):
        asked.append(request)
        return "touch allowed" in request.details

    run("Make two files.", asks=True, permit=permit)

    assert (len(asked), [path.name for path in checkout.glob("[a-z]*")]) == (2, ["allowed"])
