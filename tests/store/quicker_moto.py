"""Spares moto the work that grows with the whole DynamoDB table. Its answers stay the same."""

import copy
from collections import defaultdict
from unittest.mock import patch

from moto.dynamodb.models.table import Table

_query = Table.query


def quicker_tables():
    return patch.multiple(Table, create=True, __deepcopy__=_copy_for_rollback, query=_query_few)


def _copy_for_rollback(table, _):
    """moto copies the whole table for each write of a transaction. We change no item in place."""
    kept = copy.copy(table)
    kept.items = defaultdict(dict, {key: dict(partition) for key, partition in table.items.items()})
    return kept


def _query_few(table, key, comparison, bounds, limit, start, forward, projections, index, *more, **named):
    """moto sorts the whole table for each query, and then sorts what it has picked."""
    partitions = table.items.values() if index else [table.items.get(key, {})]
    few = copy.copy(table)
    few.all_items = lambda: [item for partition in partitions for item in partition.values()]
    return _query(few, key, comparison, bounds, limit, start, forward, projections, index, *more, **named)
