"""Every example that is not simply run by its language, and why. One that is not listed here fails."""

from tests.docs import samples

SAMPLES = {
    ("README.md", "$ heeler check"): samples.caught_cheat,
    ("docs/api.md", "retry:"): samples.event_stream,
    ("docs/getting-started.md", "## Tasks"): samples.first_pull_request,
    ("docs/keepalive.md", '{"repo"'): samples.sweep_line,
    ("docs/keepalive.md", "<!-- keepalive-config"): samples.body_settings,
    ("docs/keepalive.md", "<!-- keepalive-round"): samples.instruction_markers,
    ("docs/prompts.md", "---"): samples.prompt_file,
    ("docs/assistant.md", "---"): samples.skill_file,
    ("docs/step-functions.md", "Ask:"): samples.ask_state,
    ("docs/tracking.md", "DIR/"): samples.exported_files,
}
"""By page and opening words."""

PROSE = {
    ("docs/architecture.md", "webhook, command"): "a diagram",
    ("docs/deploying.md", "fields timestamp"): "a query for CloudWatch",
}

ONLY_PARSED = {
    r"--stack ": "needs AWS; make test-stack runs such commands on an emulator",
    r"^make ": "installs tools, or runs these tests",
    r"python3 -m venv |/bin/pip install |/bin/activate": "installs Heeler, as make test-install does",
    r"^heeler watch OWNER/REPO --config heeler.toml": "runs a real agent; make test-real does",
    r"^heeler check *(#|$)": "needs a git checkout; tests/keepalive/verdict/test_check_command.py runs it",
    r"^heeler github-app create": "needs a sign-in at GitHub; the page's scene goes through the fake's",
}
"""Lines of shell, by pattern."""
