"""Works through a batch of queue messages. The lanes differ in their queue and their role, not in this."""

import logging
from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from heeler.app.application import App
from heeler.core.errors import HeelerError, explain
from heeler.runs.work import Worker
from heeler.store.limits import check_key
from heeler.store.workspace import hinted_key

log = logging.getLogger(__name__)


def follow_hints(app: App, event: dict[str, Any]) -> dict[str, Any]:
    """Work that fails backs off in the table. A message fails only if not even that could be recorded."""
    engine = app.engine
    # A processor keeps its batch on itself, so threads cannot share one.
    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    with processor(event["Records"], lambda record: _follow(engine.worker, record)):
        processor.process()
    try:
        engine.flush()
    except HeelerError as error:  # the work itself is recorded, so no message needs to come again
        log.warning("What was counted during this batch was not stored: %s", error)
    return dict(processor.response())


def _follow(worker: Worker, message: SQSRecord) -> None:
    try:
        key = hinted_key(message.body)
        check_key(key)
    except (HeelerError, RecursionError):
        log.warning("The queue message %s names no record, and is dropped.", message.message_id)
        return
    try:
        worker.handle(key)
    except Exception as error:
        unexpected = None if isinstance(error, HeelerError) else error
        log.error("Work on %s is left for later: %s", key.partition, explain(error), exc_info=unexpected)
        raise
