"""Describes the files that differ between a merge base and a head."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from heeler.keepalive.verdict.paths import is_prose

Side = Literal["old", "new"]
Status = Literal["added", "removed", "modified", "renamed"]
Read = Callable[[str, Side], bytes | None]
"""Return a file at the merge base ("old") or at the head ("new"), or None if it cannot be had."""

LARGEST_FILE = 1024 * 1024
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")


@dataclass(frozen=True)
class FileChange:
    path: str
    """The path at the head, or the last path of a removed file."""
    status: Status
    old_path: str | None = None
    """The path at the merge base, for a renamed file."""
    patch: str | None = None
    """The hunks of the unified diff, if they are at hand."""
    blob: str | None = None
    """The id of the new contents, if it is at hand. It ties an acceptance to this version of the file."""

    @property
    def base_path(self) -> str:
        return self.old_path or self.path

    def added_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that the patch adds, each with its number in the new file."""
        number = 0
        for line in self._hunk_lines():
            if hunk := _HUNK.match(line):
                number = int(hunk[1])
            elif not line.startswith(("-", "\\")):
                if line.startswith("+"):
                    yield number, line[1:]
                number += 1

    def removed_lines(self) -> list[str]:
        return [line[1:] for line in self._hunk_lines() if line.startswith("-")]

    def kept_lines(self) -> list[str]:
        return [line[1:] for line in self._hunk_lines() if line.startswith(" ")]

    def _hunk_lines(self) -> list[str]:
        patch = self.patch or ""
        return (patch if patch.startswith("@@") else "".join(patch.partition("\n@@")[1:])).split("\n")


def is_empty(changes: Sequence[FileChange]) -> bool:
    return not changes


def is_prose_only(changes: Sequence[FileChange]) -> bool:
    """Say whether something changed, and all of it is documentation."""
    return bool(changes) and all(is_prose(one.path) and is_prose(one.base_path) for one in changes)
