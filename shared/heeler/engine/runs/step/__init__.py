"""The durable step: it loads a run, ticks its tree, and commits the result.

A step reads a run's last log entry and its unread signals. One commit then adds the next entry, deletes those
signals and opens the tick's requests. Two workers would write the same entry number, so only one can commit.

- A step's cost does not grow with the run's age. Nothing is replayed, and large values are fetched only when
  a node reads them.
- The keepalive's tree is eager. Its step joins the commit that brings a signal, so the signal need not be
  stored.
- An effect may run twice, so it must write nothing outside. A result that arrives after a cancellation is
  dropped.
- A run is pinned to the hash of its tree. A standing run changes version between two passes of its loop.
- A budget fails a run that would never end.
"""
