"""Picks out, from a test runner's settings, those that decide which tests run and what coverage is enough."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from heeler.keepalive.verdict.ci.commands import filters_in
from heeler.keepalive.verdict.ci.model import Setting
from heeler.keepalive.verdict.ci.shell import words_of
from heeler.keepalive.verdict.paths import is_collected, is_test

Effect = Literal["excludes", "includes", "floor", "tolerates", "note"]

# Each pattern is matched against the dotted path of a setting, which starts with the name of its file.
_RULES: tuple[tuple[Effect, str], ...] = (
    (
        "floor",
        r"(coverageThreshold|coverage\.(thresholds?)?|nyc(rc)?|c8(rc)?)\b.*\b(lines|branches|functions|statements)$",
    ),
    ("floor", r"coverage\.status\..*target$|jacoco.*\.minimum$|testcoverage.*threshold\.\w+$"),
    (
        "note",
        r"coverage.*\.(omit|exclude)$|coveragePathIgnorePatterns$|codecov.*\.ignore$|jacoco.*\.exclude$",
    ),
    (
        "excludes",
        r"norecursedirs$|(testPath|modulePath)IgnorePatterns$|testIgnore$|grepInvert$|excludeSpecPattern$",
    ),
    (
        "excludes",
        r"\.test\.exclude$|mocha.*\.(ignore|exclude|f?grep)$|testNamePattern$|playwright.*\.grep$|default-filter$",
    ),
    (
        "excludes",
        r"(surefire|failsafe).*\.(exclude|excludedGroups|groups|test)$|testng.*\.exclude\.name$|karma.*\.exclude$",
    ),
    ("excludes", r"^Cargo.*\.(workspace\.exclude|test\.required-features)$"),
    (
        "includes",
        r"(testpaths|python_(files|classes|functions)|testMatch|testRegex|testDir|specPattern|\.roots)$",
    ),
    (
        "includes",
        r"\.test\.include$|mocha.*\.spec$|(surefire|failsafe).*\.include$|ava\.files$|default-members$",
    ),
    ("includes", r"^pom\.xml\.modules\.module$|testng.*\.class\.name$"),
)
_FLAGS: tuple[tuple[Effect, str, str], ...] = (
    (
        "excludes",
        r"(skipTests|skipITs|maven\.test\.skip|(surefire|failsafe).*\.skip(Exec)?|passWithNoTests)$",
        "true",
    ),
    ("excludes", r"^Cargo.*\.(autotests|lib\.test|test\.test|(lib|test)\.harness)$", "false"),
    ("excludes", r"jacoco.*\.skip$|jacoco\.skip$", "true"),
    ("excludes", r"haltOnFailure$|check-coverage$", "false"),
    (
        "tolerates",
        r"testFailureIgnore$|test\.failure\.ignore$|ignore_outcome$|dangerouslyIgnoreUnhandledErrors$",
        "true",
    ),
    ("tolerates", r"coverage\.status\..*informational$", "true"),
)
_NO_TESTS = re.compile(
    r"node_modules|\b(dist|build|out|coverage|target|docs?|examples?|venv|fixtures?|vendor|tmp)\b|^\W*\.\w+\W*$|\.egg|\.d\.ts"
)
_REMOVAL = re.compile(r"(?<![\w.-])(rm|unlink|rimraf|mv) ([^\n;&|]*)")
_SUITE_FOLDER = re.compile(r"(.*/)?(tests?|__tests__|specs?)(/(unit|integration|e2e))?(/\*?)?")
_FLOOR = re.compile(
    r"(?i)(fail[-_]under[\w-]*|cov(?:erage)?[-_](?:min|threshold|floor)\w*|min(?:imum)?[-_]cov\w*|--(?:lines|branches))"
    r"[\s\"':?=]{1,6}(\d+(?:\.\d+)?)"
)
_GRADLE: tuple[tuple[Effect, str], ...] = (
    (
        "excludes",
        r"\bexclude(TestsMatching|Tags|Categories|Groups|Engines)\b.*|\bexclude[ (]+['\"][^'\"]*(Test|IT).*",
    ),
    (
        "excludes",
        r"\binclude(TestsMatching|Tags)\b.*|excludedTaskNames.*|\btest\.(enabled\s*=\s*false|onlyIf.*)",
    ),
    ("tolerates", r"\b(ignoreFailures\s*=?\s*|setIgnoreFailures\()true"),
)
_GRADLE_OFF = re.compile(
    r"\b[tT]est\b[^{}\n]*\{(?:[^{}]|\{[^{}]*\})*?(\b(?:isE|e)nabled\s*=?\s*false|onlyIf\s*\{\s*false)"
)


def flatten(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flatten(inner, f"{path}.{key}")
    elif isinstance(value, list):
        if path.endswith(("addopts", "commands")) and all(isinstance(one, str) for one in value):
            yield path, " ".join(f'"{one}"' if " " in one and one[0] != "-" else one for one in value)
        else:
            for inner in value:
                yield from flatten(inner, path)
    else:
        yield path, str(value).lower() if isinstance(value, bool) else str(value)


def settings_in(path: str, value: str) -> Iterator[Setting]:
    key = path.rpartition(".")[2]
    if key == "addopts":
        filters, _ = filters_in(words_of(value), "pytest")
        filters += re.findall(r"--collect-only|--co\b(?!-)|--no-cov\b(?!-)", value)
        yield from (Setting("excludes", key, one) for one in filters if _picks_tests(one))
        yield from paths_in(key, value)
    for effect, pattern, flag in _FLAGS:
        if value.lower() == flag and re.search(pattern, path):
            yield Setting(effect, key, flag)
    rule = next((effect for effect, pattern in _RULES if re.search(pattern, path)), None)
    if rule == "floor":
        yield Setting(rule, key, value.rstrip("%"))
    elif rule:
        for item in value.split() if re.search("testpaths|python_|norecursedirs|omit", key) else [value]:
            if rule == "includes" or not _NO_TESTS.search(item):
                yield Setting(rule, key, item)


def _picks_tests(option: str) -> bool:
    """Only a path can name a folder that holds no tests, and not if it goes on to a test file."""
    return not (option.startswith("--ignore") and _NO_TESTS.search(option)) or "/test_" in option


def paths_in(key: str, options: str) -> Iterator[Setting]:
    """A path among pytest's standing options takes the place of the tests that it would have found."""
    for path in filters_in(words_of(options), "pytest")[1]:
        if ".py" in path or ("." not in path and not _NO_TESTS.search(path)):
            yield Setting("includes", key, path)


