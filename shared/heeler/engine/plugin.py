"""The base class through which a feature gives the engine its trees, actions and background work.

To add a feature, build its service and its plugin in `Features` (`host/wiring.py`), and give `App` a property
for the service. Nothing is discovered automatically.

- An operation that changes something takes `by=` for the audit log. Commands pass `OPERATOR`, and routes pass
  `call.member.name`.
- An outside write is an `ActionKind`. A change that stays in the table is a `TableKind`. `Approvals.act` lets
  a person propose and approve in one step.

The docstrings of `engine/runs/`, `engine/actions/` and `assistant/chat/extensions.py` say what else there is.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from heeler.engine.actions.kinds import ActionKind
from heeler.engine.erasure.eraser import Erase
from heeler.engine.erasure.lost_blobs import Successor
from heeler.engine.runs.effects import EffectKind
from heeler.engine.runs.step.requests import FindGate
from heeler.engine.runs.work import Handler
from heeler.engine.tools.registry import Tool
from heeler.engine.trees.definition import Definition
from heeler.engine.trees.leaves import Leaves
from heeler.store.workspace import Workspace


class Plugin:
    """A feature overrides the methods that it needs, and takes what it uses as constructor arguments.

    Every worker makes every plugin, so making one must be cheap and must need no secret.
    """

    def trees(self) -> Mapping[str, Callable[[], Definition]]:
        """Returns the built-in trees by name. Each is loaded when it is first needed."""
        return {}

    def eager_trees(self) -> Sequence[str]:
        """Names the built-in trees whose step may join the commit that signals their run.

        Their leaves must be quick and must not read the store, and their runs must have a place.
        """
        return ()

    def leaves(self) -> Leaves:
        """Returns the Python functions that `BT.action` and `BT.condition` can name."""
        return {}

    def effects(self) -> Sequence[EffectKind[Any]]:
        """Returns the reads that `BT.effect` can ask for."""
        return ()

    def actions(self) -> Sequence[ActionKind[Any]]:
        """Returns the writes that can be proposed."""
        return ()

    def tools(self) -> Sequence[Tool[Any]]:
        """Returns the tools. It is called once, when a tool is first needed, so it may import slow code."""
        return ()

    def gates(self) -> Sequence[FindGate]:
        """Returns functions that pick out the feature's own runs, whose writes it wants to check."""
        return ()

    def handlers(self) -> Sequence[Handler[Any]]:
        """Returns what to do when each of the feature's records falls due."""
        return ()

    def erasures(self) -> Mapping[str, Erase]:
        """Returns how to erase the traces of each kind of thing that the feature can remove."""
        return {}

    def successors(self) -> Mapping[str, Successor]:
        """Returns, by tree, how to start afresh when a run has lost a blob."""
        return {}

    def flush(self, workspace: Workspace) -> None:
        """Stores what was only counted in memory while work was under way."""

    def close(self) -> None:
        """Closes the feature's connections."""
