"""The blob store on one machine: a folder for each workspace, a file for each blob."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from heeler.core.whole_files import PRIVATE, sync_folder, written_whole
from heeler.store.blobs import blob_folder, blob_name, digest_of, missing, only_digests, verified
from heeler.store.table import StoreError


class FileBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._named: set[Path] = set()
        """The names of these folders are on the disk."""

    def put(self, workspace: str, data: bytes) -> str:
        digest = digest_of(data)
        path = self._root / blob_name(workspace, digest)
        try:
            self._make_folder(path.parent)
            if path.exists() and path.read_bytes() == data:
                sync_folder(path.parent)  # whoever wrote it may have been killed before that
            else:
                with written_whole(path, mode=PRIVATE) as file:
                    file.write(data)
        except OSError as error:
            raise StoreError(
                f"{path}: cannot write the blob: {error.strerror}. Check the disk's space and permissions."
            ) from error
        return digest

    def get(self, workspace: str, digest: str) -> bytes:
        path = self._root / blob_name(workspace, digest)
        try:
            try:
                data = path.read_bytes()
            except FileNotFoundError:
                data = (self._root / blob_name(workspace, digest, in_trash=True)).read_bytes()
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

    def sizes(self, workspace: str, *, in_trash: bool = False) -> dict[str, int]:
        folder, sizes = self._root / blob_folder(workspace, in_trash=in_trash), {}
        with _if_there(folder, "list the blobs"):
            for name in only_digests([path.name for path in folder.iterdir()]):
                with suppress(FileNotFoundError):
                    sizes[name] = (folder / name).stat().st_size
        return sizes

    def trash(self, workspace: str, digest: str) -> None:
        path = self._root / blob_name(workspace, digest)
        target = self._root / blob_name(workspace, digest, in_trash=True)
        with _if_there(path, "delete the blob"):
            target.parent.mkdir(mode=0o700, exist_ok=True)
            path.replace(target)

    def discard(self, workspace: str, digest: str) -> None:
        path = self._root / blob_name(workspace, digest, in_trash=True)
        with _if_there(path, "delete the blob"):
            path.unlink()

    def _make_folder(self, folder: Path) -> None:
        if folder in self._named and folder.is_dir():
            return
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(self._root)
        sync_folder(self._root.parent)
        self._named.add(folder)


@contextmanager
def _if_there(path: Path, task: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        pass
    except OSError as error:
        raise StoreError(f"{path}: cannot {task}: {error.strerror}. Check its permissions.") from error