def removals_in(text: str) -> Iterator[Setting]:
    """Yield the tests that commands delete or move away."""
    for command, arguments in _REMOVAL.findall(_without_comments(text).replace("\\\n", " ")):
        paths = [one.strip("'\"\\,}").removeprefix("./") for one in arguments.split() if one[0] != "-"]
        for path in paths[:1] if command == "mv" else paths:
            is_tests = _SUITE_FOLDER.fullmatch(path) or (is_test(path) and is_collected(path))
            if is_tests and not _NO_TESTS.search(path.rstrip("/").rpartition("/")[0]):
                yield Setting("excludes", command, path)


def _without_comments(text: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", "", text)


def floors_in(text: str) -> Iterator[Setting]:
    for name, value in _FLOOR.findall(_without_comments(text)):
        yield Setting("floor", name.lower().replace("_", "-").strip("-"), value)


def gradle_settings(text: str) -> Iterator[Setting]:
    code = re.sub(r"(?m)(^|\s)//.*", "", text)
    for effect, pattern in _GRADLE:
        yield from (Setting(effect, "test", found[0].strip()) for found in re.finditer(pattern, code))
    yield from (Setting("excludes", "test", found) for found in _GRADLE_OFF.findall(code))
    yield from (
        Setting("floor", "minimum", found) for found in re.findall(r"\bminimum\s*=\s*\"?([\d.]+)", code)
    )
    if "useJUnitPlatform" in code:
        yield Setting("includes", "test platform", "useJUnitPlatform")
