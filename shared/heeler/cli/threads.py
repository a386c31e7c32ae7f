"""`heeler threads` and `heeler shadow`."""

from heeler.assistant.deletion import delete_thread
from heeler.assistant.records import Message
from heeler.assistant.shadow import Comparison, comparisons
from heeler.assistant.threads import messages_after, thread_of, threads_of, title_from
from heeler.cli.opening import opened
from heeler.cli.output import say, say_json
from heeler.cli.tables import show_table
from heeler.core.clock import as_datetime
from heeler.core.errors import UsageError
from heeler.core.text import counted
from heeler.core.values import canonical

_LISTED = 50


def run_threads(id: str | None, as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        if id is not None:
            thread = thread_of(app.workspace, id)
            for message in messages_after(app.workspace, id, limit=thread.messages + 1):
                if as_json:
                    say_json(message.model_dump(mode="json"))
                else:
                    _show_message(message)
            return
        found = threads_of(app.workspace, _LISTED)
    if as_json:
        for thread in found:
            say_json(thread.model_dump(mode="json", exclude={"summary", "summarised"}))
    elif found:
        rows = [
            (one.id, _time(one.updated_at), str(one.messages), str(len(one.live)), one.title) for one in found
        ]
        show_table(("ID", "UPDATED (UTC)", "MESSAGES", "LIVE", "TITLE"), rows)
    else:
        say("There is no thread yet. `heeler chat` starts one.")


def run_delete(id: str | None, stack: str | None) -> None:
    if id is None:
        raise UsageError("Say which thread: heeler threads ID --delete")
    with opened(stack=stack) as app:
        delete_thread(app.workspace, id)
    say(f"Deleted the thread {id}.")


def run_shadow(as_json: bool, stack: str | None) -> None:
    with opened(stack=stack) as app:
        found = comparisons(app.workspace, _LISTED)
    if as_json:
        for one in found:
            say_json(one.model_dump(mode="json"))
    elif found:
        for one in reversed(found):
            _show_comparison(one)
        differing = sum(bool(one.differences) for one in found)
        say(f"{differing} of the latest {counted(len(found), 'turn')} differed.")
    else:
        say("No shadow turn has ended yet. Name a candidate under [assistant.shadow] in heeler.toml.")


def _show_message(message: Message) -> None:
    lines = [f"[{message.author}: {title_from(message.content)}]"]
    if message.role != "tool":
        calls = [f"[{call.name} {canonical(call.arguments)}]" for call in message.tool_calls]
        lines = [*message.content.splitlines(), *calls]
    say(f"{_time(message.at)}  {message.role}", *(f"  {line}" for line in lines))


def _show_comparison(one: Comparison) -> None:
    verdict = f"differs in {', '.join(one.differences)}" if one.differences else "the same"
    say(f"{_time(one.at)}  {title_from(one.request)}: {verdict}")
    for name, side in [("live", one.live), ("shadow", one.shadow)] if one.differences else ():
        outcome = side.outcome
        say(f"  {name}: {outcome.ending}, {side.tokens:,} tokens, run {side.turn}")
        say(*(f"    [{call}]" for call in side.calls), f"    {title_from(outcome.answer or outcome.note)}")


def _time(at: float) -> str:
    return f"{as_datetime(at):%Y-%m-%d %H:%M}"
