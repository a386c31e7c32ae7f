"""Reads a reply of server-sent events."""

import json


def events_of(client, url, last_id=None):
    """Each as (name, data, id)."""
    answer = client("GET", url, headers={"Last-Event-ID": last_id} if last_id else None)
    assert (answer.status, answer.headers["content-type"]) == (200, "text/event-stream"), answer.text
    blocks = [dict(line.split(": ", 1) for line in b.splitlines()) for b in answer.text.split("\n\n")]
    return [(block["event"], json.loads(block["data"]), block["id"]) for block in blocks if "data" in block]
