"""Drives a tree tick by tick, keeping between ticks what a run would keep."""

import json
from collections.abc import Mapping

from heeler.trees.blackboard import Blackboard
from heeler.trees.loader import load_tree
from heeler.trees.messages import Result, Status
from heeler.trees.tick import tick

START = 1000.0


def note(context):
    context.blackboard.append("notes", context.args)
    return True


LEAVES = {"yes": lambda _: True, "no": lambda _: Status.FAILURE, "note": note}
YES = 'BT.action("yes", { fn = "yes" })'
NO = 'BT.action("no", { fn = "no" })'
LOOK = 'BT.effect("look", { kind = "look" })'


def noting(text):
    return f'BT.action("note", {{ fn = "note", args = "{text}" }})'


def tree(body, **limits):
    return load_tree(f'return BT.tree("t", {{ {body} }})', origin="t.lua", **limits)


class Store(Mapping):
    """Records what is read from it, and can be down."""

    def __init__(self, values=None):
        self.held = dict(values or {})
        self.reads = []
        self.outage = None

    def __getitem__(self, key):
        if self.outage:
            raise self.outage
        self.reads.append(key)
        return self.held[key]

    def __contains__(self, key):
        return key in self.held

    def __iter__(self):
        raise AssertionError("the store was listed")

    def __len__(self):
        return len(self.held)

    def apply(self, changes):
        self.held |= changes.written
        for key, items in changes.appended.items():
            self.held[key] = self.held.get(key, []) + items
        for key in changes.removed:
            del self.held[key]


class Run:
    def __init__(self, body, values=None, **leaves):
        self.definition = tree(body) if isinstance(body, str) else body
        self.store = Store(values)
        self.leaves = LEAVES | leaves
        self.state = None
        self.now = START
        self.last = None

    @property
    def values(self):
        return self.store.held

    def tick(self, **arrivals):
        blackboard = Blackboard(self.store)
        self.last = tick(
            self.definition, self.state, blackboard, now=self.now, leaves=self.leaves, **arrivals
        )
        self.state = json.loads(json.dumps(self.last.state))
        self.store.apply(blackboard.changes())
        return self.last

    def answer(self, value=None, error=None):
        [request] = self.last.requests
        return self.tick(results=[Result(request.id, value, error)])
