"""Keeps a coding agent working on a pull request until it is done."""
