"""Keeps a run going for each pull request: polls, wake-ups and the tree.

Use `supervisor.Supervisor` to watch and sweep, `scan` to evaluate without writing, and `pokes` to wake a run.
"""
