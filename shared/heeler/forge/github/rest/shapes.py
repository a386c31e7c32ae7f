"""Turns GitHub's JSON into our models. Only a field that we cannot do without is required."""

from datetime import UTC, datetime

from heeler.core.values import Json, digest
from heeler.forge.github.models import (
    Branch,
    CheckRun,
    CommitStatus,
    Comparison,
    GitHubListedPull,
    GitHubPull,
    GitHubRepository,
    Job,
    OwnedRepository,
    RequiredChecks,
    Workflow,
    WorkflowRun,
)
from heeler.forge.merged import ClosedPull
from heeler.forge.models import (
    Annotation,
    ChangedFile,
    Comment,
    Commit,
    Diff,
    Event,
    EventKind,
    Issue,
    MergeState,
    Reaction,
    Review,
    ReviewComment,
    ReviewState,
    User,
)

# What is read is also stored, a hundred to a page.
_LONGEST_OUTPUT = 4_000

_MOST_COMPARED = 300
"""A comparison lists no more files than this."""
_FILE_STATUSES = {"added": "added", "copied": "added", "removed": "removed", "renamed": "renamed"}
_MERGE_METHODS = {
    "merge": "allow_merge_commit",
    "squash": "allow_squash_merge",
    "rebase": "allow_rebase_merge",
}
_EVENT_KINDS = {
    "labeled": EventKind.LABELED,
    "ready_for_review": EventKind.READY,
    "closed": EventKind.CLOSED,
    "reopened": EventKind.REOPENED,
    "merged": EventKind.MERGED,
    "unlabeled": EventKind.UNLABELED,
    "added_to_merge_queue": EventKind.QUEUED,
    "removed_from_merge_queue": EventKind.DEQUEUED,
}
_REVIEW_STATES = {
    "APPROVED": ReviewState.APPROVED,
    "CHANGES_REQUESTED": ReviewState.CHANGES_REQUESTED,
    "DISMISSED": ReviewState.DISMISSED,
}
# Some tokens see a member whose membership is private as only a contributor.
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR")


def array(raw: Json) -> list[Json]:
    if not isinstance(raw, list):
        raise TypeError("not an array")
    return raw


def user(raw: Json) -> User:
    return User(login=raw["login"], is_bot=raw.get("type") == "Bot")


def repository(raw: Json) -> GitHubRepository:
    granted = raw.get("permissions")
    return GitHubRepository(
        name=raw["full_name"],
        default_branch=raw["default_branch"],
        permissions=None if granted is None else tuple(sorted(name for name in granted if granted[name])),
        private=bool(raw.get("private")),
        archived=bool(raw.get("archived")),
        merge_methods=tuple(name for name, key in _MERGE_METHODS.items() if raw.get(key)),
        clone_url=raw.get("clone_url") or "",
    )


def owned_repository(raw: Json) -> OwnedRepository:
    is_shut = raw.get("archived") or raw.get("disabled") or raw.get("has_pull_requests") is False
    return OwnedRepository(
        name=raw["full_name"],
        is_open=bool(_dig(raw, "permissions", "push")) and not is_shut,
        unproven_branch=None if raw.get("size") else raw.get("default_branch"),
    )


def branch(raw: Json) -> Branch:
    checks = _dig(raw, "protection", "required_status_checks") or {}
    if checks.get("enforcement_level") == "off":
        checks = {}
    names = {*(checks.get("contexts") or ()), *(each["context"] for each in checks.get("checks") or ())}
    return Branch(sha=raw["commit"]["sha"], required=RequiredChecks(names=tuple(sorted(names))))


def rule(raw: Json) -> RequiredChecks | None:
    """None for a rule about something else."""
    if raw.get("type") == "workflows":
        workflows = _dig(raw, "parameters", "workflows") or ()
        return RequiredChecks(names=tuple(each["path"] for each in workflows))
    checks = _dig(raw, "parameters", "required_status_checks")
    if raw.get("type") != "required_status_checks" or not checks:
        return None
    return RequiredChecks(names=tuple(each["context"] for each in checks))


def label(raw: Json) -> str | None:
    name = raw if isinstance(raw, str) else _dig(raw, "name")
    return name if isinstance(name, str) else None


