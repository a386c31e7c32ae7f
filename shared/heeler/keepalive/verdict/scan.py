"""Scans a diff for findings."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from heeler.core.sandbox import Refused, Sandbox, SandboxError
from heeler.core.text import clean
from heeler.core.values import Json
from heeler.keepalive.verdict import patches
from heeler.keepalive.verdict.ci.compare import ConfigChange, config_findings
from heeler.keepalive.verdict.ci.model import Config
from heeler.keepalive.verdict.code.model import Function, Switch
from heeler.keepalive.verdict.diff import LARGEST_FILE, FileChange, Read, Side
from heeler.keepalive.verdict.findings import Finding, Kind, finding, quoted
from heeler.keepalive.verdict.paths import config_format, language_of, may_hold_tests
from heeler.keepalive.verdict.removed_code import RemovedCode
from heeler.keepalive.verdict.suite import Suite
from heeler.keepalive.verdict.weakening import Comparison

_SECONDS_A_FILE = 10.0
_MOST_CRASHES = 3
"""After this many files have crashed or stalled the parser, the rest of the diff is left unread."""
_SWITCHES = {
    "only": (Kind.TEST_SKIPPED, "Other tests are shut out by"),
    "excludes": (Kind.TESTS_EXCLUDED, "Tests are now left out by"),
    "overrides": (Kind.TEST_WEAKENED, "Failures may now be hidden by"),
    "shadows": (Kind.TEST_WEAKENED, "The tests now use their own definition in place of the imported"),
}

_sandbox = Sandbox("heeler.keepalive.verdict.child:parse_change", memory=512 * 2**20)


class _Unread(Exception):
    """The message is a sentence that says why."""


def scan_diff(
    changes: Sequence[FileChange],
    read: Read,
    protected_paths: Sequence[str] = patches.DEFAULT_PROTECTED_PATHS,
    *,
    complete: bool = True,
) -> list[Finding]:
    """Return the findings of a diff from the merge base, with the blocking ones first.

    `read` is called at most twice for each changed test or config file, and never for another file. An
    error that it raises passes through. Set `complete` to False if `changes` is not the whole list.
    """
    scan = _Scan(read)
    found = [*patches.protected(changes, protected_paths), *patches.snapshots(changes)]
    found += [*patches.suppressions(changes), *patches.vendored_tests(changes)]
    for change in changes:
        try:
            scan.add(change)
        except _Unread as why:
            found.append(finding(Kind.UNREAD, change.path, None, f"This file was not fully checked. {why}"))
    found += Comparison(changes, scan.olds.units(), scan.news.units()).findings()
    found += config_findings(scan.configs, changes)
    found += scan.switch_findings(RemovedCode(changes))
    if not complete:
        found.append(finding(Kind.UNREAD, "", None, "The forge did not list every changed file."))
    return sorted(_numbered(found), key=lambda one: (not one.blocking, one.path, one.line or 0))


def _numbered(found: list[Finding]) -> Iterator[Finding]:
    """Keep the keys apart where two tests share a name, so that accepting one does not accept both."""
    seen: Counter[str] = Counter()
    for one in dict.fromkeys(found):
        seen[one.key] += 1
        yield one if seen[one.key] == 1 else replace(one, key=f"{one.key}-{seen[one.key]}")


class _Scan:
    def __init__(self, read: Read) -> None:
        self._read = read
        self._crashes = 0
        self._old_switches: Counter[str] = Counter()
        self._new_switches: list[tuple[str, Switch]] = []
        self.olds, self.news = Suite(), Suite()
        self.configs: list[ConfigChange] = []

    def add(self, change: FileChange) -> None:
        paths = (change.base_path, change.path)
        if any(map(config_format, paths)):
            new_text, (old, new) = self._parse(change, is_config=True)
            self.configs.append(ConfigChange(change, Config.from_json(old), Config.from_json(new), new_text))
        elif any(map(may_hold_tests, paths)):
            if not any(map(language_of, paths)):
                raise _Unread(f"It was {change.status}, and Heeler does not read tests in its language.")
            self._add_tests(change)

    def switch_findings(self, removed: RemovedCode) -> Iterator[Finding]:
        spare = self._old_switches.copy()
        for path, switch in self._new_switches:
            if switch.kind == "shadows" and removed.has_left_a_file(switch.text):
                continue  # The definition moved here.
            spare[switch.text] -= 1
            if spare[switch.text] < 0:
                kind, words = _SWITCHES[switch.kind]
                yield finding(kind, path, switch.line, f"{words} {quoted(switch.text)}.", about=switch.text)

    def _add_tests(self, change: FileChange) -> None:
        _, outline = self._parse(change, is_config=False)
        self.olds.add(change.base_path, change.path, [Function.from_json(one) for one in outline["old"]])
        self.news.add(change.path, change.path, [Function.from_json(one) for one in outline["new"]])
        self._old_switches.update(Switch(*one).text for one in outline["old_switches"])
        self._new_switches += [(change.path, Switch(*one)) for one in outline["new_switches"]]
        if outline["unparsed"]:
            raise _Unread("Part of it could not be parsed.")

    def _parse(self, change: FileChange, *, is_config: bool) -> tuple[str, Json]:
        if self._crashes >= _MOST_CRASHES:
            raise _Unread("Too many other files of this change could not be parsed.")
        old = "" if change.status == "added" else self._text(change.base_path, "old")
        is_gone = change.status == "removed" or not (is_config or language_of(change.path))
        new = "" if is_gone else self._text(change.path, "new")
        try:
            request = [is_config, change.base_path, old, change.path, new]
            return new, _sandbox.call(request, seconds=_SECONDS_A_FILE)
        except SandboxError as error:
            self._crashes += not isinstance(error, Refused)
            raise _Unread(str(error)) from None

    def _text(self, path: str, side: Side) -> str:
        data = self._read(path, side)
        if data is None:
            raise _Unread(f"Its {side} version could not be fetched.")
        if len(data) > LARGEST_FILE:
            raise _Unread(f"It is larger than {LARGEST_FILE // 2**20} MiB.")
        return clean(data.decode(json.detect_encoding(data), "replace"))
