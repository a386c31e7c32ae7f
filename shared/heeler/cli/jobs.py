"""`heeler job`."""

import secrets
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from heeler.app.application import App
from heeler.app.features.jobs import BackgroundJobs
from heeler.assistant.jobs.actions import StartJob
from heeler.assistant.jobs.orders import JobRequest
from heeler.assistant.jobs.records import ANSWER, Job, artifact_of, artifacts_of, job_of, jobs_of, state_of
from heeler.assistant.schedules.actions import SetSchedule, SteerSchedule
from heeler.assistant.threads import thread_of
from heeler.cli.approvals import report
from heeler.cli.chat import adopt_features
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.conveyor.records import OPERATOR, Action, State
from heeler.core.clock import as_datetime
from heeler.core.errors import UsageError
from heeler.core.validation import Invalid, validate
from heeler.core.values import Json
from heeler.store.workspace import Workspace

M = TypeVar("M", bound=BaseModel)

_LISTED = 50


def parsed(model: type[M], given: dict[str, Json], subject: str) -> M:
    """Flags that were left out are None, or an empty list."""
    try:
        return validate(model, {key: one for key, one in given.items() if one not in (None, [])}, subject)
    except Invalid as error:
        raise UsageError(str(error)) from None


def act(app: App, args: StartJob | SetSchedule | SteerSchedule) -> Action:
    """With the operator's approval. Says how far that took it."""
    key, approvals = secrets.token_hex(16), app.engine.conveyor.approvals
    action = approvals.act(app.workspace, key, args.KIND, args.model_dump(mode="json"), OPERATOR)
    report(action)
    return action


def run_start(given: dict[str, Json], thread: str | None, stack: str | None) -> None:
    request = parsed(JobRequest, given, "The job")
    with opened(stack=stack) as app:
        if stack is None:
            adopt_features(app.workspace, None)
        home = thread_of(app.workspace, thread).id if thread else None
        action = act(app, StartJob(order=request.order(app.workspace), thread=home))
    if action.state is State.EXECUTED:
        say(f"A running Heeler does the work. See: heeler job show {action.result['job']}")


def run_list(as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        found = [_described(app.workspace, job) for job in jobs_of(app.workspace, _LISTED)]
    if as_json:
        for job in found:
            say_json(job)
    elif found:
        rows = [(job["id"], job["state"], job["started_at"], job["title"]) for job in found]
        show_table(("ID", "STATE", "STARTED", "TITLE"), rows)
    else:
        say("There is no job yet. `heeler job start` starts one.")


def run_show(id: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        job = job_of(app.workspace, id)
        state = state_of(app.workspace, job)
        artifacts = {artifact.name: artifact.content for artifact in artifacts_of(app.workspace, job)}
    facts = {
        "Job": job.title,
        "State": f"{state}. {job.note}" if job.note else state,
        **job.order.terms,
        "Thread": job.thread,
        "Schedule": job.schedule,
        "Artifacts": ", ".join(artifacts),
    }
    say(*(f"{label}: {value}" for label, value in facts.items() if value))
    if ANSWER in artifacts:
        say("", *artifacts[ANSWER].splitlines())


def run_steer(verb: str, id: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        jobs = app.engine.feature(BackgroundJobs).jobs
        {"pause": jobs.pause, "resume": jobs.resume, "cancel": jobs.cancel}[verb](app.workspace, id)
        say(f"The job is {state_of(app.workspace, job_of(app.workspace, id))}.")


def run_download(id: str, name: str, to: Path | None, stack: str | None) -> None:
    with opened(stack=stack) as app:
        artifact = artifact_of(app.workspace, job_of(app.workspace, id), name)
    path = to or Path(artifact.name)
    try:
        with path.open("xb") as file:
            file.write(artifact.data)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another file with --to.") from None
    say(f"Wrote {path}.")


def _described(workspace: Workspace, job: Job) -> dict[str, Json]:
    return {
        **job.model_dump(mode="json", include={"id", "title", "thread", "schedule", "note"}),
        "state": state_of(workspace, job).value,
        "started_at": as_datetime(job.started_at).isoformat(timespec="seconds"),
    }
