"""The table, the blob store and the queue, on one machine and on AWS."""
