"""Why a notice did not arrive. No message here holds a channel's address, which is a secret."""

from heeler.core.errors import HeelerError


class NotDelivered(HeelerError):
    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Gone(NotDelivered):
    """The channel will never work again."""
