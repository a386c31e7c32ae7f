"""Heeler supervises AI agents. Only the names exported here are public; every submodule is internal."""

__version__ = "0.1.0"

__all__ = ["__version__"]
