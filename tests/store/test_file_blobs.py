"""What only the blob store on files has to get right."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from heeler.store.sqlite.file_blobs import FileBlobs
from heeler.store.table import StoreError


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("workspace", ["..", "../beside", "{folder}/beside", ".", ""])
def test_no_workspace_leads_out_of_a_folder_of_its_own(tmp_path, workspace):
    FileBlobs(tmp_path / "blobs").put(workspace.format(folder=tmp_path), b"data")
    assert [path.parent.parent for path in files(tmp_path)] == [tmp_path / "blobs"]


def test_only_the_owner_can_read_a_blob(tmp_path):
    FileBlobs(tmp_path / "blobs").put("w", b"data")
    assert [path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")] == [0, 0, 0]


def test_a_full_disk_leaves_no_part_of_a_blob(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match="cannot write the blob: No space left"):
        FileBlobs(tmp_path).put("w", b"data")
    assert files(tmp_path) == []


def test_a_blob_and_the_folders_that_name_it_are_flushed_to_disk(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor).st_ino))
    blobs = FileBlobs(tmp_path / "blobs")
    for _ in range(2):
        flushed.clear()
        blobs.put("w", b"data")
        [blob] = files(tmp_path)
        assert sorted(flushed) == sorted(path.stat().st_ino for path in (blob, *blob.parents[:3]))
        flushed.clear()
        second = blob.with_name(blobs.put("w", b"more"))
        assert flushed == [second.stat().st_ino, blob.parent.stat().st_ino]
        shutil.rmtree(tmp_path / "blobs")


def test_a_root_that_is_a_file_is_named_in_the_error(tmp_path):
    (tmp_path / "blobs").touch()
    with pytest.raises(StoreError, match=r"blobs/w/0+: cannot read"):
        FileBlobs(tmp_path / "blobs").get("w", "0" * 64)


def test_racing_writers_of_one_blob_each_read_it_whole(tmp_path):
    blobs, data = FileBlobs(tmp_path), b"x" * 500_000
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: blobs.get("w", blobs.put("w", data)), range(8))) == {data}
    assert len(files(tmp_path)) == 1
