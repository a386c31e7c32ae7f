"""The stand-in's fixtures."""

from tests.local.standin.fixtures import api, clock, github, hooks, pull, repo

__all__ = ["api", "clock", "github", "hooks", "pull", "repo"]
