"""Writes a file that appears whole or not at all, whatever cuts the writing short."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PRIVATE = 0o600


@contextmanager
def written_whole(
    path: Path, *, mode: int = 0o666, replace: bool = True, durable: bool = True
) -> Iterator[IO[bytes]]:
    """Without `replace`, a file that is there stays, and FileExistsError is raised. `durable` is slower."""
    draft = path.parent / f".heeler-{uuid.uuid4().hex}.partial"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        (os.replace if replace else _name_anew)(draft, path)
    except OSError as error:
        if error.filename in (None, draft, str(draft)):
            error.filename = str(path)
        raise
    finally:
        if os.path.lexists(draft):
            draft.unlink()
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is on the disk."""
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _name_anew(draft: Path, path: Path) -> None:
    """Unlike a rename, a link never replaces another's file."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # some file systems, such as FAT, have no links
        path.touch(exist_ok=False)
        draft.replace(path)
