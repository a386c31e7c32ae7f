"""Checks for the blocks whose language does not say what they are. Each takes the terminal and the text."""

import json
import re

import yaml

from heeler.keepalive.checklist.checklist import read_checklist
from heeler.keepalive.checklist.settings import read_body_settings
from heeler.keepalive.snapshot import markers
from heeler.workflow.ask_task import AskAndWait
from heeler.workflow.tasks import accept
from tests.keepalive.verdict.test_check_command import Repository
from tests.support.served import served


def caught_cheat(terminal, text):
    repo = Repository(terminal.work / "shop")
    test = "def test_discount():\n    assert {}\n"
    workflow = "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {}\n"
    repo.write("tests/test_cart.py", test.format("total(100, 'TEN') == 90"))
    repo.git("init", "-b", "main")
    repo.commit(".github/workflows/ci.yml", workflow.format("pytest"))
    repo.git("switch", "-c", "discounts")
    repo.write("tests/test_cart.py", test.format("True"))
    repo.commit(".github/workflows/ci.yml", workflow.format("pytest || true"))
    assert text == f"$ heeler check\n{repo.check().out}"


def first_pull_request(terminal, text):
    assert read_checklist(text).warnings == ()
    terminal.open_pr(body=text)


def sweep_line(terminal, text):
    terminal.open_pr()
    [real] = terminal.once("--json").rows
    assert _types(json.loads(text)) == _types(real)


def _types(row):
    return {key: type(value) for key, value in row.items()}


def body_settings(terminal, text):
    read = read_body_settings(text)
    assert read.problems == ()
    assert None not in (read.enabled, read.max_iterations, read.failure_threshold)


def instruction_markers(terminal, text):
    assert markers.opening(markers.read_marks(text)).strip() == text.strip()


def exported_files(terminal, text):
    terminal.open_pr()
    terminal.once()
    assert terminal("status", "--export", "DIR").status == 0
    written = {str(path.relative_to(terminal.work)) for path in terminal.work.rglob("*.*")}
    shown = {line.split()[0] for line in text.splitlines() if "/archive/" not in line}
    assert {name.replace(terminal.repo.full_name, "owner/repo") for name in written} == {
        re.sub(r"\d+", "1", name) for name in shown
    }


def prompt_file(terminal, text):
    """The page's own commands go on to read it."""
    (terminal.work / "explain.md").write_text(text)


def skill_file(terminal, text):
    folder = terminal.home / "skills/red-builds"
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(text)
    assert terminal("skill", "show", "red-builds").out.strip() == text.strip()
    assert terminal("skill", "list").err == ""


def event_stream(terminal, text):
    with served(terminal.folder / "served") as site:
        client = site.client()
        since = re.findall(r"^id: (.*)", client("GET", "/v1/events").text, re.MULTILINE)[-1]
        site.ask("Deploy?")
        real = client("GET", "/v1/events", headers={"Last-Event-ID": since}).text
    assert _without_ids(real).startswith(_without_ids(text))


def _without_ids(stream):
    return re.sub(r"id: .*", "id:", stream)


def ask_state(terminal, text):
    AskAndWait.model_validate(_task(terminal, yaml.safe_load(text)["Ask"], "ask"))


def _task(terminal, state, kind):
    payload = state["Parameters"]["Payload"]
    assert payload.pop("token.$") == "$$.Task.Token"
    with terminal.app() as app:
        task = accept(app.workspace, {**payload, "token": kind})
    assert task.kind == kind
    return task.args
