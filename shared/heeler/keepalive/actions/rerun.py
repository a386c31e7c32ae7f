"""Runs a workflow's failed and cancelled jobs again, once for each head."""

from heeler.conveyor.kinds import FindableKind, Refusal
from heeler.conveyor.records import Action, State
from heeler.core.values import Json
from heeler.keepalive.actions.base import PullAction
from heeler.keepalive.ledger import Ledger, Rerun
from heeler.keepalive.look import look
from heeler.keepalive.project import Project
from heeler.keepalive.writes import RerunChecks
from heeler.services.github.reader import Reader
from heeler.services.github.writer import Writer
from heeler.store.workspace import Workspace


class Rerunning(PullAction[RerunChecks], FindableKind[RerunChecks]):
    name = RerunChecks.KIND
    arguments = RerunChecks

    def check(self, workspace: Workspace, reader: Reader, project: Project, args: RerunChecks) -> Ledger:
        seen = look(workspace, reader, project, args.number)
        if args.head != seen.snapshot.pull.head_sha or args.run not in seen.reruns_due:
            raise Refusal(f"It is no longer to be run again ({seen.decision.reason}).")
        return seen.ledger.but(reruns=(*seen.ledger.reruns, Rerun(run=args.run, at=seen.now)))

    def write(self, workspace: Workspace, writer: Writer, args: RerunChecks) -> Json:
        writer.rerun_failed_jobs(args.repo, args.run)
        return {"run": args.run}

    def find(self, workspace: Workspace, args: RerunChecks) -> Json | None:
        runs = self.reader(workspace, args).workflow_runs(args.repo, args.head)
        return {"run": args.run} if any(run.id == args.run and run.run_attempt > 1 for run in runs) else None

    def record(self, ledger: Ledger, action: Action, args: RerunChecks) -> Ledger:
        if action.state is not State.FAILED:
            return ledger
        return ledger.but(reruns=tuple(r.but(failed=True) if r.run == args.run else r for r in ledger.reruns))
