"""The queue on one machine, in the same file as the table. A hint need not wait for the disk."""

from collections.abc import Sequence

from heeler.core.clock import Clock
from heeler.store.queue import MAX_RECEIVE, Lane, Message, Received, check_messages
from heeler.store.sqlite.database import Database

_VISIBLE = "SELECT id, body FROM messages WHERE lane = ? AND visible_at <= ? ORDER BY visible_at, id LIMIT ?"


class SqliteQueue:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def send(self, lane: Lane, messages: Sequence[Message]) -> None:
        check_messages(lane, messages)
        if not messages:
            return
        now = self._clock.now()
        with self._database.write(durable=False) as connection:
            connection.executemany(
                "INSERT INTO messages (lane, visible_at, body) VALUES (?, ?, ?)",
                [(lane.value, now + max(delay, 0), body) for body, delay in messages],
            )

    def receive(self, lane: Lane, limit: int = MAX_RECEIVE, hide_for: int = 60) -> list[Received]:
        # Most polls find nothing, and must not hold up the writers.
        if limit < 1 or not self._database.read(_VISIBLE, (lane.value, self._clock.now(), 1)):
            return []
        with self._database.write(durable=False) as connection:
            now = self._clock.now()
            rows = connection.execute(_VISIBLE, (lane.value, now, min(limit, MAX_RECEIVE))).fetchall()
            connection.executemany(
                "UPDATE messages SET visible_at = ? WHERE id = ?",
                [(now + hide_for, number) for number, _ in rows],
            )
        return [Received(body, str(number)) for number, body in rows]

    def acknowledge(self, lane: Lane, receipts: Sequence[str]) -> None:
        if not receipts:
            return
        with self._database.write(durable=False) as connection:
            connection.executemany(
                "DELETE FROM messages WHERE id = ? AND lane = ?",
                [(receipt, lane.value) for receipt in receipts],
            )
