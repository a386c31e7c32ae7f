"""What can be wrong with a tree, or with the values that it works on."""

from heeler.core.errors import HeelerError


class TreeError(HeelerError):
    """While loading, it refuses the tree. While ticking, it fails the node that met it."""


class MissingKey(TreeError):
    """The blackboard holds nothing at a path."""
