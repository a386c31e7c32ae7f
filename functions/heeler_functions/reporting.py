"""What a function tells CloudWatch and X-Ray: logs as JSON, and a trace of each invocation."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from aws_lambda_powertools.logging.formatter import LambdaPowertoolsFormatter

from heeler.core.logs import log_fields, masked, message_of, start_logging


class JsonLines(LambdaPowertoolsFormatter):
    """Powertools' format. It is handed only masked text: once a secret is escaped, it may not be found."""

    def __init__(self) -> None:
        super().__init__(utc=True, use_rfc3339=True, service=os.environ.get("POWERTOOLS_SERVICE_NAME"))

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: masked(value) for name, value in log_fields().items()}
        if record.exc_info:
            fields["exception"] = masked(self.formatException(record.exc_info))
        plain = logging.LogRecord(
            record.name, record.levelno, record.pathname, record.lineno, "", None, None, record.funcName
        )
        plain.__dict__.update(fields, msg=masked(message_of(record)))
        return super().format(plain)


def start_json_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    start_logging(handler=handler)


@contextmanager
def traced(name: str) -> Iterator[None]:
    """Spans for the AWS calls within. No event, result or error text is recorded: each can hold a secret."""
    tracer = _tracer()
    if tracer is None:
        yield
        return
    tracer.provider.begin_subsegment(name)
    try:
        yield
    finally:
        tracer.provider.end_subsegment()


@cache
def _tracer() -> Any:
    if os.environ.get("POWERTOOLS_TRACE_DISABLED") != "false":
        return None  # X-Ray's library is slow to import
    from aws_lambda_powertools import Tracer

    # Not `requests` or `httpx`: the URL of a notification can be its secret.
    return Tracer(patch_modules=["botocore"])
