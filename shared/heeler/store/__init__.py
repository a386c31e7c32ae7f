"""The table, the blob store and the queue, on one machine and on AWS.

They are DynamoDB, S3 and SQS on AWS, or SQLite and files on one machine. Both sets pass the same tests and
enforce AWS's limits, so nothing works only locally.

Code reaches them through a `Workspace`, which puts its id in every key. A commit is atomic, and each write
states the version that it expects. The loser of a race gets `Conflict` and reads again.

A record is a frozen pydantic model, stored as compressed JSON with a `KIND` and a `FORMAT`. A large one goes
to the blob store under its hash. `heeler.engine.erasure` deletes blobs that no record names.
"""
