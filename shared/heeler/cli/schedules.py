"""`heeler schedule`, but for its preview."""

from heeler.assistant.schedules import requests
from heeler.assistant.schedules.actions import Verb
from heeler.assistant.schedules.records import Schedule, revisions_of, schedule_of, schedules_of, slots_of
from heeler.assistant.threads import thread_of
from heeler.cli.chat import adopt_features
from heeler.cli.jobs import act, parsed
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.conveyor.records import Action, State
from heeler.core.values import Json


def run_add(given: dict[str, Json], thread: str | None, stack: str | None) -> None:
    request = parsed(requests.ScheduleRequest, given, "The schedule")
    with opened(stack=stack) as app:
        if stack is None:
            adopt_features(app.workspace, None)
        home = thread_of(app.workspace, thread).id if thread else None
        _say_next(act(app, requests.adding(app.workspace, request, home)))


def run_edit(id: str, given: dict[str, Json], stack: str | None) -> None:
    edit = parsed(requests.ScheduleEdit, given, "The schedule")
    with opened(stack=stack) as app:
        _say_change(act(app, requests.editing(app.workspace, id, edit)))


def run_roll_back(id: str, revision: int | None, stack: str | None) -> None:
    with opened(stack=stack) as app:
        _say_change(act(app, requests.rolling_back(app.workspace, id, revision)))


def run_steer(verb: Verb, id: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        act(app, requests.steering(app.workspace, id, verb))


def run_list(as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        found = sorted(schedules_of(app.workspace), key=lambda one: (one.next_at is None, one.next_at or 0))
    if as_json:
        for one in found:
            fields = one.model_dump(mode="json", include={"id", "thread", "revision", "paused"})
            say_json({**fields, "state": one.state, "next": _next(one), **one.plan.model_dump(mode="json")})
    elif found:
        rows = [(one.id, one.state, _next(one) or "", _briefly(one), one.plan.name) for one in found]
        show_table(("ID", "STATE", "NEXT", "WHEN", "NAME"), rows)
    else:
        say("There is no schedule yet. `heeler schedule add` adds one.")


def run_show(id: str, stack: str | None) -> None:
    with opened(stack=stack) as app:
        schedule = schedule_of(app.workspace, id)
        slots, revisions = slots_of(app.workspace, id), revisions_of(app.workspace, id)
    plan, local = schedule.plan, schedule.plan.timing.local
    state = f"paused. {schedule.paused}" if schedule.paused else schedule.state
    facts = {**plan.terms, "State": state, "Next": _next(schedule), "Thread": schedule.thread}
    say(*(f"{label}: {value}" for label, value in facts.items() if value))
    say("", *plan.order.text.splitlines(), "")
    rows = [(str(one.number), local(one.at), one.plan.timing.describe()) for one in revisions]
    show_table(("REVISION", "MADE", "WHEN"), rows)
    if slots:
        say("")
        past = [(local(slot.at), slot.result, slot.job or "", slot.detail) for slot in slots]
        show_table(("SLOT", "RESULT", "JOB", "DETAIL"), past)


def _next(schedule: Schedule) -> str | None:
    return None if schedule.next_at is None else schedule.plan.timing.local(schedule.next_at)


def _briefly(schedule: Schedule) -> str:
    timing = schedule.plan.timing
    return timing.cron or ("once" if timing.at else f"every {timing.interval}")


def _say_change(action: Action) -> None:
    say(*action.card.body.splitlines())
    _say_next(action)


def _say_next(action: Action) -> None:
    if action.state is State.EXECUTED and action.result["next"]:
        say(f"The schedule {action.result['schedule']} is next due at {action.result['next']}.")
