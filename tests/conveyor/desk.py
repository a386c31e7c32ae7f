"""The engine with people at it."""

import pytest

from heeler.conveyor.approvals import Approvals
from heeler.conveyor.audit import Sealer
from heeler.conveyor.callbacks import Callbacks
from heeler.conveyor.executor import Executor
from heeler.conveyor.policy import SET_RULE, RemoveRule, SetRule
from heeler.conveyor.proposals import Proposals
from heeler.conveyor.questions import Question
from heeler.conveyor.records import OPERATOR, Action
from heeler.conveyor.waiting import awaiting
from heeler.runs.notices import recent_notices
from heeler.runs.work import Worker
from tests.runs.engine import SIGNING_KEY, Engine


class Desk(Engine):
    owners = ("ann",)
    gate = None
    after_sealing = None
    more_duties = ()

    def deploy(self, body=None, places=None):
        super().deploy(body, places)
        kinds = [self.comment, self.mail, RemoveRule(), Question()]
        kinds.append(SetRule(lambda: [kind.name for kind in kinds]))
        executor, self.callbacks = Executor(kinds, self.gate), Callbacks()
        self.proposals = Proposals(kinds)
        self.approvals = Approvals(self.proposals, executor, lambda _: self.owners)
        parts = [self.runs, executor, self.callbacks, Sealer(lambda: SIGNING_KEY, self.after_sealing)]
        duties = [duty for part in parts for duty in part.duties]
        self.worker = Worker(self.backends, [*duties, *self.more_duties], places)

    def approve(self, by="ann", key="k", reason=""):
        action = self.action(key)
        return self.approvals.approve(self.workspace, action.id, by, action.args_hash, reason)

    def reject(self, by="ann", key="k", reason=""):
        return self.approvals.reject(self.workspace, Action.id_for(key), by, reason)

    def act(self, kind, args, by="ann", key="k"):
        return self.approvals.act(self.workspace, key, kind, args, by)

    def rule(self, effect, *named, by=OPERATOR, key=None, **fields):
        rule = {"name": effect, "effect": effect, "kinds": named} | fields
        return self.act(SET_RULE, rule, by, key or repr(rule))

    @property
    def waiting(self):
        return awaiting(self.workspace).items

    @property
    def notices(self):
        return [notice.title for notice in recent_notices(self.workspace, 50)]


@pytest.fixture
def desk(backends):
    return Desk(backends)
