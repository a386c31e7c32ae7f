"""`heeler research`: does the work here, with its progress on stderr and the report on stdout."""

from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import typer

from heeler.app.application import App
from heeler.app.features.research import Research
from heeler.assistant.records import Turn
from heeler.assistant.research.settings import SECTION, Inquiry
from heeler.assistant.threads import messages_after
from heeler.assistant.turns import Turns
from heeler.cli.opening import opened, operator_settings
from heeler.cli.output import complain, safe
from heeler.cli.prompt_run import told_once
from heeler.cli.prompts import as_lines
from heeler.conveyor.records import OPERATOR
from heeler.core.errors import HeelerError, UsageError
from heeler.core.validation import Invalid, validate
from heeler.local.one_run import see_through
from heeler.prompts.orders import MAX_WAIT
from heeler.store.settings import adopt_sections

_SECTIONS = (SECTION, "assistant", "models", "web")
_POLL, _POLL_A_STACK = 0.1, 0.5


def run_research(
    question: str, researchers: int, model: str | None, config: Path | None, stack: str | None
) -> None:
    if stack is not None and config is not None:
        raise UsageError("A stack has its own settings, so --config does not go with --stack.")
    try:
        inquiry = validate(Inquiry, {"question": question, "researchers": researchers}, "Research")
    except Invalid as error:
        raise UsageError(str(error)) from None
    with opened(stack=stack) as app, told_once():
        workspace, inquiries = app.workspace, app.engine.feature(Research).inquiries
        settings = operator_settings(config) if stack is None else {}
        adopt_sections(workspace, settings, _SECTIONS)
        turn = inquiries.start(workspace, inquiry, OPERATOR, model)
        try:
            _follow(app, inquiries.turns, turn, works=stack is None)
        finally:
            inquiries.turns.settle(workspace, turn)
        outcome = inquiries.turns.outcome(workspace, turn.id)
    if outcome is None:
        raise HeelerError(f"The research has not ended. `heeler runs inspect {turn.id}` shows where it is.")
    if not outcome.answer:
        raise HeelerError(outcome.note)
    typer.echo(as_lines(outcome.answer), nl=False)
    if outcome.note:
        complain(outcome.note)


def _follow(app: App, turns: Turns, turn: Turn, *, works: bool) -> None:
    after, is_over = turn.after, False
    with ThreadPoolExecutor(1, thread_name_prefix="research") as pool:
        work = pool.submit(see_through, app, turn.id, MAX_WAIT, works=works)
        try:
            while not is_over:
                is_over = bool(wait([work], _POLL if works else _POLL_A_STACK).done)
                messages = messages_after(app.workspace, turn.thread, after)
                after += len(messages)
                # Another worker may post the ending, which is printed apart.
                ending = turns.outcome(app.workspace, turn.id) if messages else None
                for message in messages:
                    if message.role == "notice" and not (ending and ending.note == message.content):
                        typer.echo(safe(message.content), err=True)
        except BaseException:
            turns.stop(app.workspace, turn.id)
            raise
        work.result()
