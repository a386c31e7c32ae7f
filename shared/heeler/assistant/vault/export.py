"""Writes the vault's notes to a folder, as Markdown files."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from heeler.assistant.vault.notes import VaultNote
from heeler.core.clock import as_datetime
from heeler.core.errors import UsageError
from heeler.core.whole_files import written_whole

_MAX_WORDS_BYTES = 80


class Exported(NamedTuple):
    written: int
    kept: int
    """Files that were there already."""


def file_name(note: VaultNote) -> str:
    """Safe on any system, whatever the title, and unlike any other note's."""
    words = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", note.title).lower()))
    words = words.encode()[:_MAX_WORDS_BYTES].decode(errors="ignore").rstrip("-")
    return "-".join(filter(None, [f"{as_datetime(note.created_at):%Y-%m-%d}", words, note.id])) + ".md"


def export(notes: Iterable[VaultNote], folder: Path) -> Exported:
    """A file that is there is left alone: a note never changes, so any difference is the owner's edit."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        new = [_write(folder / file_name(note), note.text) for note in notes]
    except OSError as error:
        why = "It is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"The vault cannot be written to {folder}. {why}.") from None
    return Exported(sum(new), len(new) - sum(new))


def _write(path: Path, text: str) -> bool:
    if os.path.lexists(path):
        return False
    with written_whole(path, replace=False, durable=False) as file:
        file.write(text.encode(errors="replace"))
    return True
