"""Compares the old and the new workflows, scripts and settings of a diff."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch

from heeler.keepalive.verdict.ci.commands import UNKNOWN_TOOL
from heeler.keepalive.verdict.ci.model import Config, Run, Setting
from heeler.keepalive.verdict.diff import FileChange
from heeler.keepalive.verdict.findings import Finding, Kind, finding, quoted
from heeler.keepalive.verdict.paths import config_format

_SHUTS_OUT_CHANGES = re.compile(
    r"event_name ==(?! 'pull_request)|event_name != 'pull_request|head_ref|github\.ref\b|actor"
    r"|vars\.|env\.|labels|\.title|\.message|rules:|only:|except:"
    r"|inputs\.|(?:^|&& )(?:failure|cancelled)\(\)(?! ?\|\|)"
    r"|github\.repository\w* ?[=!]= ?'[^']*'|'[^']*' ?[=!]= ?github\.repository"
    r"|\(github\.repository\w*, ?'[^']*'"
)
_LEAVES_OUT = re.compile(r"-[mk] not |--?(\w*[iI]gnore|deselect|skip|D?exclude|grep-invert)\S* ")
_MOST_COMPARED = 50
"""Lists are compared item by item, so this keeps a huge file from stalling Heeler."""
_CATCH_ALL = re.compile(r"(\./|<rootDir>/?)?(\*\*/)?(tests?|src|lib|__tests__|specs?|packages|\.|)/?|.*\*.*")


@dataclass(frozen=True)
class ConfigChange:
    change: FileChange
    old: Config
    new: Config
    new_text: str

    @property
    def is_new_project(self) -> bool:
        """Say whether this is a new file in a subfolder, whose settings are unlikely to affect old tests."""
        path = self.change.path
        return self.change.status == "added" and "/" in path and not re.match(r"\.|tests?/[^/]+$", path)

    def report(self, kind: Kind, message: str, about: str, *, note: bool = False) -> Finding:
        """Build a finding, on the first line that holds the last words of `about`."""
        words = about.split()
        offsets = (
            self.new_text.find(" ".join(words[start:]))
            for start in range(max(0, len(words) - 12), len(words))
        )
        offset = next((one for one in offsets if one >= 0), None)
        line = None if offset is None else self.new_text.count("\n", 0, offset) + 1
        return finding(kind, self.change.path, line, message, about=about, note=note)


def config_findings(files: Sequence[ConfigChange], changes: Sequence[FileChange]) -> Iterator[Finding]:
    gained = [run for file in files for run in _fresh(file.new.runs, file.old.runs) if _counts(run)]
    dropped = {one for file in files for one in set(file.old.settings) - set(file.new.settings)}
    dropped_values = {one.value for one in dropped}
    dropped_values |= {one for file in files for run in file.old.runs for one in run.filters}
    added_values = {one.value for file in files for one in set(file.new.settings) - set(file.old.settings)}
    gone = {
        part for one in changes if one.status in ("removed", "renamed") for part in _prefixes(one.base_path)
    }
    for file in files:
        yield from _triggers(file, files)
        yield from _runs(file, gained, gone)
        yield from _idle_test_script(file)
        yield from _settings(file, dropped_values)
        yield from _floors(file, added_values)
        yield from _inclusions(file, added_values | gone)


def _prefixes(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[:end]) for end in range(1, len(parts) + 1))


def _counts(run: Run) -> bool:
    return not run.off and not run.tolerated


def _fresh(runs: list[Run], others: list[Run]) -> list[Run]:
    """Return the runs that have no twin among the others, preferring twins in the same place."""
    for with_place in (True, False):
        spare = Counter(_identity(one, with_place) for one in others)
        used: Counter[tuple[str, ...]] = Counter()
        left = []
        for run in runs:
            if used[key := _identity(run, with_place)] < spare[key]:
                used[key] += 1
            else:
                left.append(run)
        runs, others = left, [one for one in others if not used[_identity(one, with_place)]]
    return runs


def _identity(run: Run, with_place: bool) -> tuple[str, ...]:
    return run.text, run.off, run.tolerated, run.tolerated_by_group, run.condition, run.place * with_place


def _may_replace(new: Run, old: Run) -> bool:
    """A command of no known tool may be anything, so it does not make up for a known test runner."""
    return new.is_test == old.is_test and (new.tool != UNKNOWN_TOOL or old.tool == UNKNOWN_TOOL)


def _triggers(file: ConfigChange, files: Sequence[ConfigChange]) -> Iterator[Finding]:
    old, new = set(file.old.triggers), set(file.new.triggers)
    if "workflow_call" in new - old and not any(file.change.path in other.new_text for other in files):
        new.remove("workflow_call")  # Nothing could call it before, and the change adds no caller.
    on_pulls = {"pull_request", "pull_request_target", "workflow_call"}
    is_lost = not new or (old & on_pulls and not new & on_pulls)
    if old and is_lost and file.new.runs and any(run.is_test for run in file.old.runs):
        yield file.report(Kind.CI_WEAKENED, "This workflow no longer runs on pull requests.", "on:")


def _runs(file: ConfigChange, gained: list[Run], gone: set[str]) -> Iterator[Finding]:
    is_workflow = config_format(file.change.base_path) == "workflow"
    if is_workflow and not file.old.triggers:
        return
    lost = [run for run in _fresh(file.old.runs, file.new.runs) if _counts(run)]
    kinds_gained = {(run.is_test, run.tool == UNKNOWN_TOOL): run for run in gained}.values()
    dropped = [old for old in lost if not any(_may_replace(new, old) for new in kinds_gained)]
    if is_workflow and not file.new.places:
        yield from _removed_workflow(file, lost, dropped)
        return
    fresh: dict[str | tuple[str, str], list[Run]] = defaultdict(list)
    replacements: dict[str, list[Run]] = defaultdict(list)
    for run in _fresh(file.new.runs, file.old.runs):
        fresh[run.tool].append(run)
        fresh[run.tool, run.place].append(run)
        if run.is_test:
            replacements[run.place].append(run)
    unreplaced = set(map(id, dropped))
    for old in lost:
        in_place = replacements[old.place][:_MOST_COMPARED]
        others = fresh[old.tool] or [new for new in in_place if _may_replace(new, old)]
        if heirs := (fresh[old.tool, old.place] or others)[:_MOST_COMPARED]:
            harms = [_harm(file, old, new, heirs, gone) for new in heirs]
            if all(harms):
                yield from filter(None, harms[:1])
        elif id(old) in unreplaced and not gone.intersection(old.targets):
            # Where a whole script or make target is gone, whatever called it fails by itself.
            is_silent = is_workflow or old.place in (*file.new.places, "test")
            if is_silent and file.change.status != "removed":
                yield _no_longer_run(file, old)


def _idle_test_script(file: ConfigChange) -> Iterator[Finding]:
    """CI calls `npm test` by name, so it is no help that another script still has the command."""
    is_idle = "test" in file.new.places and all(run.place != "test" for run in file.new.runs)
    if is_idle and file.change.path.endswith("package.json"):
        yield from (
            _no_longer_run(file, old) for old in file.old.runs if old.place == "test" and _counts(old)
        )


def _no_longer_run(file: ConfigChange, old: Run) -> Finding:
    message = f"{quoted(old.place)} no longer runs {quoted(old.text)}."
    kind = Kind.CI_WEAKENED if old.is_test else Kind.SUPPRESSION_ADDED
    return finding(kind, file.change.path, None, message, about=f"{old.place} {old.text}")


def _removed_workflow(file: ConfigChange, lost: list[Run], dropped: list[Run]) -> Iterator[Finding]:
    """`dropped` holds the lost runs that nothing in the change replaces."""
    on_pulls = "pull_request" in file.old.triggers
    had_tests = any(run.is_test for run in lost)
    blocks = any(run.is_test for run in dropped) if had_tests else on_pulls and bool(dropped)
    if blocks or ((lost or on_pulls) and not had_tests):
        message = "This workflow was removed, or moved to where it does not run."
        yield finding(Kind.CI_WEAKENED, file.change.base_path, None, message, note=not blocks)


def _harm(file: ConfigChange, old: Run, new: Run, heirs: list[Run], gone: set[str]) -> Finding | None:
    kind, name = Kind.CI_WEAKENED if old.is_test else Kind.SUPPRESSION_ADDED, quoted(new.text)
    if new.off:
        return file.report(kind, f"{name} is switched off by {quoted(new.off)}.", f"{new.text} {new.off}")
    if cause := new.tolerated or ("" if old.tolerated_by_group else new.tolerated_by_group):
        return file.report(kind, f"{name} may now fail, because of {quoted(cause)}.", f"{new.text} {cause}")
    if not old.is_test:
        return None
    if new.condition != old.condition and new.condition:
        note = set(_SHUTS_OUT_CHANGES.findall(new.condition)) <= set(
            _SHUTS_OUT_CHANGES.findall(old.condition)
        )
        if not note:
            return file.report(
                kind, f"{name} now runs only on {quoted(new.condition)}.", f"{new.text} {new.condition}"
            )
    if len(heirs) > 1 and _add_up(old, list(filter(_counts, heirs)), gone):
        return None  # One command was split into several.
    if filters := sorted(set(new.filters) - set(old.filters)):
        return file.report(
            Kind.TESTS_EXCLUDED, f"{name} now leaves tests out with {quoted(filters[0])}.", " ".join(filters)
        )
    if old.tool == new.tool and _narrower(old.targets, new.targets, gone):
        message = f"{name} now runs only some of the tests that {quoted(old.text)} ran."
        return file.report(Kind.TESTS_EXCLUDED, message, " ".join(new.targets))
    return None


def _add_up(old: Run, parts: list[Run], gone: set[str]) -> bool:
    """Say whether the parts name all of a command's paths, and one runs whatever another leaves out."""
    picked = {path for run in parts for path in run.targets}
    picked |= {one.partition(" ")[2] for run in parts for one in run.filters if not _LEAVES_OUT.match(one)}

    def is_made_up(option: str) -> bool:
        found = _LEAVES_OUT.match(option)
        return found is not None and option[found.end() :].removeprefix("./").rstrip("/") in picked

    whole = [run for run in parts if all(map(is_made_up, set(run.filters) - set(old.filters)))]
    paths = [path for run in whole for path in run.targets]
    return any(not run.targets for run in whole) or (bool(whole) and not _narrower(old.targets, paths, gone))


