"""Finds the pull requests on a commit, which is all that a webhook about checks names."""

from heeler.store.records import Address, Record
from heeler.store.workspace import Workspace


class OnHead(Record):
    """An index entry of a ledger that has a run."""

    KIND = "keepalive-on-head"

    repo: str
    head: str
    number: int

    @property
    def address(self) -> Address:
        return Address(f"heads#{self.repo.lower()}", f"{self.head}#{self.number:010d}")


def numbers_on(workspace: Workspace, repo: str, head: str, limit: int) -> list[int]:
    partition = OnHead(repo=repo, head=head, number=0).address.partition
    return [one.number for one in workspace.query(OnHead, partition, f"{head}#", limit=limit)]
