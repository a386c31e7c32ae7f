"""Runs agents and verify commands on this machine, each in a checkout and a sandbox.

The runner leases a stored `LocalRound`, and talks to the agent over the Agent Client Protocol. It copies the
commits into a git store that only Heeler can write to, and the push is an action. Each stage is stored, so a
crash does not repeat the agent's turn.
"""
