"""Writes the instruction that opens a round."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from heeler.core.values import Json
from heeler.keepalive import markers
from heeler.keepalive.ledger import Task
from heeler.keepalive.look import Look
from heeler.keepalive.memory import marker_for
from heeler.keepalive.project import TEMPLATE_PATH
from heeler.keepalive.quoting import BREAK, Quoter, link
from heeler.prompts.templates import TemplateError, render
from heeler.services.github.reader import Reader

# Together with the template's own words, these stay under GitHub's limit for a comment.
_SCOPE_CHARS = 4_000
_LIST_CHARS = 15_000
_MAX_CHECKS = 10


def next_marks(look: Look) -> markers.Marks:
    ledger = look.ledger
    round, attempt = ledger.upcoming
    trace = markers.trace_for(ledger.repo, ledger.number, round)
    return markers.Marks(round, attempt, trace, look.snapshot.pull.head_sha, ledger.ticks)


def instruction(look: Look, reader: Reader) -> str:
    """Called only when a round is due, so it may fetch what it quotes. Raises TemplateError."""
    project, marks = look.project, next_marks(look)
    if project.template_fault:
        raise TemplateError(project.template_fault)
    source, origin = _built_in(), "instruction.md"
    if project.template is not None:
        source, origin = project.template, TEMPLATE_PATH
    text = render(source, _variables(look, marks), origin=origin).strip()
    if not text:
        raise TemplateError(
            f"{origin}:1: the template gives no text. Write an instruction, or delete the file."
        )

    mention = project.settings.agents[look.ledger.agent].mention
    if not mention and text.startswith("<"):
        text = BREAK + text  # or a comment at its start would be read as one more marker
    signature = f"<sub>Posted by Heeler. Trace `{marks.trace}`.</sub>"
    return markers.opening(marks) + "\n\n".join(
        filter(
            None,
            (mention, text, signature, f"{marker_for(look.ledger, look.reviews)}\n{markers.closing(marks)}"),
        )
    )


def quoter_for(look: Look) -> Quoter:
    return Quoter(agent.mention for agent in look.project.settings.agents.values())


@cache
def _built_in() -> str:
    return files(__package__).joinpath("instruction.md").read_text(encoding="utf-8")


def _variables(look: Look, marks: markers.Marks) -> dict[str, Json]:
    """Everything that came from the pull request is quoted here, so no template can forget to."""
    ledger, pull, quote = look.ledger, look.snapshot.pull, quoter_for(look)
    scope = look.snapshot.checklist.scope
    return {
        "round": marks.round,
        "attempt": marks.attempt,
        "max_rounds": ledger.cap(look.project.settings.keepalive),
        "trace": marks.trace,
        "reason": look.decision.reason.value,
        "agent": ledger.agent,
        "repo": ledger.repo,
        "pr": ledger.number,
        "title": quote.line(pull.title),
        "base": quote.line(pull.base_ref),
        "head": quote.line(pull.head_ref),
        "scope": quote.block(scope, _SCOPE_CHARS) if scope.strip() else "",
        "tasks": _listed([task for task in ledger.tasks if task.section == "tasks"], quote),
        "acceptance": _listed([task for task in ledger.tasks if task.section == "acceptance"], quote),
        "next_task": next((task.number for task in ledger.tasks if not task.done), None),
        "tasks_done": ledger.tasks_done,
        "tasks_total": len(ledger.tasks),
        "failing_checks": [
            {"name": quote.line(check.name, 200), "url": quote.line(link(check.url), 600)}
            for check in look.snapshot.ci.failed[:_MAX_CHECKS]
        ],
    }


def _listed(tasks: Sequence[Task], quote: Quoter) -> str:
    """Where not all fit, the open ones come first."""
    lines: dict[int, str] = {}
    room = _LIST_CHARS
    for task in sorted(tasks, key=lambda task: task.done):
        line = f"- [{'x' if task.done else ' '}] {task.number}. {quote.line(task.text, 1_000)}"
        room -= len(line) + 1
        if room < 0:
            break
        lines[task.number] = line
    left_out = len(tasks) - len(lines)
    rest = [f"\nAnd {left_out} more, in the description."] if left_out else []
    return "\n".join([*(lines[number] for number in sorted(lines)), *rest])
