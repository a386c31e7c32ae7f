"""What a reply means: its time, its cost, its next page, and the error that it stands for."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cached_property, lru_cache
from typing import TypeVar

from heeler.core.durations import format_duration
from heeler.core.values import Json
from heeler.forge.errors import BadToken, Forbidden, ForgeError, NotFound, RateLimited, Rejected, Unavailable
from heeler.forge.github.rest.ports import Usage

T = TypeVar("T")

_DEFAULT_WAIT = 60.0
_LONGEST_WAIT = 86_400.0
_LONGEST_QUOTE = 300
_NUMBER = re.compile(r"[0-9]{1,12}(?:\.[0-9]+)?")
_SPEAKS_OF_A_LIMIT = re.compile(r"rate limit|abuse detection", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    request: str
    """The verb and path, to name in an error."""
    status: int
    headers: Mapping[str, str] = field(repr=False)
    text: str = field(repr=False)
    token: str = field(repr=False)
    """To strike out of whatever is quoted from the reply."""

    @cached_property
    def data(self) -> Json:
        """None if the text is not JSON."""
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None

    @property
    def date(self) -> datetime | None:
        return _date(self.headers.get("date", ""))

    @property
    def next_link(self) -> str | None:
        if not (link := self.headers.get("link")):
            return None
        import httpx2  # slow to load

        links = httpx2.Response(self.status, headers={b"link": link.encode()}).links
        return links.get("next", {}).get("url")

    @property
    def message(self) -> str:
        """GitHub's own words for a failure, fit to show. Empty if it gave none."""
        if not isinstance(self.data, dict):
            return ""
        details = self.data.get("errors")
        parts = [self.data.get("message"), *map(_detail, details if isinstance(details, list) else [details])]
        return self.quote("; ".join(part for part in parts if part and isinstance(part, str)))

    @cached_property
    def usage(self) -> Usage:
        limit, remaining = self._number("x-ratelimit-limit"), self._number("x-ratelimit-remaining")
        reset, date = self._number("x-ratelimit-reset"), self.date
        resets_in = max(0.0, reset - date.timestamp()) if reset is not None and date else None
        return Usage(
            charged=self.status not in (304, 401),  # a token that GitHub does not know has no limit to spend
            limit=None if limit is None else int(limit),
            resets_in=resets_in,
            blocked_for=self._blocked_for(remaining, resets_in),
        )

    @property
    def forbidden(self) -> bool:
        """By GitHub itself, and for good: not by a rate limit, nor by a proxy's error page."""
        return self.status == 403 and bool(self.message) and self.usage.blocked_for is None

    @property
    def withheld(self) -> bool:
        """The token may not see it, or this server has no such thing, or no longer."""
        return self.forbidden or self.status in (404, 410)

    def parse(self, read: Callable[[Json], T]) -> T:
        """What `read` makes of a successful reply's JSON. Any other reply raises its error."""
        if not 200 <= self.status < 300:
            raise self.error()
        try:
            return read(self.data)
        except (LookupError, TypeError, AttributeError, ValueError):
            pass  # Not chained, because it quotes the reply.
        raise Unavailable(
            f"The reply to {self.request} is not the JSON that GitHub sends. "
            "If this goes on, check GITHUB_API_URL and any proxy.",
            self.status,
        )

    def error(self) -> ForgeError | RateLimited:
        said = f"{self.status}: {self.message}" if self.message else str(self.status)
        if (wait := self.usage.blocked_for) is not None:
            left = format_duration(timedelta(seconds=wait))
            limited = RateLimited(f"GitHub's rate limit stopped {self.request}. Try again in {left}.", wait)
            limited.logged = True  # The request's meter has seen this reply.
            return limited
        if self.status == 401:
            return BadToken(
                f"GitHub does not accept the token ({said}). It may be mistyped, expired or revoked: "
                "set GITHUB_TOKEN to a new one.",
                self.status,
            )
        if self.status in (403, 422) and "to create or update workflow" in self.message:
            # The header of accepted permissions names only the endpoint's own, which the token has.
            return Forbidden(
                "That would change a workflow file on the branch, which needs the `workflows` permission "
                "(for a classic token, the `workflow` scope). Give it to the App or the token, or do this by "
                f"hand. GitHub said {said}",
                self.status,
            )
        if self.status == 403:
            return Forbidden(f"GitHub forbids {self.request} ({said}). {self._needs()}", self.status)
        if self.status == 404:
            return NotFound(
                f"GitHub found nothing for {self.request} ({said}). The repository may not exist, or the "
                "token cannot see it: check the name, and the token's access to the repository.",
                self.status,
            )
        if 400 <= self.status < 500:
            return Rejected(f"GitHub rejected {self.request} ({said}).", self.status)
        return Unavailable(f"GitHub failed to answer {self.request} ({said}). Try again later.", self.status)

    def quote(self, text: str) -> str:
        """The server's text as one short line, without the token."""
        text = text.replace(self.token, "***") if self.token else text
        printable = "".join(c if c.isprintable() else " " for c in text)
        return " ".join(printable.split())[:_LONGEST_QUOTE]

    def _needs(self) -> str:
        # Commas join permissions that are needed together; semicolons part the sets that would each do.
        accepted = self.quote(self.headers.get("x-accepted-github-permissions", ""))
        if not accepted:
            return "Check the token's permissions."
        return f"Give the token this permission: {re.sub(' ?; ?', ', or ', accepted)}."

    def _blocked_for(self, remaining: float | None, resets_in: float | None) -> float | None:
        if self.status not in (403, 429):
            return None
        wait = self._number("retry-after")
        signs = self.status == 429, wait is not None, remaining == 0, _SPEAKS_OF_A_LIMIT.search(self.message)
        if not any(signs):
            return None
        # With requests remaining this is a secondary limit, and the reset time is not about it.
        if wait is None and not remaining:
            wait = resets_in
        return _DEFAULT_WAIT if wait is None else min(max(wait, 1.0), _LONGEST_WAIT)

    def _number(self, header: str) -> float | None:
        text = self.headers.get(header, "").strip()
        return float(text) if _NUMBER.fullmatch(text) else None


@lru_cache(maxsize=4)  # all the replies of one second have the same
def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _detail(error: Json) -> Json:
    if not isinstance(error, dict):
        return error
    return error.get("message") or " ".join(str(error[key]) for key in ("field", "code") if key in error)