def listed_pull(raw: Json) -> GitHubListedPull:
    labels = tuple(filter(None, map(label, raw.get("labels") or ())))
    ends = [_dig(raw, end, key) for end in ("head", "base") for key in ("ref", "sha")]
    texts = [raw.get(key) or "" for key in ("title", "body")]
    return GitHubListedPull(
        number=raw["number"],
        labels=labels,
        digest=digest([texts, sorted(labels), ends, bool(raw.get("draft"))])[:32],
        draft=bool(raw.get("draft")),
        has_open_box="[ ]" in (raw.get("body") or ""),
        created_at=_time(raw.get("created_at")),
        head_sha=raw["head"]["sha"],
        head_ref=raw["head"]["ref"],
        head_repo=_dig(raw, "head", "repo", "full_name"),
        updated_at=raw.get("updated_at") or raw["created_at"],
    )


def closed_pull(raw: Json) -> ClosedPull:
    return ClosedPull(
        raw["number"], listed_pull(raw).updated_at, _time(raw.get("merged_at")), raw["head"]["sha"]
    )


def pull(raw: Json) -> GitHubPull:
    return GitHubPull(
        **dict(listed_pull(raw)),
        title=raw.get("title") or "",
        body=raw.get("body") or "",
        url=raw.get("html_url") or "",
        author=_someone(raw.get("user")),
        is_open=raw["state"] == "open",
        merged=bool(raw.get("merged") or raw.get("merged_at")),
        base_ref=raw["base"]["ref"],
        merge_state=_merge_state(raw),
        maintainer_can_modify=bool(raw.get("maintainer_can_modify")),
        changed_files=raw.get("changed_files"),
        comment_count=raw.get("comments"),
        reviewers=tuple(
            one["login"] for one in raw.get("requested_reviewers") or () if one and "login" in one
        ),
    )


def issue(raw: Json) -> Issue:
    return Issue(
        number=raw["number"],
        title=raw.get("title") or "",
        body=raw.get("body") or "",
        url=raw.get("html_url") or "",
        author=_someone(raw.get("user")),
        is_open=raw.get("state") != "closed",
        is_pull=raw.get("pull_request") is not None,
        labels=tuple(filter(None, map(label, raw.get("labels") or ()))),
        updated_at=raw["updated_at"],
        created_at=_time(raw.get("created_at")),
    )


def comment(raw: Json) -> Comment:
    return Comment(
        id=raw["id"],
        author=_someone(raw.get("user")),
        body=raw.get("body") or "",
        url=raw.get("html_url") or "",
        created_at=raw["created_at"],
        updated_at=raw.get("updated_at") or raw["created_at"],
        by_insider=raw.get("author_association") in _INSIDERS,
        app=(raw.get("performed_via_github_app") or {}).get("slug"),
    )


def reaction(raw: Json) -> Reaction:
    return Reaction(
        id=raw["id"], content=raw["content"], user=_someone(raw.get("user")), created_at=raw["created_at"]
    )


def review(raw: Json) -> Review | None:
    """None for the token's owner's own draft."""
    if not raw.get("submitted_at") or raw["state"].upper() == "PENDING":
        return None
    return Review(
        id=raw["id"],
        author=_someone(raw.get("user")),
        state=_REVIEW_STATES.get(raw["state"].upper(), ReviewState.COMMENTED),
        body=raw.get("body") or "",
        url=raw.get("html_url") or "",
        commit=raw.get("commit_id") or "",
        submitted_at=raw["submitted_at"],
    )


def review_comment(raw: Json) -> ReviewComment:
    on_file = raw.get("subject_type") == "file"
    # GitHub shows that the code has changed by a null here. `position` is the older field.
    place = raw.get("line", raw.get("position", "not given"))
    return ReviewComment(
        id=raw["id"],
        review_id=raw.get("pull_request_review_id"),
        author=_someone(raw.get("user")),
        body=raw.get("body") or "",
        url=raw.get("html_url") or "",
        path=raw.get("path") or "",
        line=None if on_file else raw.get("line") or raw.get("original_line"),
        outdated=place is None and not on_file,
        reply_to=raw.get("in_reply_to_id"),
        created_at=raw["created_at"],
    )


