"""Heeler as a GitHub App: where it is installed, and the tokens that this gives."""
