"""Prints what each sweep decided."""

import logging
import threading

from heeler.cli.output import say, say_json
from heeler.core.values import Json
from heeler.keepalive.look import Look
from heeler.keepalive.plan import Plan
from heeler.keepalive.reasons import Reason, Verdict
from heeler.keepalive.survey import Sweep

log = logging.getLogger(__name__)


class SweepPrinter:
    """As JSON, every pull request each time. For a person, only what is new."""

    def __init__(self, *, as_json: bool, dry_run: bool) -> None:
        self.faulted = False
        self._as_json = as_json
        self._dry_run = dry_run
        self._last: dict[str, set[str]] = {}
        self._lock = threading.Lock()

    def __call__(self, sweep: Sweep) -> None:
        plans = [plan for plan in sweep.plans if plan.look.decision.reason is not Reason.NOT_OPTED_IN]
        lines = [self._line(plan) for plan in plans]
        if sweep.project and not sweep.faults and not plans:
            labels = " or ".join(sweep.project.settings.keepalive.labels)
            lines = [f"{sweep.repo}: no open pull request has the label {labels or 'to opt it in'}."]
        warning = sweep.config_fault or ""
        with self._lock:
            known = self._last.get(sweep.repo, set())
            self._last[sweep.repo] = {*lines, *sweep.faults, warning}
            if warning and warning not in known:
                log.warning("%s", warning)
            if self._as_json:
                for plan in plans:
                    say_json(as_json(plan.look))
            elif news := [line for line in lines if line not in known]:
                say(*news)
            for fault in sweep.faults:
                if fault not in known:
                    self.fault(fault)

    def fault(self, message: str) -> None:
        self.faulted = True
        log.error("%s", message)

    def _line(self, plan: Plan) -> str:
        decision, (done, total) = plan.look.decision, plan.look.progress
        parts = [
            plan.ledger.name,
            verdict_of(decision.reason),
            f"{done}/{total} tasks",
            f"{decision.message} {decision.advice}".strip(),
        ]
        if self._dry_run and plan.writes:
            parts.append("Would: " + "; ".join(write.summary for write in plan.writes) + ".")
        return "  ".join(parts)


def verdict_of(reason: Reason) -> str:
    return "done" if reason is Reason.DONE else f"{reason.verdict} ({reason})"


def as_json(look: Look) -> dict[str, Json]:
    ledger, decision = look.ledger, look.decision
    done, total = look.progress
    return {
        "repo": ledger.repo,
        "pr": ledger.number,
        "decision": decision.verdict.value,
        "reason": decision.reason.value,
        "round": ledger.upcoming[0] if decision.verdict is Verdict.ROUND else ledger.rounds,
        "tasks_done": done,
        "tasks_total": total,
    }
