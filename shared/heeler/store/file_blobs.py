"""The blob store on one machine: a folder for each workspace, a file for each blob."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from heeler.store.blobs import blob_folder, blob_name, digest_of, missing, only_digests, verified
from heeler.store.table import StoreError


class FileBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, workspace: str, data: bytes) -> str:
        digest = digest_of(data)
        path = self._root / blob_name(workspace, digest)
        try:
            if not (path.exists() and path.read_bytes() == data):
                self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.parent.mkdir(mode=0o700, exist_ok=True)
                _write_whole(path, data)
            # Even if the file was there: whoever wrote it may have been killed before this point.
            for folder in (path.parent, self._root, self._root.parent):
                _sync_folder(folder)
        except OSError as error:
            raise StoreError(
                f"{path}: cannot write the blob: {error.strerror}. Check the disk's space and permissions."
            ) from error
        return digest

    def get(self, workspace: str, digest: str) -> bytes:
        path = self._root / blob_name(workspace, digest)
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            raise missing(str(path)) from None
        except OSError as error:
            raise StoreError(
                f"{path}: cannot read the blob: {error.strerror}. Check the disk and its permissions."
            ) from error
        return verified(data, digest, str(path))

    def digests(self, workspace: str) -> Iterator[str]:
        folder = self._root / blob_folder(workspace)
        try:
            return only_digests([path.name for path in folder.iterdir()])
        except FileNotFoundError:
            return iter(())
        except OSError as error:
            raise StoreError(f"{folder}: cannot list the blobs: {error.strerror}.") from error


def _write_whole(path: Path, data: bytes) -> None:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is on the disk."""
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
