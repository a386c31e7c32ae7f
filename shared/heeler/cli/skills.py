"""`heeler skill`, and the versions and rollback of `heeler prompt`."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from heeler.access.workspaces import workspace_named
from heeler.app.features.skills import Skills
from heeler.assistant.skills.changes import Changing, Edit, diff
from heeler.assistant.skills.files import FILE, read_skill
from heeler.assistant.skills.folder import source_in
from heeler.cli.approvals import report
from heeler.cli.opening import opened
from heeler.cli.output import complain, say, say_json
from heeler.cli.tables import show_table
from heeler.conveyor.records import OPERATOR
from heeler.core.clock import as_datetime
from heeler.store.workspace import Workspace


def show_skills(within: str, as_json: bool, stack: str | None) -> None:
    with _opened(within, stack) as (feature, workspace):
        found = [
            (one.latest, one.skill) for one in feature.skills.shelf.current(workspace).values() if one.skill
        ]
        for _, skill in found:
            _warn(feature, skill.name, skill.tools)
    if as_json:
        for version, skill in found:
            say_json({**skill.model_dump(mode="json", exclude={"instructions"}), "version": version})
    else:
        rows = [(skill.name, str(version or "shipped"), skill.description) for version, skill in found]
        show_table(("NAME", "VERSION", "DESCRIPTION"), rows)


def show_skill(name: str, within: str, stack: str | None) -> None:
    with _opened(within, stack) as (feature, workspace):
        shelf = feature.skills.shelf
        say(*shelf.latest(workspace, shelf.get(workspace, name).name).source.rstrip("\n").split("\n"))


def run_push(paths: Sequence[Path], within: str, stack: str | None) -> None:
    sources = {file: source_in(file) for file in (path / FILE if path.is_dir() else path for path in paths)}
    skills = [(read_skill(source, str(file)), source) for file, source in sources.items()]
    with _opened(within, stack) as (feature, workspace):
        for skill, source in skills:
            _warn(feature, skill.name, skill.tools)
            if feature.skills.shelf.latest(workspace, skill.name).source == source:
                say(f"The skill {skill.name} is unchanged.")
            else:
                _act(feature, workspace, feature.skills, feature.skills.edit(workspace, skill.name, source))


def run_remove(name: str, within: str, stack: str | None) -> None:
    with _opened(within, stack) as (feature, workspace):
        kind = feature.skills
        _act(feature, workspace, kind, kind.edit(workspace, kind.shelf.get(workspace, name).name, ""))


def show_versions(noun: str, name: str, within: str, stack: str | None) -> None:
    with _opened(within, stack) as (feature, workspace):
        history = _kind(feature, noun).shelf.history(workspace, name)
    for at, one in enumerate(history):
        when = "" if one.at is None else f"{as_datetime(one.at):%Y-%m-%d %H:%M} UTC"
        say(", ".join(filter(None, [f"Version {one.number}", when, one.by and f"by {one.by}"])))
        if at:
            say(*(f"  {line}" for line in diff(history[at - 1].source, one.source).split("\n")))


def run_rollback(noun: str, name: str, to: int | None, within: str, stack: str | None) -> None:
    with _opened(within, stack) as (feature, workspace):
        kind = _kind(feature, noun)
        _act(feature, workspace, kind, kind.rollback(workspace, name, to))


@contextmanager
def _opened(within: str, stack: str | None) -> Iterator[tuple[Skills, Workspace]]:
    with opened(stack=stack) as app:
        feature, workspace = app.engine.feature(Skills), workspace_named(app.workspace, within)
        if stack is None:
            feature.folder.take_up(workspace)
        yield feature, workspace


def _kind(feature: Skills, noun: str) -> Changing:
    return feature.skills if noun == feature.skills.shelf.noun else feature.prompts


def _act(feature: Skills, workspace: Workspace, kind: Changing, edit: Edit) -> None:
    approvals = feature.app.engine.conveyor.approvals
    report(approvals.act(workspace, secrets.token_hex(16), kind.name, edit.model_dump(), OPERATOR))


def _warn(feature: Skills, name: str, tools: Sequence[str]) -> None:
    for tool in feature.unknown_tools(tools):
        complain(f'The skill {name} lists "{tool}", but there is no such tool.')
