"""What a person pipes into a command."""

import io

import pytest

from heeler.cli.files import read_secret


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_piped_secret_loses_only_its_byte_order_mark_and_its_last_line_end(monkeypatch, encoding):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("a\r\nb\rc \r\n".encode(encoding))))

    assert read_secret("Key") == "a\r\nb\rc "
