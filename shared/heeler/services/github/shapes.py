"""Turns GitHub's JSON into our models. Only a field that we cannot do without is required."""

from datetime import UTC, datetime

from heeler.core.values import Json
from heeler.services.github.models import (
    CheckRun,
    Comment,
    Commit,
    CommitStatus,
    IssueEvent,
    ListedPull,
    Pull,
    Repository,
    User,
    WorkflowRun,
)


def array(raw: Json) -> list[Json]:
    if not isinstance(raw, list):
        raise TypeError("not an array")
    return raw


def user(raw: Json) -> User:
    return User(login=raw["login"], is_bot=raw.get("type") == "Bot")


def repository(raw: Json) -> Repository:
    return Repository(full_name=raw["full_name"], default_branch=raw["default_branch"])


def branch_head(raw: Json) -> str:
    sha = raw["commit"]["sha"]
    if not isinstance(sha, str):
        raise TypeError("not a SHA")
    return sha


def label(raw: Json) -> str | None:
    name = raw if isinstance(raw, str) else _dig(raw, "name")
    return name if isinstance(name, str) else None


def listed_pull(raw: Json) -> ListedPull:
    return ListedPull(
        number=raw["number"],
        labels=tuple(filter(None, map(label, raw.get("labels") or ()))),
        head_sha=raw["head"]["sha"],
        updated_at=raw.get("updated_at") or raw["created_at"],
    )


def pull(raw: Json) -> Pull:
    return Pull(
        **dict(listed_pull(raw)),
        title=raw.get("title") or "",
        body=raw.get("body") or "",
        url=raw.get("html_url") or "",
        author=_someone(raw.get("user")),
        author_association=raw.get("author_association") or "NONE",
        is_open=raw["state"] == "open",
        merged=bool(raw.get("merged") or raw.get("merged_at")),
        head_ref=raw["head"]["ref"],
        head_repo=_dig(raw, "head", "repo", "full_name"),
        base_ref=raw["base"]["ref"],
        mergeable=raw.get("mergeable"),
        mergeable_state=raw.get("mergeable_state") or "unknown",
    )


def comment(raw: Json) -> Comment:
    return Comment(
        id=raw["id"],
        author=_someone(raw.get("user")),
        body=raw.get("body") or "",
        url=raw.get("html_url") or "",
        created_at=raw["created_at"],
        updated_at=raw.get("updated_at") or raw["created_at"],
    )


def issue_event(raw: Json) -> IssueEvent | None:
    """GitHub keeps adding kinds of event. One with no id or time is of no use, and must not hide the rest."""
    created_at = _time(raw.get("created_at"))
    if raw.get("id") is None or created_at is None:
        return None
    return IssueEvent(
        id=raw["id"],
        event=raw.get("event") or "",
        actor=_someone(raw.get("actor")),
        label=label(raw.get("label")),
        created_at=created_at,
    )


def commit(raw: Json) -> Commit:
    return Commit(
        sha=raw["sha"],
        author=_someone(raw.get("author")),
        parents=tuple(parent["sha"] for parent in raw.get("parents") or ()),
        committed_at=_time(_dig(raw, "commit", "committer", "date")),
    )


def check_run(raw: Json) -> CheckRun:
    return CheckRun(
        id=raw["id"],
        name=raw.get("name") or "",
        status=_status(raw),
        conclusion=raw.get("conclusion"),
        started_at=_time(raw.get("started_at")),
        url=raw.get("html_url") or raw.get("details_url"),
        app_id=_dig(raw, "app", "id"),
        suite_id=_dig(raw, "check_suite", "id"),
    )


def commit_status(raw: Json) -> CommitStatus:
    return CommitStatus(
        id=raw["id"],
        context=raw.get("context") or "default",
        state=raw["state"],
        url=raw.get("target_url"),
        created_at=raw.get("created_at") or raw["updated_at"],
    )


def workflow_run(raw: Json) -> WorkflowRun:
    return WorkflowRun(
        id=raw["id"],
        name=raw.get("name") or raw.get("path") or f"workflow {raw['workflow_id']}",
        workflow_id=raw["workflow_id"],
        event=raw.get("event") or "",
        run_attempt=raw.get("run_attempt") or 1,
        status=_status(raw),
        conclusion=raw.get("conclusion"),
        started_at=raw.get("run_started_at") or raw["created_at"],
        url=raw.get("html_url") or "",
        suite_id=raw.get("check_suite_id"),
    )


def may_write(raw: Json) -> bool:
    # `permission` gives a custom role's base, and maintain as write.
    return raw["permission"] in ("admin", "maintain", "write")


def _someone(raw: Json) -> User | None:
    """A deleted account is null, and a commit's unknown author may be an empty object."""
    return user(raw) if _dig(raw, "login") else None


def _status(run: Json) -> str:
    return run.get("status") or ("completed" if run.get("conclusion") else "queued")


def _time(raw: Json) -> datetime | None:
    """None for what is no time: a commit's date is whatever its author's machine said."""
    try:
        time = datetime.fromisoformat(raw)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        return None


def _dig(raw: Json, *keys: str) -> Json:
    for key in keys:
        raw = raw.get(key) if isinstance(raw, dict) else None
    return raw
