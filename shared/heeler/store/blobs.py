"""The blob store's interface: large values, kept by the hash of their content."""

from typing import Protocol

from heeler.core.errors import HeelerError


class MissingBlob(HeelerError):
    pass


class Blobs(Protocol):
    def put(self, workspace: str, data: bytes) -> str:
        """Stores `data` for good and returns its SHA-256, in hex."""

    def get(self, workspace: str, digest: str) -> bytes:
        """Raises MissingBlob if there is none, and StoreError if its content does not match its hash."""
