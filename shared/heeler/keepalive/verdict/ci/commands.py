"""Finds the commands in a shell script that run tests, and whether their failure still counts."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice

from heeler.keepalive.verdict.ci.make import read_make
from heeler.keepalive.verdict.ci.model import Run
from heeler.keepalive.verdict.ci.shell import Command, commands_in, groups_in, words_of

_TEST_TASK = r"(?:[\w:-]*[:-])?(?:tests?|unit|e2e|coverage)(?:[:_-]\S*)?"
_TESTS = re.compile(
    r"(?:^|[\s/])(?:(?P<runner>pytest|py\.test|unittest|nose2|tox|nox|jest|vitest|mocha|ava|tap|borp|jasmine|karma"
    r"|gotestsum|ginkgo|ctest|rspec|phpunit|cypress run)"
    r"|(?P<tool>go|GO|cargo|CARGO|cross|deno|bun|dotnet|playwright|manage\.py|hatch|bazel|ng"
    r"|setup\.py|swift|mix|sbt|flutter|dart|composer|rake|rails)\b[)} ]*"
    r" (?:[+$]\S+(?: \S+ \}\})? |hack )?(?:test|nextest|tarpaulin|llvm-cov)"
    r"|(?P<node>node|tsx)(?: \S+)*? --test"
    r"|(?P<task>npm|pnpm|yarn|bun|make|just|task|turbo|nx|poe|pdm|MAKE\))(?: \S+){0,4}? "
    rf"(?P<name>{_TEST_TASK})"
    r"|(?P<make>make|just) (?:check|ci|verify)|(?P<npm>npm) t"
    r"|(?P<maven>mvn)w?(?=.* (?:test|verify|install|package)\b)"
    r"|(?P<gradle>gradle)w?(?=.* \S*(?:[tT]est|check|build)\b)"
    r"|(?P<script>(?<=/)(?:run[-_]?)?tests?|[\w-]*tests?[\w-]*\.sh|ci\.sh|run[-_]?tests?\.(?:py|m?js))"
    r"(?<!\stest))(?=\s|$)"
)
_LINTERS = re.compile(
    r"(?:^|[\s/])(ruff|flake8|mypy|pyright|pylint|eslint|tsc|biome|golangci-lint|staticcheck|clippy|vet|lint|typecheck"
    r"|pre-commit)(?=\s|$)"
)
_INERT = re.compile(
    r"(echo|printf|true|:|exit|cd|rm|mkdir|cp|mv|cat|ls|chmod|export|set|test|\[+|git|grep|which|command|curl|for)(\s|$)"
    r"|(sleep|pwd|date)\b(?!\S)|(node (-[epv]|--eval|--version)|python3? (-[cV]|--version))(?!\S|.*test)"
    r"|(?!.*\b(mvnw?|run)\b).*\b(install|add|get)\s"
)
_OFF = re.compile(
    r"(?<!\S)(--collect-?only|--co|--setup-(only|plan)|--no-run|--list(Tests)?|-list|--dry-?run|--help|--version|--notest"
    r"|-D(skipTests|maven\.test\.skip(\.exec)?)(=true)?"
    r"|(-x|--exclude-task)[ =]\S*(test|check)|-count[ =]0)(?!\S)"
)
_TOLERANT = re.compile(
    r"(?<!\S)(-D[\w.]*[fF]ailure\.?[iI]gnore(=true)?|--fail-never|-fn|--exit-zero)(?!\S)"
    r"|\|\| ?(true|:|exit 0)(?=['\"]$)"  # at the end of a quoted script, as for `sh -c`
)
UNKNOWN_TOOL = "unknown"
"""This is the tool of a command that is taken to run tests only because of its step's or job's name."""
_FILTERS = re.compile(
    r"--?(ignore(-glob)?|deselect|k|testPathIgnorePatterns|testPathPatterns?|testNamePattern|f?grep(-invert)?|exclude"
    r"(-tag)?|run|skip|skip-env|test-(name|skip)-pattern|tests?|filter|pl|D(it\.)?test|D(excludedG|g)roups|D\w+\.excludes)"
)
_OWN_FILTERS = {
    "pytest": {"-m"},
    "jest": {"-t"},
    "vitest": {"-t"},
    "mocha": {"-g", "-f"},
    "cargo": {"-E", "-p"},
}
_SWITCHES = re.compile(
    r"--?(lf|last-failed|onlyChanged|changed(Since=.*)?|passWithNoTests|if-present|short|lib|doc|bins|test-only|DskipITs)"
)
_VALUED = re.compile(
    r"-[ncpeoWjrCPf]|--?(cov|cov-\w+|junit-?xml|config|features|target|package|manifest-path|reporter|require|import"
    r"|project|coverprofile|timeout|tags|profile|color|output-path|test-threads|rootdir|tb|basetemp|\d?>+)|\d?>+"
)
_ASSIGNMENT = re.compile(r"\w+( [:?+]?|[:?+])=( .*|\S*)|\w+=\S*")
"""`CI= npm test` is no assignment, but a command with an empty variable."""
_LEAD_IN = re.compile(r"\w+=.*|env|sudo|time|exec|nohup")
MOST_TARGETS = 50
"""Each target of a `make` command gets a copy of its text, so this keeps a huge one from stalling Heeler."""
_PLAINLY_HIDES = re.compile(r"\|\| (true|:|exit 0|echo|printf)(?!\S)|\| |&$")
"""After a group, anything else may be the project's own way to fail, as in `|| die`."""
_AHEAD = 40
"""So many commands are read to see what becomes of a failure."""
_FAILS = re.compile(r"\b(exit|return) (?!0)|\bfalse\b|\bexit$|(\[|\btest) \S*\$|GITHUB_(ENV|OUTPUT)")


