"""Answers a question from the web, with researchers that work at the same time."""