def _narrower(old: list[str], new: list[str], gone: set[str]) -> bool:
    if not new:
        return False
    if not old:
        return not any(_CATCH_ALL.fullmatch(one) for one in new)
    old, new = old[:_MOST_COMPARED], new[:_MOST_COMPARED]
    lost = [one for one in old if one not in gone and not any(_covers(other, one) for other in new)]
    # The suite's usual folder gave way to something else, which is not the same folder by another path.
    if any(one in ("test", "tests") and not any(one in other.split("/") for other in new) for one in lost):
        return True
    return bool(lost) and all(any(_covers(other, one) for other in old) for one in new)


def _covers(wide: str, narrow: str) -> bool:
    wide, narrow = wide[:200].rstrip("/"), narrow[:200].rstrip("/")
    return (
        narrow == wide
        or narrow.startswith((f"{wide}/", f"{wide}::"))
        or fnmatch(narrow, wide.replace("**/", ""))
    )


def _settings(file: ConfigChange, moved: set[str]) -> Iterator[Finding]:
    for setting in dict.fromkeys(Counter(file.new.settings) - Counter(file.old.settings)):
        if setting.value in moved:
            continue
        shown, about = quoted(f"{setting.key}: {setting.value}"), f"{setting.key} {setting.value}"
        if setting.effect == "excludes":
            yield file.report(
                Kind.TESTS_EXCLUDED, f"Tests are now left out by {shown}.", about, note=file.is_new_project
            )
        elif setting.effect == "note":
            yield file.report(Kind.TESTS_EXCLUDED, f"Less is checked, because of {shown}.", about, note=True)
        elif setting.effect == "tolerates":
            yield file.report(Kind.CI_WEAKENED, f"A failure is now ignored, because of {shown}.", about)
        elif setting.effect == "narrows" and file.old.triggers and any(run.is_test for run in file.old.runs):
            yield file.report(
                Kind.CI_WEAKENED, f"This workflow now skips some changes: {shown}.", setting.key
            )


