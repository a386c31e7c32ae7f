"""`heeler prompt run`: sends a prompt as a run, does that run's work here, and prints its events."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from heeler.app.application import App
from heeler.app.features.prompts import Prompts
from heeler.cli.opening import opened, operator_settings
from heeler.cli.output import safe
from heeler.cli.prompts import as_lines, prompt_named, summary
from heeler.core.errors import HeelerError, UsageError
from heeler.core.validation import Invalid
from heeler.core.values import Json
from heeler.prompts.settings import SECTION
from heeler.prompts.spending import Tally
from heeler.prompts.variables import Caller
from heeler.runs import reports
from heeler.runs.records import EFFECT, LIVE, Head, partition
from heeler.runs.stream import events_after
from heeler.store.settings import adopt_sections
from heeler.trees.messages import Status

PLACE = "terminal"
"""So that a `heeler watch`, which may not have this shell's keys, leaves the run alone."""
_POLL = 0.01
_POLL_A_STACK = 0.25
_CLOSING_SECONDS = 3.0


def run_prompt(file: str, caller: Caller, model: str | None, config: Path | None, stack: str | None) -> None:
    if stack is not None and config is not None:
        raise UsageError("A stack has its own settings, so --config does not go with --stack.")
    with opened(stack=stack) as app, told_once():
        workspace, feature = app.workspace, app.engine.feature(Prompts)
        prompt = prompt_named(workspace, file)
        if stack is None:
            adopt_sections(workspace, operator_settings(config), [SECTION])
        try:
            id = feature.instances.create(workspace, prompt, caller, model).id
        except Invalid as error:
            raise UsageError(str(error).replace("The instance: model", "--model")) from None
        try:
            run = feature.instances.send(workspace, id, place="" if stack else PLACE).run or ""
            printer, follower = _Printer(), Follower(app, run, works=stack is None)
            try:
                follower.follow(printer.show)
            except (KeyboardInterrupt, BrokenPipeError):
                feature.instances.interrupt(workspace, id, "It was stopped from the terminal.")
                follower.follow(lambda _: None)
                raise
            finally:
                printer.end_line()
            if failure := feature.instances.get(workspace, id).error:
                raise HeelerError(failure)
            _note(_receipt(app.engine.runs.blackboard(workspace, run)["response"], run))
        finally:
            feature.instances.remove(workspace, id)


@contextmanager
def told_once() -> Iterator[None]:
    """A run that fails is logged, and the command's own error says the same."""
    steps = logging.getLogger(reports.__name__)
    level = steps.level
    steps.setLevel(logging.ERROR)
    try:
        yield
    finally:
        steps.setLevel(level)


class Follower:
    """With `works`, it does the work of this one run, and of no other."""

    def __init__(self, app: App, run: str, *, works: bool) -> None:
        self._app, self._run, self._works = app, run, works
        self._cursor: str | None = None
        self._effect: threading.Thread | None = None

    def follow(self, show: Callable[[Json], None]) -> None:
        workspace = self._app.workspace
        while True:
            if self._works:
                self._work()
            head = workspace.get(Head, Head.at(self._run))
            events = events_after(workspace, self._run, self._cursor)
            for event in events:
                self._cursor = event.cursor
                show(event.data)
            if events:
                continue
            if head is None or head.status is not Status.RUNNING:
                break
            time.sleep(_POLL if self._works else _POLL_A_STACK)
        if self._effect:
            self._effect.join(_CLOSING_SECONDS)  # an interrupted call still records what it spent

    def _work(self) -> None:
        workspace, handle = self._app.workspace, self._app.engine.worker.handle
        for prefix in (LIVE, EFFECT):
            for item in workspace.items(partition(self._run), prefix, limit=10):
                if item.due_at is None or item.due_at > workspace.now():
                    continue
                if prefix == LIVE:
                    handle(item.key)
                elif not (self._effect and self._effect.is_alive()):
                    self._effect = threading.Thread(target=handle, args=(item.key,), daemon=True)
                    self._effect.start()


class _Printer:
    """The answer goes to stdout, and all else to stderr."""

    def __init__(self) -> None:
        self._in_line = False

    def show(self, event: Json) -> None:
        if event["type"] == "llm.stream.chunk":
            if event["offset"] == 0:
                self.end_line()
            typer.echo(as_lines(event["text"]), nl=False)
            self._in_line = not event["text"].endswith("\n")
        elif event["type"] == "llm.retry":
            self.end_line()
            ways = {"repair": "Asking for a repair", "fallback": "Asking the fallback model"}
            wait = f" in {event['wait']:.0f} s" if event["wait"] else ""
            _note(f"{event['error']} {ways.get(event['step'], 'Trying again')}{wait}.")

    def end_line(self) -> None:
        if self._in_line:
            self._in_line = False
            typer.echo()


def _receipt(response: Json, run: str) -> str:
    tally = Tally(usage=response["usage"], cost=response["cost"])
    first = response["first_token_seconds"]
    times = (
        f"{'' if first is None else f'first token {first:.2f} s, '}{response['total_seconds']:.2f} s in all"
    )
    early = "" if response["finish_reason"] == "stop" else f" It ended early: {response['finish_reason']}."
    return f"{response['model']}: {summary(tally)}; {times}; run {run}.{early}"


def _note(text: str) -> None:
    typer.echo(safe(text), err=True)
