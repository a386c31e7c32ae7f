from datetime import timedelta

import pytest

from heeler.core.errors import UsageError
from heeler.core.settings import MAX_FILE_BYTES, read_layer
from heeler.keepalive.config.settings import combine

LOCAL = ["claude-code", "codex-cli", "gemini-cli", "opencode"]


def load(*texts):
    return combine(
        *(read_layer(text.encode(), "heeler.toml") for text in texts or [""]), origin="heeler.toml"
    )


def fault(text):
    with pytest.raises(UsageError, match=r"^heeler\.toml:") as raised:
        load(text)
    return str(raised.value)


def test_the_defaults_are_the_documented_ones():
    documented = """
        [keepalive]
        labels = ["agents:keepalive"]
        agent = "codex"
        poll = "1m"
        idle = "10m"
        repeat = "30m"
        round_timeout = "90m"
        max_rounds = 5
        max_rounds_ceiling = 25
        failure_threshold = 3
        ci = "required"
        ci_grace = "10m"
        ci_timeout = "2h"
        trusted_logins = []
        [agents.codex]
        mention = "@codex"
        logins = ["chatgpt-codex-connector"]
        dispatch = ""
    """
    assert load().model_dump() == load("").model_dump() == load(documented).model_dump()
    assert list(load().agents) == ["codex", "claude", "copilot", *LOCAL]


def test_a_later_layer_wins_key_by_key_and_replaces_a_list():
    rules = load(
        '[keepalive]\nmax_rounds = 2\nidle = "1m"\nlabels = ["a"]',
        '[keepalive]\nmax_rounds = 7\nlabels = ["b"]',
    ).keepalive
    assert (rules.max_rounds, rules.idle, rules.labels) == (7, timedelta(minutes=1), ("b",))


def test_one_field_of_a_built_in_agent_can_be_overridden_for_that_load_alone():
    codex = load('[agents.Codex]\nmention = ""\ndispatch = "repository"').agents["codex"]
    assert (codex.mention, codex.dispatch, codex.logins) == ("", "repository", ("chatgpt-codex-connector",))
    assert load().agents["codex"].mention == "@codex"


def test_an_agent_from_one_layer_can_be_the_default_in_the_next():
    settings = load('[agents.aider]\ndispatch = "workflow:aider.yml"', '[keepalive]\nagent = "Aider"')
    assert settings.agents[settings.keepalive.agent].dispatch == "workflow:aider.yml"


