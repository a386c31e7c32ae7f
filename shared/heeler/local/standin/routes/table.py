"""Every operation that the stand-in answers, by its path in GitHub's OpenAPI spec."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from heeler.core.values import Json
from heeler.local.standin.routes import reads, writes
from heeler.local.standin.routes.call import Call
from heeler.local.standin.wire import NotFound

_MAY_HOLD_SLASHES = {"path", "branch", "ref"}


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    answer: Callable[[Call], Json]
    query: tuple[str, ...] = ()
    """The parameters that it honours. Any other is refused, so that no filter is ignored in silence."""
    status: int = 200

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        def group(name: re.Match[str]) -> str:
            return f"(?P<{name[1]}>{'.+' if name[1] in _MAY_HOLD_SLASHES else '[^/]+'})"

        return re.compile(re.sub(r"\{(\w+)\}", group, self.template))


_REPO = "/repos/{owner}/{repo}"
_ISSUE = _REPO + "/issues/{issue_number}"
_PAGED = ("page", "per_page")

ROUTES = (
    Route("GET", "/user", reads.user),
    Route("GET", _REPO, reads.repository),
    Route("GET", _REPO + "/branches/{branch}", reads.branch),
    Route("GET", _REPO + "/labels", reads.labels, _PAGED),
    Route("GET", _REPO + "/contents/{path}", reads.contents, ("ref",)),
    Route("GET", _REPO + "/collaborators/{username}/permission", reads.permission),
    Route("GET", _REPO + "/pulls", reads.pull_list, (*_PAGED, "state", "sort", "direction")),
    Route("GET", _REPO + "/pulls/{pull_number}", reads.pull),
    Route("GET", _REPO + "/pulls/{pull_number}/commits", reads.commits, _PAGED),
    Route("GET", _ISSUE + "/comments", reads.comments, _PAGED),
    Route("GET", _ISSUE + "/events", reads.events, _PAGED),
    Route("GET", _REPO + "/commits/{ref}/check-runs", reads.check_runs, (*_PAGED, "filter")),
    Route("GET", _REPO + "/commits/{ref}/status", reads.combined_status, _PAGED),
    Route(
        "GET", _REPO + "/actions/runs", reads.workflow_runs, (*_PAGED, "head_sha", "exclude_pull_requests")
    ),
    Route("POST", _ISSUE + "/comments", writes.create_comment, status=201),
    Route("PATCH", _REPO + "/issues/comments/{comment_id}", writes.update_comment),
    Route("POST", _ISSUE + "/labels", writes.add_labels),
    Route("POST", _REPO + "/dispatches", writes.dispatch, status=204),
    Route(
        "POST", _REPO + "/actions/workflows/{workflow_id}/dispatches", writes.dispatch_workflow, status=204
    ),
)


def find(method: str, path: str) -> tuple[Route, dict[str, str]]:
    """The route, and the values of its path's parameters."""
    for route in ROUTES:
        if route.method == method and (match := route.pattern.fullmatch(path)):
            return route, {name: unquote(value) for name, value in match.groupdict().items()}
    raise NotFound
