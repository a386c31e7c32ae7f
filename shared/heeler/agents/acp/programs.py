"""The local agents that Heeler knows: how to start each one, and what it needs."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from heeler.agents.acp.sign_ins import SignInFormat


@dataclass(frozen=True)
class Program:
    """A local agent. One that the operator defines needs only a name, a command and `pass_env`."""

    name: str
    command: tuple[str, ...]
    pass_env: tuple[str, ...] = ()
    set_env: Mapping[str, str] = field(default_factory=dict)
    sandbox_env: Mapping[str, str] = field(default_factory=dict)
    """Variables that are set only inside Heeler's sandbox."""
    asking_env: Mapping[str, str] = field(default_factory=dict)
    """Variables that make it ask before it changes something."""
    derive_env: Callable[[Mapping[str, str]], Mapping[str, str]] = lambda passed: {}
    install: str = ""
    sign_in: SignInFormat | None = None
    sign_in_settings: Mapping[str, str] = field(default_factory=dict)
    """Files, by their path under the home, without which the program would not use its sign-in."""

    def passed(self, environ: Mapping[str, str]) -> dict[str, str]:
        return {name: environ[name] for name in self.pass_env if environ.get(name)}

    def environment(
        self, environ: Mapping[str, str], *, sandboxed: bool, asks: bool = False
    ) -> dict[str, str]:
        """Return the program's own variables. The caller adds the general ones, such as PATH and HOME."""
        passed = self.passed(environ)
        return {
            **self.set_env,
            **(self.sandbox_env if sandboxed else {}),
            **(self.asking_env if asks else {}),
            **self.derive_env(passed),
            **passed,
        }


def _codex_env(passed: Mapping[str, str]) -> dict[str, str]:
    """Codex takes neither a key nor an endpoint from the usual variables, so they become its settings."""
    config: dict[str, Any] = {"check_for_update_on_startup": False, "analytics": {"enabled": False}}
    derived = {}
    key = next((name for name in ("CODEX_API_KEY", "OPENAI_API_KEY") if name in passed), None)
    if model := passed.get("CODEX_MODEL"):
        config["model"] = model
    if url := passed.get("OPENAI_BASE_URL"):
        provider = {"name": "gateway", "base_url": url, "wire_api": "responses"}
        config["model_providers"] = {"gateway": provider | ({"env_key": key} if key else {})}
        config["model_provider"] = derived["MODEL_PROVIDER"] = "gateway"
    elif key:
        derived["DEFAULT_AUTH_REQUEST"] = json.dumps({"methodId": "api-key"})
    return {**derived, "CODEX_CONFIG": json.dumps(config)}


_CLAUDE_CODE = Program(
    name="claude-code",
    command=("claude-agent-acp",),
    pass_env=(
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_MODEL",
        "CLAUDE_CODE_MAX_RETRIES",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ),
    set_env={
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # Otherwise it saves the end of a turn after it has answered, and its adapter may exit before that.
        "CLAUDE_CODE_EAGER_FLUSH": "1",
        "DISABLE_AUTOUPDATER": "1",
    },
    install="npm install -g @agentclientprotocol/claude-agent-acp",
    sign_in=SignInFormat(
        folder=".claude",
        folder_variable="CLAUDE_CONFIG_DIR",
        file=".credentials.json",
        access="accessToken",
        refresh="refreshToken",
        expiry="expiresAt",
        section="claudeAiOauth",
        only_section=True,  # the file also holds the user's tokens for MCP servers
    ),
)
_CODEX = Program(
    name="codex-cli",
    command=("codex-acp",),
    pass_env=("CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_MODEL"),
    set_env={"NO_BROWSER": "1"},
    # Codex's own sandbox would keep it from committing and from using the network.
    sandbox_env={"INITIAL_AGENT_MODE": "agent-full-access"},
    asking_env={"INITIAL_AGENT_MODE": "read-only"},
    derive_env=_codex_env,
    install="npm install -g @agentclientprotocol/codex-acp",
    sign_in=SignInFormat(
        folder=".codex",
        folder_variable="CODEX_HOME",
        file="auth.json",
        access="access_token",
        refresh="refresh_token",
        expiry=None,
        section="tokens",
    ),
)
_GEMINI = Program(
    name="gemini-cli",
    command=("gemini", "--acp"),
    pass_env=("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT"),
    set_env={"NO_BROWSER": "true", "GEMINI_TELEMETRY_ENABLED": "false"},
    install="npm install -g @google/gemini-cli",
    sign_in=SignInFormat(
        folder=".gemini",
        folder_variable=None,
        file="oauth_creds.json",
        access="access_token",
        refresh="refresh_token",
        expiry="expiry_date",
    ),
    sign_in_settings={".gemini/settings.json": '{"security": {"auth": {"selectedType": "oauth-personal"}}}'},
)
_OPENCODE = Program(
    name="opencode",
    command=("opencode", "acp"),
    pass_env=(
        "OPENCODE_CONFIG_CONTENT",
        "OPENCODE_API_KEY",
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "OPENROUTER_API_KEY",
        "GOOGLE_GENERATIVE_AI_API_KEY",
    ),
    # Its default plugins stay on, because they are what uses a subscription's sign-in.
    set_env={
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_SHARE": "1",
    },
    asking_env={"OPENCODE_PERMISSION": json.dumps(dict.fromkeys(("edit", "bash", "webfetch"), "ask"))},
    install="npm install -g opencode-ai",
    sign_in=SignInFormat(
        folder=".local/share",
        folder_variable="XDG_DATA_HOME",
        file="opencode/auth.json",
        access="access",
        refresh="refresh",
        expiry="expires",
        section="*",
    ),
)

BUILT_IN = {program.name: program for program in (_CLAUDE_CODE, _CODEX, _GEMINI, _OPENCODE)}
