"""The writing half of the GitHub client. Each method is one request, which is never tried again."""

from collections.abc import Mapping

from heeler.core.values import Json
from heeler.services.github import shapes
from heeler.services.github.models import Comment
from heeler.services.github.names import repo_path
from heeler.services.github.ports import Meter
from heeler.services.github.replies import Reply
from heeler.services.github.transport import Transport


class Writer:
    """After Unavailable, the write may have been made. After any other HeelerError, it was not."""

    def __init__(self, transport: Transport, meter: Meter) -> None:
        self._transport = transport
        self._meter = meter

    def create_comment(self, repo: str, number: int, body: str) -> Comment:
        path = repo_path(repo, "issues", number, "comments")
        return self._send("POST", path, {"body": body}).parse(shapes.comment)

    def edit_comment(self, repo: str, comment_id: int, body: str) -> Comment:
        path = repo_path(repo, "issues", "comments", comment_id)
        return self._send("PATCH", path, {"body": body}).parse(shapes.comment)

    def add_label(self, repo: str, number: int, name: str) -> None:
        path = repo_path(repo, "issues", number, "labels")
        self._send("POST", path, {"labels": [name]}).parse(shapes.array)

    def repository_dispatch(self, repo: str, event_type: str, payload: Mapping[str, Json]) -> None:
        path = repo_path(repo, "dispatches")
        self._dispatch(path, {"event_type": event_type, "client_payload": dict(payload)})

    def workflow_dispatch(self, repo: str, file: str, ref: str, inputs: Mapping[str, str]) -> None:
        path = repo_path(repo, "actions", "workflows", file, "dispatches")
        self._dispatch(path, {"ref": ref, "inputs": dict(inputs)})

    def _dispatch(self, path: str, body: Json) -> None:
        reply = self._send("POST", path, body)
        if reply.status != 204:
            reply.parse(dict)  # GitHub may instead describe the run that it started.

    def _send(self, verb: str, path: str, body: Json) -> Reply:
        return self._transport.request(verb, path, self._meter, body=body)
