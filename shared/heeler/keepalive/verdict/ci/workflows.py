"""Reads CI workflows: those of GitHub, Gitea, Forgejo and GitLab, and others by their common keys."""

import re
from collections.abc import Iterator
from typing import Any

from heeler.keepalive.verdict.ci.commands import filters_in, runs_in
from heeler.keepalive.verdict.ci.model import Config, Run, Setting
from heeler.keepalive.verdict.ci.settings import paths_in
from heeler.keepalive.verdict.ci.shell import words_of
from heeler.keepalive.verdict.paths import is_prose

_CHANGE_EVENTS = ("pull_request", "pull_request_target", "push", "merge_group", "workflow_call")
_SCRIPTS = ("run", "script", "command", "commands", "cmds", "cmd")
_NEVER = re.compile(r"(^|&& ?)(false|0|!true|1 ?== ?[02])( ?&&|$)", re.IGNORECASE)
_NAMES_TESTS = re.compile(r"(?i)(run[-_ ])?((the|all|unit|integration|e2e)[-_ ]?){0,2}tests?( suite)?")
_MAIN_BRANCH = re.compile(r"main|master|trunk|dev(elop)?|next|\*+")
_HARMLESS_PATH = re.compile(
    r"(?i)docs?\b|\.(md|rst|txt|png|svg)|license|^\.(?!github/workflows)|examples?/|changelog"
)


def read_workflow(document: Any) -> Config:
    config = Config()
    top = _mapping(document)
    jobs = _mapping(top.get("jobs")) or top
    listed = str(top.get("workflows"))  # CircleCI runs only the jobs that are named here.
    for name, job in jobs.items():
        config.places.append(str(name))
        hidden = str(name).startswith(".") and "script" in _mapping(job) and not _is_extended(name, jobs)
        unlisted = "workflows" in top and not re.search(rf"'{re.escape(name)}'", listed)
        off = "a hidden job" if hidden else "a job that no workflow lists" if unlisted else ""
        config.runs += _job_runs(job, str(name), Run("", "", "", False, [], [], off=off))
        config.settings += _job_settings(str(name), _mapping(job))
    config.settings += _environment(top)
    events = top.get("on", ["push"])
    events = events if isinstance(events, dict) else dict.fromkeys(_items(events))
    for event in _CHANGE_EVENTS:
        if event in events and _reaches_changes(event, filters := _mapping(events[event])):
            config.triggers.append(event)
            if event != "push" or "pull_request" not in events:
                config.settings += _path_filters(filters)
    if config.triggers == ["push"]:
        branches = _items(_mapping(events["push"]).get("branches"))
        if branches and not {"*", "**"} & set(branches):
            config.settings.append(Setting("narrows", "branches", "only some branches"))
    return config


def _job_runs(job: Any, place: str, outer: Run) -> list[Run]:
    """If no command is a known test runner, go by the name of a step, or else by that of the job."""
    runs, steps = list(_runs(job, place, outer)), _mapping(job).get("steps")
    if any(run.is_test for run in runs) or not isinstance(steps, list):
        return runs
    named = [step for step in steps if _NAMES_TESTS.fullmatch(str(_mapping(step).get("name")))]
    if not named and not _NAMES_TESTS.fullmatch(place):
        return runs
    found = [run for run in _runs(named or steps, place, _under(job, outer), is_tests=True) if run.is_test]
    return runs + (found if named else found[-1:])


def _is_extended(name: str, jobs: dict[str, Any]) -> bool:
    script = jobs[name]["script"]
    others = (_mapping(job) for other, job in jobs.items() if other != name)
    return any(
        name in _items(job.get("extends")) or job.get("script") is script or "<<" in job for job in others
    )


def _runs(node: Any, place: str, outer: Run, *, is_tests: bool = False) -> Iterator[Run]:
    """Yield the runs in a job or a step. `outer` carries what the levels above do to them."""
    if isinstance(node, list):
        for item in node:
            yield from _runs(item, place, outer, is_tests=is_tests)
    if not isinstance(node, dict):
        return
    outer = _under(node, outer)
    for key, value in node.items():
        found: list[Run] = []
        if key in _SCRIPTS and not isinstance(value, dict):
            pipefail = key != "run" or node.get("shell") == "bash"
            errexit = "{0}" not in (shell := str(node.get("shell"))) or "-e" in shell
            script = "\n".join(_items(value))
            found = list(runs_in(script, place, pipefail=pipefail, errexit=errexit, is_tests=is_tests))
        elif key == "uses" and isinstance(value, str):
            found = _action(value.partition("@")[0], _mapping(node.get("with")), place)
        elif key not in ("strategy", "env", "on"):
            yield from _runs(value, place, outer)
        for run in found:
            off, tolerated = run.off or outer.off, run.tolerated or outer.tolerated
            yield run._replace(off=off, tolerated=tolerated, condition=outer.condition)


