"""The trees that can be run, by name, and every definition that a run is pinned to, by digest."""

from collections.abc import Callable, Mapping
from functools import cache

from heeler.core.errors import HeelerError, did_you_mean
from heeler.core.lru import Lru
from heeler.store.workspace import Workspace
from heeler.trees.definition import Definition


class Catalogue:
    def __init__(self, trees: Mapping[str, Callable[[], Definition]]) -> None:
        """A tree is compiled when it is first needed, since that starts the Lua sandbox."""
        self._trees = {name: cache(load) for name, load in trees.items()}
        self._stored: Lru[Definition] = Lru(256)

    def __contains__(self, name: str) -> bool:
        return name in self._trees

    def current(self, workspace: Workspace, name: str) -> Definition:
        """Also stores it, so that a run on it goes on under any later version of the tree."""
        if name not in self._trees:
            raise HeelerError(f'There is no tree named "{name}".{did_you_mean(name, self._trees)}')
        definition = self._trees[name]()
        if self._stored.get((workspace.id, definition.digest)) is None:
            workspace.put_value(definition.to_json())
            self._stored.put((workspace.id, definition.digest), definition)
        return definition

    def pinned(self, workspace: Workspace, digest: str) -> Definition:
        definition = self._stored.get((workspace.id, digest))
        if definition is None:
            definition = Definition.from_json(workspace.get_value(digest))
            self._stored.put((workspace.id, digest), definition)
        return definition