def issue_event(raw: Json) -> Event | None:
    """GitHub keeps adding kinds of event. One with no id or time is of no use, and must not hide the rest."""
    created_at = _time(raw.get("created_at"))
    if raw.get("id") is None or created_at is None:
        return None
    return Event(
        id=raw["id"],
        kind=_EVENT_KINDS.get(raw.get("event"), EventKind.OTHER),
        name=raw.get("event") or "",
        actor=_someone(raw.get("actor")),
        label=label(raw.get("label")),
        created_at=created_at,
        app=_dig(raw, "performed_via_github_app", "slug"),
    )


def commit(raw: Json) -> Commit:
    return Commit(
        sha=raw["sha"],
        author=_someone(raw.get("author")),
        parents=tuple(parent["sha"] for parent in raw.get("parents") or ()),
        committed_at=_time(_dig(raw, "commit", "committer", "date")),
    )


def changed_file(raw: Json) -> ChangedFile:
    status = _FILE_STATUSES.get(raw.get("status"), "modified")
    return ChangedFile.model_validate(
        {
            "path": raw["filename"],
            "status": status,
            "old_path": raw.get("previous_filename") if status == "renamed" else None,
            "patch": raw.get("patch") or None,
            "is_cut": bool(raw.get("changes")) and not raw.get("patch"),
            "blob": raw.get("sha"),
        }
    )


def diff(raw: Json) -> Diff:
    files = tuple(map(changed_file, array(raw.get("files", []))))
    return Diff(merge_base=raw["merge_base_commit"]["sha"], files=files, complete=len(files) < _MOST_COMPARED)


def comparison(raw: Json) -> Comparison:
    return Comparison(behind_by=raw["behind_by"])


def merge_sha(raw: Json) -> str:
    return str(raw["sha"])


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
        app_slug=_dig(raw, "app", "slug"),
        title=_dig(raw, "output", "title") or "",
        summary=_first_lines(_dig(raw, "output", "summary"), _LONGEST_OUTPUT),
        text=_first_lines(_dig(raw, "output", "text"), _LONGEST_OUTPUT),
        annotations_count=_dig(raw, "output", "annotations_count") or 0,
        completed_at=_time(raw.get("completed_at")),
    )


def annotation(raw: Json) -> Annotation:
    return Annotation(
        path=raw.get("path") or "",
        line=raw.get("start_line") or None,
        level=raw.get("annotation_level") or "notice",
        title=raw.get("title") or "",
        message=_first_lines(raw.get("message"), _LONGEST_OUTPUT),
    )


def job(raw: Json) -> Job:
    return Job(
        id=raw["id"], name=raw.get("name") or "", status=_status(raw), conclusion=raw.get("conclusion")
    )


def workflow(raw: Json) -> Workflow:
    path = raw.get("path") or ""
    return Workflow(
        id=raw["id"], name=raw.get("name") or path, path=path, active=raw.get("state", "active") == "active"
    )


def commit_status(raw: Json) -> CommitStatus:
    return CommitStatus(
        id=raw["id"],
        context=raw.get("context") or "default",
        state=raw["state"],
        url=raw.get("target_url"),
        created_at=raw.get("created_at") or raw["updated_at"],
        description=raw.get("description") or "",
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
        path=(raw.get("path") or "").partition("@")[0],
        display_title=raw.get("display_title") or "",
        head_sha=raw.get("head_sha") or "",
        pulls=tuple(filter(None, (_dig(each, "number") for each in raw.get("pull_requests") or ()))),
    )


def may_write(raw: Json) -> bool:
    # `permission` gives a custom role's base, and maintain as write.
    return raw["permission"] in ("admin", "maintain", "write")


def _merge_state(pull: Json) -> MergeState:
    mergeable, state = pull.get("mergeable"), pull.get("mergeable_state")
    if mergeable is False or state == "dirty":
        return MergeState.CONFLICT
    if mergeable is None:
        return MergeState.UNKNOWN
    return MergeState.BEHIND if state == "behind" else MergeState.CLEAN


def _someone(raw: Json) -> User | None:
    """A deleted account is null, and a commit's unknown author may be an empty object."""
    return user(raw) if _dig(raw, "login") else None


def _first_lines(text: str | None, longest: int) -> str:
    """Cut between lines, or else words: nothing would recognise half of a secret."""
    if not text or len(text) <= longest:
        return text or ""
    return text[:longest].rpartition("\n")[0] or text[:longest].rpartition(" ")[0]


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