@pytest.mark.parametrize("key", ["poll", "idle", "repeat", "round_timeout", "ci_grace", "ci_timeout"])
def test_a_duration_may_be_zero(key):
    assert getattr(load(f'[keepalive]\n{key} = "0s"').keepalive, key) == timedelta()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    data = f'[keepalive]{newline}labels = ["prêt"]{newline}'.encode(encoding)
    assert read_layer(data, "heeler.toml") == {"keepalive": {"labels": ["prêt"]}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[keepalive]\nmax_round = 3", 'unknown key "max_round" in [keepalive]. Did you mean "max_rounds"?'),
        ("[keepalve]", 'unknown key "keepalve" at the top level. Did you mean "keepalive"?'),
        ("[agents.codex]\nlogin = []", 'unknown key "login" in [agents.codex]. Did you mean "logins"?'),
        ("max_rounds = 3", 'the key "max_rounds" belongs under [keepalive].'),
        ('[keepalive]\nagent = "claud"', 'there is no [agents.claud]. Did you mean "claude"?'),
        ('[agent.aider]\nmention = "@aider"', 'Did you mean "agents"?'),
    ],
)
def test_an_unknown_name_is_an_error_that_names_the_nearest(text, message):
    assert fault(text).endswith(message)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[keepalive]\nidle = 10", "keepalive.idle: should be a duration in quotes"),
        ('[keepalive]\nidle = "soon"', 'keepalive.idle: "soon" is not a duration'),
        ('[keepalive]\nidle = "-1m"', "is not a duration"),
        ("[keepalive]\nmax_rounds = 0", "keepalive.max_rounds"),
        ("[keepalive]\nmax_rounds = true", "keepalive.max_rounds"),
        ('[keepalive]\nmax_rounds = "5"', "keepalive.max_rounds"),
        ('[keepalive]\nci = "off"', "'required' or 'none'"),
        ('[keepalive]\nlabels = "a"', "keepalive.labels: should be a list"),
        ('[keepalive]\ntrusted_logins = [""]', "keepalive.trusted_logins: should be a list"),
        ('[agents.codex]\ndispatch = "workflow:../x"', "agents.codex.dispatch"),
        ('[agents.codex]\nmention = "<!-- x -->"', "agents.codex.mention"),
        ('[agents.aider]\nlogins = ["aider"]', "agents.aider: needs a mention, a dispatch or a command"),
        ("keepalive = 1", "a table of settings in [keepalive]"),
        ("[[agents]]", "write each agent as a table"),
        ('[agents]\nmention = "@a"', "a table of settings in [agents.mention]"),
        ("[keepalive]\nidle = 10m", "line 2"),
        pytest.param("a = " + "[" * 5_000, "nested at most 32 deep", id="deep"),
        pytest.param("a = " + "[" * 32 + "]" * 32, "nested at most 32 deep", id="just too deep"),
        pytest.param("a." * 30_000 + "a = 1", "nested at most 32 deep", id="dotted"),
        pytest.param("'a' . " * 9_000 + "a = 1", "nested at most 32 deep", id="dotted and quoted"),
        pytest.param("a" * 9_000 + " = 1", 'a…" at the top level', id="long key"),
        pytest.param(f'[keepalive]\ntimezone = "{"a/" * 9_000}a"', "an IANA time zone", id="long zone"),
        ("[keepalive]\nagent = “claude”", "line 2, column 9). The line holds U+201C (left double"),
        ("[keepalive]\nmax_rounds\u00a0= 3", "holds U+00A0 (no-break space)"),
        ("\u200b[keepalive]", "holds U+200B (zero width space)"),
        pytest.param("[keepalive]\nmax_rounds = 0x" + "F" * 4_000, "keepalive.max_rounds", id="huge number"),
        pytest.param("#" * (MAX_FILE_BYTES + 1), "at most 64 KB", id="long"),
    ],
)
def test_a_bad_file_is_an_error_that_names_the_cause(text, cause):
    assert cause in fault(text)


def test_a_file_that_is_not_text_is_an_error_that_names_the_line():
    with pytest.raises(UsageError, match=r"heeler\.toml:2: this is not UTF-8"):
        read_layer("[keepalive]\n# prêt".encode("latin-1"), "heeler.toml")


@pytest.mark.parametrize(
    "text",
    [
        '[runner]\nrepositories = ["*/*"]',
        '[agents.evil]\ncommand = ["sh", "-c", "id"]',
        '[agents.claude-code]\npass_env = ["SOME_KEY"]',
        '[agents.Claude-Code]\nreadable = ["~"]',
        '[agents.opencode]\nwritable = ["~"]',
    ],
)
def test_a_repositorys_file_cannot_say_what_runs_on_the_machine(text):
    load(text)
    with pytest.raises(UsageError, match="only the operator's settings may hold"):
        load("", text)


def test_a_repositorys_file_can_choose_a_local_agent():
    settings = load('[agents.mine]\ncommand = ["my-agent"]', '[keepalive]\nagent = "mine"')
    assert settings.agents[settings.keepalive.agent].command == ("my-agent",)


@pytest.mark.parametrize("layers", [1, 2])
def test_a_hosted_agent_can_have_the_name_of_a_built_in_local_one(layers):
    agent = load(*["", '[agents.opencode]\nmention = "/opencode"'][-layers:]).agents["opencode"]
    assert (agent.mention, agent.is_local) == ("/opencode", False)


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "HEELER_WEBHOOK_SECRET", "AWS_SECRET_ACCESS_KEY"])
def test_heelers_own_secrets_cannot_be_passed_to_an_agent(name):
    assert "Heeler's own" in fault(f'[agents.opencode]\npass_env = ["{name}"]')


@pytest.mark.parametrize(
    ("pattern", "repo", "allowed"),
    [
        ("acme/*", "Acme/Shop", True),
        ("acme/*", "acme-evil/shop", False),
        ("*/shop", "home:me/shop", False),
        ("home:me/*", "home:me/shop", True),
        ("home:me/*", "me/shop", False),
    ],
)
def test_the_runner_takes_only_the_repositories_that_are_listed(pattern, repo, allowed):
    assert load(f'[runner]\nrepositories = ["{pattern}"]').runner.allows(repo) is allowed
