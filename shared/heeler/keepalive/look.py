"""One look at a pull request: a fresh snapshot, the ledger brought up to date, and the decision.

It writes nothing, so the run, the poll, the guards, `--dry-run` and `why` all share it.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from heeler.keepalive import labels
from heeler.keepalive.ci import sum_up
from heeler.keepalive.decide import decide, is_vouched_for
from heeler.keepalive.identities import is_self
from heeler.keepalive.ledger import Ledger, Standing, ledger_of
from heeler.keepalive.pauses import pause_on
from heeler.keepalive.project import Project
from heeler.keepalive.reasons import Decision, Reason
from heeler.keepalive.reconcile import reconcile
from heeler.keepalive.snapshot import Snapshot
from heeler.services.github.errors import NotFound
from heeler.services.github.models import Pull, Review
from heeler.services.github.reader import Reader
from heeler.store.workspace import Workspace

_ABOVE_ESCALATION = (Reason.NEEDS_HUMAN, Reason.PAUSED, Reason.CLOSED, Reason.NOT_OPTED_IN, Reason.BAD_CONFIG)


@dataclass(frozen=True)
class Look:
    project: Project
    snapshot: Snapshot
    stored: Ledger
    """As it was read."""
    reconciled: Ledger
    """Squared with the snapshot, but without the decision."""
    ledger: Ledger
    decision: Decision
    now: datetime
    """By GitHub's clock."""

    @property
    def progress(self) -> tuple[int, int]:
        """Tasks done, and in all. By the body, for a pull request that was never activated."""
        ledger, checklist = self.ledger, self.snapshot.checklist
        return (ledger.tasks_done, len(ledger.tasks)) if ledger.tasks else (checklist.done, checklist.total)

    @property
    def reviews(self) -> list[Review]:
        """Those that the round now due is to address. Empty unless its reason is `address-review`."""
        if self.decision.reason is not Reason.ADDRESS_REVIEW:
            return []
        return [review for review in self.snapshot.change_requests if review.id not in self.ledger.addressed]

    def deciding(self, decision: Decision) -> Self:
        """With that decision, which the ledger then records."""
        standing = _standing(self.stored.standing, decision, self.now)
        escalation = self.stored.escalation if decision.reason in _ABOVE_ESCALATION else None
        if decision.reason.escalates:
            escalation = _standing(self.stored.escalation, decision, self.now)
        ledger = self.reconciled.with_standing(standing, self.now).but(escalation=escalation)
        return replace(self, decision=decision, ledger=ledger)


def look(workspace: Workspace, reader: Reader, project: Project, number: int) -> Look:
    # The ledger is read first, so that it is never newer than the snapshot that it is squared with.
    stored = ledger_of(workspace, project.repo, number)
    snapshot = _snapshot(workspace, reader, project, stored)
    now = reader.now
    ledger = reconcile(snapshot, stored, project.settings, now)
    decision = decide(snapshot, ledger, project.settings, now)
    return Look(project, snapshot, stored, ledger, ledger, decision, now).deciding(decision)


def paused_by(workspace: Workspace, project: Project, number: int) -> str | None:
    """A pause under which Heeler writes nothing at all."""
    if pause := pause_on(workspace, project.repo, number):
        return pause.explanation
    if project.paused:
        return f"The repository has a label named `{labels.REPOSITORY_PAUSE}`. Delete that label to go on."
    return None


def _snapshot(workspace: Workspace, reader: Reader, project: Project, ledger: Ledger) -> Snapshot:
    repo, number = project.repo, ledger.number
    try:
        pull = reader.pull(repo, number)
    except NotFound:
        if not ledger.runs:
            raise
        pull = _deleted(ledger, reader.now)
    # While the settings are broken, the opt-in labels are not known, so nobody is dropped.
    opted_in = project.opts_in(pull.labels) or bool(project.config_fault and ledger.is_live)
    bare = Snapshot(pull, project.own_login, opted_in)
    if not pull.is_open or not bare.opted_in:
        return bare
    head = pull.head_sha
    return replace(
        bare,
        paused_by=paused_by(workspace, project, number),
        config_fault=project.config_fault,
        author_can_write=not is_vouched_for(bare, project.settings) and _can_write(reader, project, pull),
        comments=tuple(reader.comments(repo, number)),
        events=tuple(reader.events(repo, number)),
        commits=tuple(reader.commits(repo, number)),
        ci=sum_up(
            reader.check_runs(repo, head), reader.statuses(repo, head), reader.workflow_runs(repo, head)
        ),
    )


def _can_write(reader: Reader, project: Project, pull: Pull) -> bool:
    if pull.author is None:
        return False
    if is_self(pull.author, project.own_login):
        return True
    answer = reader.can_write(project.repo, pull.author.login, stamp=reader.now.date().isoformat())
    # A member or a collaborator may have read access only, so without an answer they do not count.
    return pull.author_association == "OWNER" if answer is None else answer


def _deleted(ledger: Ledger, now: datetime) -> Pull:
    """GitHub's staff can delete a pull request. That ends it as closing does."""
    return Pull(
        number=ledger.number,
        labels=(),
        head_sha=ledger.head,
        updated_at=now,
        title=ledger.title,
        body="",
        url=ledger.url,
        author=None,
        author_association="NONE",
        is_open=False,
        merged=False,
        head_ref="",
        head_repo=None,
        base_ref="",
        mergeable=None,
        mergeable_state="unknown",
    )


def _standing(before: Standing | None, decision: Decision, now: datetime) -> Standing:
    since = before.since if before and before.reason is decision.reason else now
    return Standing(reason=decision.reason, message=decision.message, advice=decision.advice, since=since)
