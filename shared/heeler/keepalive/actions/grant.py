"""Answers an escalation, as a person does by taking `needs-human` off."""

from heeler.conveyor.records import Risk
from heeler.core.values import Json
from heeler.keepalive import labels
from heeler.keepalive.actions.asked import AskedAction
from heeler.keepalive.inbox.asks import GrantRounds
from heeler.keepalive.ledger import Ledger
from heeler.keepalive.look import Look
from heeler.keepalive.reconcile import release
from heeler.services.github.reader import Reader
from heeler.services.github.writer import Writer
from heeler.store.workspace import Workspace


class Granting(AskedAction[GrantRounds]):
    name = GrantRounds.KIND
    arguments = GrantRounds
    risk = Risk.MEDIUM

    def prepare(self, seen: Look, reader: Reader, args: GrantRounds) -> Ledger:
        # Stored before the label goes, or a look in between would put it back. If Heeler's login is a
        # person's, the label's event releases too, but then no cap is reached, so it grants nothing.
        return release(seen.ledger, seen.now, seen.project.settings)

    def write(self, workspace: Workspace, writer: Writer, args: GrantRounds) -> Json:
        writer.remove_label(args.repo, args.number, labels.NEEDS_HUMAN)
        return {"removed": labels.NEEDS_HUMAN}

    def find(self, workspace: Workspace, args: GrantRounds) -> Json | None:
        is_on = labels.matching(self.pull(workspace, args).labels, [labels.NEEDS_HUMAN])
        return None if is_on else {"removed": labels.NEEDS_HUMAN}
