"""Sends a hint for all work that is due, which makes up for any lost message. Triggered by a schedule."""

from typing import Any

from heeler.app.application import App
from heeler_functions.process import process_app


def handle(app: App, event: dict[str, Any]) -> dict[str, Any]:
    """The event says only that it is time, so nothing is read from it."""
    return {"due": app.engine.worker.sweep()}


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    return handle(process_app(), event)