def runs_in(
    script: str, place: str, *, pipefail: bool = False, errexit: bool = True, is_tests: bool = False
) -> Iterator[Run]:
    """`errexit` and `pipefail` are the shell's options of those names when the script starts.

    With `is_tests`, the last command that does something runs the tests, whatever its name. One that begins
    with a variable is taken only if there is no other.
    """
    commands = list(commands_in(script))
    pipefail = pipefail or "pipefail" in script
    off, trapped, branches = "", "", []
    active = [i for i, one in enumerate(commands) if one.before not in ("||", "|") and _acts(one.words)]
    active = [i for i in active if "=" not in commands[i].words[0]] or active
    by_group = _hidden_by_groups(commands, pipefail)
    for index, (before, words, after, _) in enumerate(commands):
        command = " ".join(words)
        errexit = (errexit and not re.match(r"set \+\w*e", command)) or bool(re.match(r"set -\w*e", command))
        if words[0] in ("if", "case"):
            branches.append(command)
        elif words[0] in ("fi", "esac"):
            branches = branches[:-1]
        elif command == "exit 0" and not branches and before != "||":
            off = "exit 0"
        elif re.match(r"trap .*\bexit 0\W+(EXIT|ERR|0)\b", command):
            trapped = command
        is_last = is_tests and active[-1:] == [index]
        runs = _make_runs(words, place) or list(filter(None, [_run(words, place)]))
        if is_last and not runs:
            runs = [Run(UNKNOWN_TOOL, command, place, True, [], [])]
        if runs:
            follows_true = before == "||" and commands[index - 1].words in (["true"], [":"])
            never = "if false" in branches or follows_true
            hidden = _hidden_by(commands[index : index + _AHEAD], pipefail, errexit)
            for run in runs:
                yield run._replace(
                    off=run.off or off or "a false condition" * never,
                    tolerated=run.tolerated or hidden or trapped,
                    tolerated_by_group="" if after == "||" else by_group.get(index, ""),
                )


def filters_in(words: list[str], tool: str) -> tuple[list[str], list[str]]:
    """Return the options that leave tests out, and the paths or names that the command is limited to."""
    filters, targets = [], []
    rest = iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        is_filter = _FILTERS.fullmatch(flag) and flag != "--run" and (flag, tool) != ("--tests", "cargo")
        if is_filter or flag in _OWN_FILTERS.get(tool, ()):
            value = value if equals else next(rest, "")
            filters.append(f"{flag} {value.strip(chr(34) + chr(39))}")
        elif _SWITCHES.fullmatch(word) or "grep -v" in word or (tool == "pytest" and word.startswith("-k")):
            filters.append(word)
        elif _VALUED.fullmatch(word):
            next(rest, "")
        elif (
            re.fullmatch(r"[\w./*:'\"\[\]-]+", word) and word[0] != "-" and word not in ("./...", ".", "run")
        ) and (re.search(r"/|\.(py|[jt]sx?)|^tests?\b", word) or (tool == "cargo" and word.islower())):
            targets.append(word.strip("'\"").removeprefix("./").removesuffix("...").rstrip("/"))
    return filters, targets