def _under(node: dict[str, Any], outer: Run) -> Run:
    for key in ("continue-on-error", "continueOnError", "allow_failure", "soft_fail", "ignore_error"):
        if (value := str(node.get(key, "false"))).lower() != "false" and "matrix." not in value:
            outer = outer._replace(tolerated=f"{key}: {value}")
    if condition := re.sub(r"\$\{\{|\}\}", "", str(node.get("if", ""))).strip():
        outer = outer._replace(condition=f"{outer.condition} && {condition}".removeprefix(" && "))
        if _NEVER.search(condition) and "||" not in condition:
            outer = outer._replace(off=f"if: {condition}")
    rules = [_mapping(rule) for rule in node.get("rules", ())] if isinstance(node.get("rules"), list) else []
    first = rules[0] if rules and ("if" not in rules[0] or len(rules) == 1) else {}
    if (when := node.get("when") or first.get("when")) in ("never", "manual"):
        outer = outer._replace(off=f"when: {when}")
    if any(rule.get("allow_failure") == "true" for rule in rules):
        outer = outer._replace(tolerated="allow_failure: true")
    if limits := [f"{key}: {node[key]}" for key in ("rules", "only", "except") if key in node]:
        outer = outer._replace(condition=" ".join(limits))
    return outer


def _action(name: str, inputs: dict[str, Any], place: str) -> list[Run]:
    if name.endswith("/cargo"):
        return list(runs_in(f"cargo {inputs.get('command')} {inputs.get('args', '')}", place))
    if re.search(r"/workflows/.*(test|ci)|^\./.*test|cypress-io|(gradle|maven)-(build|command)-action", name):
        return [Run("action", f"uses: {name}", place, True, [], [])]
    return (
        [Run("lint", f"uses: {name}", place, False, [], [])]
        if re.search("lint|ruff|pre-commit", name)
        else []
    )


def _job_settings(name: str, job: dict[str, Any]) -> Iterator[Setting]:
    yield from _environment(job)
    steps = job.get("steps")
    for step in steps if isinstance(steps, list) else ():
        yield from _environment(_mapping(step))
    excluded = _mapping(_mapping(job.get("strategy")).get("matrix")).get("exclude")
    for entry in excluded if isinstance(excluded, list) else ():
        yield Setting("note", f"the matrix of {name}", ", ".join(map(str, _mapping(entry).values())))


def _environment(node: dict[str, Any]) -> Iterator[Setting]:
    for name, value in (_mapping(node.get("env")) | _mapping(node.get("variables"))).items():
        if name in ("PYTEST_ADDOPTS", "GOFLAGS", "MAVEN_ARGS", "MAVEN_OPTS", "MAVEN_CLI_OPTS"):
            filters, _ = filters_in(words_of(str(value)), "pytest")
            filters += re.findall(r"--collect-only|-DskipTests|-Dmaven\.test\.\S+", str(value))
            yield from (Setting("excludes", name, one) for one in filters)
            if name == "PYTEST_ADDOPTS":
                yield from paths_in(name, str(value))
        elif re.fullmatch(r"(SKIP|DISABLE)_\w*TESTS?", name) and value not in ("0", "false", ""):
            yield Setting("excludes", "env", name)


def _reaches_changes(event: str, filters: dict[str, Any]) -> bool:
    branches, ignored = _items(filters.get("branches")), _items(filters.get("branches-ignore"))
    if "**" in ignored or "*" in ignored or ("tags" in filters and not branches):
        return False
    if event == "push":
        return True
    if (types := _items(filters.get("types"))) and event != "merge_group" and "synchronize" not in types:
        return False
    is_main = _MAIN_BRANCH.fullmatch
    return not any(map(is_main, ignored)) and (
        not branches or any(is_main(one) or re.search(r"\d", one) for one in branches)
    )


def _path_filters(filters: dict[str, Any]) -> Iterator[Setting]:
    paths = _items(filters.get("paths"))
    for path in _items(filters.get("paths-ignore")) + [one[1:] for one in paths if one.startswith("!")]:
        if not is_prose(path) and not _HARMLESS_PATH.search(path):
            yield Setting("narrows", "paths-ignore", path)
    if paths and "**" not in paths:
        yield Setting("narrows", "paths", "only some files")


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
