"""Each back end of the store, opened empty.

A new one, such as an emulator, is one more entry in BACKENDS and in EVERY_BACKEND: a context manager that
takes a folder and yields a Backend. `aws_backend` sets one up behind any clients.
"""

import os
import uuid
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from unittest import mock

import pytest

from heeler.core.clock import ManualClock
from heeler.store.blobs import Blobs, blob_name
from heeler.store.queue import Lane, Queue
from heeler.store.sqlite.database import Database
from heeler.store.sqlite.file_blobs import FileBlobs
from heeler.store.sqlite.queue import SqliteQueue
from heeler.store.sqlite.table import SqliteTable
from heeler.store.table import Table

OFFLINE = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


@dataclass(frozen=True)
class Backend:
    table: Table
    blobs: Blobs
    queue: Queue
    clock: ManualClock
    """The queue's time."""
    overwrite_blob: Callable[[str, str, bytes], object]
    """Damages the blob of a workspace and digest, behind the store's back."""


@contextmanager
def local_backend(folder):
    clock = ManualClock()
    root = folder / "blobs"

    def overwrite_blob(workspace, digest, data):
        (root / blob_name(workspace, digest)).write_bytes(data)

    with closing(Database(folder / "heeler.db", synchronous="OFF")) as database:
        yield Backend(
            SqliteTable(database), FileBlobs(root), SqliteQueue(database, clock), clock, overwrite_blob
        )


def aws_backend(client, clock):
    """Makes a table, a bucket and queues under a new name. `client` gives the boto client of a service."""
    from heeler.store.aws.dynamo_schema import TABLE_DEFINITION, TIME_TO_LIVE
    from heeler.store.aws.dynamo_table import DynamoTable
    from heeler.store.aws.s3_blobs import S3Blobs
    from heeler.store.aws.sqs_queue import SqsQueue

    name = f"heeler-{uuid.uuid4().hex}"
    dynamodb, s3, sqs = client("dynamodb"), client("s3"), client("sqs")
    dynamodb.create_table(TableName=name, **TABLE_DEFINITION)
    dynamodb.update_time_to_live(TableName=name, TimeToLiveSpecification=TIME_TO_LIVE)
    s3.create_bucket(Bucket=name)
    urls = {lane: sqs.create_queue(QueueName=f"{name}-{lane}")["QueueUrl"] for lane in Lane}

    def overwrite_blob(workspace, digest, data):
        s3.put_object(Bucket=name, Key=blob_name(workspace, digest), Body=data)

    return Backend(DynamoTable(dynamodb, name), S3Blobs(s3, name), SqsQueue(sqs, urls), clock, overwrite_blob)


@contextmanager
def moto_clients(clock):
    """Yields a function from a service's name to its client. moto answers, and its SQS runs on `clock`."""
    from moto import mock_aws

    from tests.store.quicker_moto import quicker_tables

    # A developer's own profile or endpoint must never lead a test to a real account.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with (
        mock.patch.dict(os.environ, environment | OFFLINE, clear=True),
        mock_aws(),
        quicker_tables(),
        mock.patch("moto.sqs.models.unix_time", clock.now),
        mock.patch("moto.sqs.models.unix_time_millis", side_effect=lambda: clock.now() * 1000),
    ):
        yield cache(_session().client)


@contextmanager
def moto_backend(folder):
    clock = ManualClock()
    with moto_clients(clock) as client:
        yield aws_backend(client, clock)


@cache
def _session():
    """Shared, since a new session reads every service's model again."""
    import boto3

    return boto3.Session()


BACKENDS = {"local": local_backend, "moto": moto_backend}
EVERY_BACKEND = ["local", pytest.param("moto", marks=pytest.mark.slow)]


@pytest.fixture(params=EVERY_BACKEND)
def backend(request, tmp_path):
    """Runs a test on each back end. To use it, import it into the test's module or conftest."""
    with BACKENDS[request.param](tmp_path) as opened:
        yield opened
