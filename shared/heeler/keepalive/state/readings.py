"""Keeps what was found in a pull request's diff, so that each head is read only once."""

from heeler.keepalive.verdict.findings import Finding
from heeler.store.records import Address, Part, Record


class Reading(Part):
    """Holds the result of reading one diff."""

    findings: tuple[Finding, ...] = ()
    paths: tuple[str, ...] | None = None
    """These are the changed files. It is None if the forge did not list them all."""
    code: str = ""
    prose: str = ""
    """`code` and `prose` are fingerprints of the changes to each kind of file, and empty if there is none."""

    @property
    def files(self) -> int | None:
        return None if self.paths is None else len(self.paths)


class StoredReading(Record):
    """Holds the reading of a pull request's latest head. Losing it costs only requests."""

    KIND = "keepalive-reading"
    IS_CACHE = True

    repo: str
    number: int
    inputs: str
    """This is a digest of all that the reading depends on, such as the head and `protected_paths`."""
    reading: Reading

    @staticmethod
    def at(repo: str, number: int) -> Address:
        return Address(f"reading#{repo.lower()}#{number}", "reading")

    @property
    def address(self) -> Address:
        return self.at(self.repo, self.number)
