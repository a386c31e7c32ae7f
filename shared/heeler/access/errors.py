"""The ways in which access is refused."""

from heeler.core.errors import HeelerError, UsageError


class NotSignedIn(HeelerError):
    """A token or a pairing code is missing, wrong, revoked or out of date."""


class Unknown(UsageError):
    """There is no such workspace, member or device."""


class Refused(HeelerError):
    """The change does not fit how things stand."""