def does_something(script: str) -> bool:
    return any(not _is_inert(one.words) for one in commands_in(script))


def _acts(words: list[str]) -> bool:
    command = _bare(words)
    return bool(command) and not (
        _is_inert(command) or re.fullmatch(r"if|elif|fi|done|esac|[})]", command[0])
    )


def _is_inert(words: list[str]) -> bool:
    return bool(_INERT.match(" ".join(_bare(words))))


def _bare(words: list[str]) -> list[str]:
    """`CI=1 sudo echo pytest` runs `echo`."""
    return list(dropwhile(_LEAD_IN.fullmatch, words))


def _make_runs(words: list[str], place: str) -> list[Run]:
    """Read `make install test e2e` as `make test` and `make e2e`, so that the loss of either shows."""
    make = read_make(words)
    if make is None or _is_inert(words[: make.start + 1]) or _run(words[: make.start], place):
        return []
    runs = {index: run for index in make.targets if (run := _run(["make", words[index]], place))}
    others = sorted(set(range(len(words))).difference(make.targets))
    # A Makefile may pass the last words on to the tests. To make itself, -k means "keep going".
    last = max(runs, default=len(words))
    after = [words[index] for index in others if index > last]
    filters, paths = filters_in(after if "--" in after else [one for one in after if one != "-k"], "make")
    filters += _filters_in_variables(words)
    off, tolerated = _switches_in(" ".join(words))
    return [
        run._replace(
            text=" ".join(words[index] for index in sorted([*others, target])),
            filters=filters,
            targets=paths,
            off=make.off or off,
            tolerated=make.tolerated or tolerated,
        )
        for target, run in islice(runs.items(), MOST_TARGETS)
    ]


def _filters_in_variables(words: list[str]) -> list[str]:
    return [
        one for one in words if re.match(r"(PYTEST_ADDOPTS|GOFLAGS)=.*(-k|ignore|deselect|skip|run)", one)
    ]


def _switches_in(text: str) -> tuple[str, str]:
    """Return the option that keeps the tests from running, and the one that hides their failure."""
    off, tolerated = _OFF.search(text), _TOLERANT.search(text)
    return off[0] if off else "", tolerated[0] if tolerated else ""


def _run(words: list[str], place: str) -> Run | None:
    text = " ".join(words)
    if _is_inert(words) or _ASSIGNMENT.fullmatch(text):
        return None
    if found := _TESTS.search(text):
        tool = (found["name"] or next(filter(None, found.groups()))).lower().replace("py.test", "pytest")
        arguments = words_of(text[found.end() :])
        if tool in ("mvn", "gradle"):
            arguments = [one for one in arguments if one not in ("test", "verify")]
        filters, targets = filters_in(arguments, tool)
        filters += _filters_in_variables(words)
        return Run(tool, text, place, True, filters, targets, *_switches_in(text))
    if found := _LINTERS.search(text):
        return Run(found[1], text, place, False, [], [], "", "--exit-zero" * ("--exit-zero" in text))
    return None


def _hidden_by_groups(commands: list[Command], pipefail: bool) -> dict[int, str]:
    """Return for each command what hides the failure of its group, as in `{ pytest; } || true`."""
    starts = {last: first for first, last in groups_in(commands) if commands[last].after not in ("", ";")}
    hidden: dict[int, str] = {}
    for last, first in starts.items():
        if _PLAINLY_HIDES.match(cause := _hidden_by(commands[last : last + _AHEAD], pipefail, errexit=True)):
            hidden.update(dict.fromkeys(range(first, last), cause))
    return hidden


def _hidden_by(ahead: list[Command], pipefail: bool, errexit: bool) -> str:
    """Return what hides the failure of the first of these commands."""
    first, rest = ahead[0].words[0], " ; ".join(" ".join(one.words) for one in ahead[1:])
    ending = next((one.after for one in ahead if one.after != "&&"), "")
    operator = ending if ending == "||" else ahead[0].after
    following = rest.partition(" ; ")[0]
    if _FAILS.search(rest) and (operator, following) != ("||", "true"):
        return ""
    if operator == "||":
        return "" if _TESTS.search(following) else f"|| {following}"
    if operator == "|" and not pipefail:
        return f"| {following}"
    if operator == "&" and "wait" not in rest:
        return "&"
    if first in ("if", "!"):
        return first
    return f"; {following}" if not errexit and rest and operator != "&&" else ""
