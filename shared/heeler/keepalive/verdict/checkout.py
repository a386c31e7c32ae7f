"""Reads a diff from a git repository on this machine."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from heeler.core.errors import HeelerError, UsageError, did_you_mean
from heeler.keepalive.verdict.diff import LARGEST_FILE, FileChange, Read, Side, Status

_STATUSES: dict[str, Status] = {"A": "added", "D": "removed", "R": "renamed"}
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
# These undo each setting of the user's that would change the output.
_DIFF = (
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames", "-l0"),
    *("--ignore-submodules=dirty", "--submodule=short", "--unified=3", "--no-abbrev", f"-O{os.devnull}"),
)


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.root = folder
        found = self._run("rev-parse", "--show-toplevel")
        if found.returncode == 0:
            self.root = Path(os.fsdecode(found.stdout.removesuffix(b"\n")))
        elif b"not a git repository" in found.stderr:
            raise UsageError(f"{folder} is not in a git repository. Run this inside your checkout.")
        elif self._line("rev-parse", "--is-bare-repository") != "true":
            raise HeelerError(
                f"Git cannot read this repository: {found.stderr.decode(errors='replace').strip()}"
            )

    def default_branch(self) -> str:
        if name := next(filter(self._commit, _DEFAULT_BRANCHES), None):
            return self._line("rev-parse", "--abbrev-ref", name) or name
        self._require_history()
        raise UsageError("There is no default branch called main or master. Name the base with --base REF.")

    def merge_base(self, base: str) -> str:
        if not (commit := self._commit(base)):
            self._require_history()
            names = self._line("for-each-ref", "--format=%(refname:short)").split()
            raise UsageError(f'There is no branch or commit "{base}" here.{did_you_mean(base, names)}')
        # While a merge is being committed, the working tree already holds the other branch's work.
        heads = ["HEAD", *filter(self._commit, ["MERGE_HEAD"])]
        if len(heads) > 1 and commit == self._commit("HEAD"):
            commit = "MERGE_HEAD"
        if not (found := self._line("merge-base", commit, *heads)):
            self._require_history()
            raise UsageError(
                f'This branch shares no history with "{base}". Name another base with --base REF.'
            )
        return found

    def remotes(self) -> dict[str, str]:
        """Return the address that each remote is fetched from, by its name."""
        return dict(re.findall(r"(?m)^(\S+)\t(.+) \(fetch\)", self._line("remote", "--verbose")))

    def has_commits(self) -> bool:
        return bool(self._commit("HEAD"))

    def file(self, commit: str, path: str) -> bytes | None:
        found = self._run("cat-file", "blob", f"{commit}:{path}")
        return found.stdout if found.returncode == 0 else None

    def git(self, *arguments: str) -> bytes:
        found = self._run(*arguments)
        if found.returncode:
            raise HeelerError(f"git {arguments[0]} failed: {found.stderr.decode(errors='replace').strip()}")
        return found.stdout

    def _require_history(self) -> None:
        if self._line("rev-parse", "--is-shallow-repository") == "true":
            raise UsageError(
                "This clone is shallow, so the merge base is not in it. Fetch the base branch with "
                "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or set "
                "`fetch-depth: 0` on the workflow's checkout step."
            )

    def _commit(self, name: str) -> str:
        return self._line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def _line(self, *arguments: str) -> str:
        return self._run(*arguments).stdout.decode(errors="replace").strip()

    def _run(self, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
        environment = {**os.environ, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
        command = ["git", "-c", "diff.suppressBlankEmpty=false", *arguments]
        try:
            return subprocess.run(command, cwd=self.root, env=environment, capture_output=True)
        except FileNotFoundError:
            raise HeelerError("Git is not installed, or is not on the PATH.") from None


class LocalDiff:
    """The diff from a commit to another commit, or to the working tree if `head` is None."""

    def __init__(self, checkout: Checkout, base: str, head: str | None = None) -> None:
        self._checkout = checkout
        self._in_working_tree = head is None
        self._blobs: dict[tuple[str, Side], str] = {}
        self.changes = self._tracked([base, head] if head else [base])
        if head is None:
            self.changes += self._untracked()

    @contextmanager
    def reader(self) -> Iterator[Read]:
        """Give a function that reads the changed files. One git process serves all its calls."""
        command, pipe = ["git", "cat-file", "--batch"], subprocess.PIPE
        with subprocess.Popen(command, cwd=self._checkout.root, stdin=pipe, stdout=pipe) as git:

            def read(path: str, side: Side) -> bytes | None:
                if side == "new" and self._in_working_tree:
                    return self._working_file(path)
                assert git.stdin
                assert git.stdout
                git.stdin.write(f"{self._blobs[path, side]}\n".encode())
                git.stdin.flush()
                size = git.stdout.readline().rpartition(b" ")[2].strip()
                return git.stdout.read(int(size) + 1)[:-1] if size.isdigit() else None

            yield read

    def _working_file(self, path: str) -> bytes | None:
        file = self._checkout.root / path
        try:
            if file.is_symlink():
                return os.fsencode(file.readlink())  # This is what git stores for a link.
            with file.open("rb") as stream:
                return stream.read(LARGEST_FILE + 1)
        except OSError:
            return None

    def _tracked(self, commits: list[str]) -> list[FileChange]:
        listing, _, patch = self._checkout.git(*_DIFF, "--raw", "--patch", "-z", *commits, "--").partition(
            b"\0\0"
        )
        patches = iter(re.split(r"(?m)^diff --git ", patch.decode(errors="replace"))[1:])
        fields = iter(os.fsdecode(listing).split("\0"))
        changes = []
        for header in filter(None, fields):
            _, _, old_blob, new_blob, status = header.split()
            letter = status[0]
            old_path = next(fields) if letter == "R" else None
            path = next(fields)
            self._blobs |= {(old_path or path, "old"): old_blob, (path, "new"): new_blob}
            if letter == "T":  # Git shows a file that became a link as a removal and an addition.
                next(patches, None)
            changes.append(FileChange(path, _STATUSES.get(letter, "modified"), old_path, next(patches, None)))
        return changes

    def _untracked(self) -> list[FileChange]:
        """List new files too, since a test that was moved without `git mv` is in one."""
        names = os.fsdecode(self._checkout.git("ls-files", "--others", "--exclude-standard", "-z")).split(
            "\0"
        )
        return [FileChange(name, "added") for name in names if name and not name.endswith("/")]
