from pathlib import Path

import pytest

from heeler.core.text import NotText, counted, decode, read_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_common_encoding_and_line_end_gives_the_same_text(encoding):
    assert decode("café\r\n🐕\rend\n".encode(encoding), "a.lua") == "café\n🐕\nend\n"


def test_an_empty_file_is_empty_text():
    assert decode(b"", "a.lua") == ""


@pytest.mark.parametrize(
    "data",
    [b"a\nb\n\xe9!", b"\xef\xbb\xbfa\nb\n\xe9!", b"a\rb\r\xe9!", "Ċ\nb\n".encode("utf-16") + b"!"],
    ids=["latin-1", "after a mark", "old line ends", "cut utf-16"],
)
def test_an_error_names_the_line(data):
    with pytest.raises(NotText, match=r"^a\.lua:3: .*Save the file as UTF-8"):
        decode(data, "a.lua")


def test_only_one_is_singular():
    assert [counted(number, "task") for number in range(3)] == ["0 tasks", "1 task", "2 tasks"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_a_files_limit_is_in_characters_whatever_its_encoding(tmp_path, encoding):
    (path := tmp_path / "a").write_text("🐕" * 10, encoding=encoding)
    assert read_file(path, "a", 10) == "🐕" * 10
    with pytest.raises(NotText, match="at most 9 characters"):
        read_file(path, "a", 9)


def test_an_endless_file_is_refused():
    with pytest.raises(NotText, match="at most 1,000 characters"):
        read_file(Path("/dev/zero"), "a", 1000)