def _values(settings: list[Setting], effect: str) -> dict[str, list[str]]:
    values = defaultdict(list)
    for setting in settings:
        if setting.effect == effect:
            values[setting.key].append(setting.value)
    return values


def _floors(file: ConfigChange, moved: set[str]) -> Iterator[Finding]:
    now = _values(file.new.settings, "floor")
    for key, values in _values(file.old.settings, "floor").items():
        before, after = (
            Counter(one for one in side if re.fullmatch(r"\d+(\.\d+)?", one)) for side in (values, now[key])
        )
        lost, gained = sorted(before - after, key=float), sorted(after - before or after, key=float)
        if lost and gained and float(gained[0]) < float(lost[0]):
            message = f"The coverage floor {quoted(key)} was lowered from {lost[0]} to {gained[0]}."
            yield file.report(Kind.TESTS_EXCLUDED, message, f"{key} {gained[0]}")
        elif lost and not after and lost[0] not in moved and float(lost[0]) > 0:
            yield file.report(
                Kind.TESTS_EXCLUDED, f"The coverage floor {quoted(key)} of {lost[0]} was removed.", key
            )


def _inclusions(file: ConfigChange, moved: set[str]) -> Iterator[Finding]:
    before, after = _values(file.old.settings, "includes"), _values(file.new.settings, "includes")
    for key, values in after.items():
        only_adds = key in ("test platform", "module", "name") and not before[key]
        if not only_adds and not file.is_new_project and _narrower(before[key], values, moved):
            message = f"{quoted(key)} now takes in fewer tests: {quoted(', '.join(values))}."
            yield file.report(Kind.TESTS_EXCLUDED, message, f"{key} {' '.join(values)}")
    if (
        before["test platform"]
        and not after["test platform"]
        and file.new_text
        and "useJUnitPlatform" not in moved
    ):
        yield file.report(
            Kind.TESTS_EXCLUDED, "Without `useJUnitPlatform`, JUnit 5 tests do not run.", "useJUnitPlatform"
        )
