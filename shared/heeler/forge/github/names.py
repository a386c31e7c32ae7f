"""Reads the API's address, and builds the paths of requests."""

from functools import lru_cache
from urllib.parse import SplitResult, quote, urlsplit

from heeler.core.errors import UsageError
from heeler.forge.names import shown

DEFAULT_API_URL = "https://api.github.com"


def parse_api_url(text: str) -> SplitResult:
    """Its path has no trailing slash. The error does not quote the text, which may hold a password."""
    try:
        url = urlsplit(text.strip().rstrip("/"))
        sound = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in url.netloc or url.query or url.fragment:
        raise UsageError(
            f"GITHUB_API_URL is not an API's address. Write it as {DEFAULT_API_URL} or "
            "https://HOST/api/v3, with no user name, password or query."
        )
    return url


@lru_cache(maxsize=1024)
def repo_path(repo: str, *parts: str | int) -> str:
    """The API path of something in a repository. No part can reach beyond its own place in it."""
    owner, _, name = repo.partition("/")
    segments = [owner, name, *map(str, parts)]
    if {"", ".", ".."} & set(segments):
        raise UsageError(f'{shown("/".join(segments))} has a part that is empty, "." or "..". Remove it.')
    return "/repos/" + "/".join(quote(segment, safe="") for segment in segments)
