"""Turns a record into the JSON that is stored, and stored JSON of any older format back into a record."""

import json
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, to_jsonable_python

from heeler.core.errors import HeelerError
from heeler.core.upgrades import upgraded
from heeler.store.records import Record, Work
from heeler.store.table import Item

R = TypeVar("R", bound=Record)


class UnreadableRecord(HeelerError):
    pass


def encode(record: Record) -> str:
    try:
        return record.model_dump_json()
    except PydanticSerializationError:
        # Text cut in the middle of an emoji holds half a surrogate pair. Only Python's JSON carries that.
        return json.dumps(record.model_dump(), default=to_jsonable_python)


def check_known(model: type[Record], item: Item) -> None:
    """An item that fails this must be neither read nor overwritten."""
    if item.kind != model.KIND:
        raise UnreadableRecord(f'{_name(item)} is of kind "{item.kind}", where "{model.KIND}" belongs.')
    if item.format > model.FORMAT:
        raise UnreadableRecord(
            f"{_name(item)} has format {item.format}, and this Heeler knows formats up to {model.FORMAT}. "
            "A newer Heeler wrote it: upgrade this one."
        )


def decode(model: type[R], item: Item, data: str | bytes) -> R:
    """`data` is the item's own, or that of the blob which it names."""
    if item.format < model.FORMAT:
        data = _upgrade(model, item, data)
    try:
        record = _validate(model, data)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "its JSON"
        raise UnreadableRecord(f"{_name(item)} is damaged: {where}: {fault['msg']}.") from None
    due = {"due_at": item.due_at} if isinstance(record, Work) else {}
    return record.model_copy(update={"version": item.version, "expires_at": item.expires_at, **due})


def _upgrade(model: type[Record], item: Item, data: str | bytes) -> str:
    try:
        return json.dumps(upgraded(json.loads(data), item.format, model.UPGRADES))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        # Only its type is named: its text may quote the record.
        raise UnreadableRecord(
            f"{_name(item)} is damaged: upgrading it from format {item.format} "
            f"failed with {type(error).__name__}."
        ) from None


def _validate(model: type[R], data: str | bytes) -> R:
    try:
        return model.model_validate_json(data)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            with suppress(ValueError, RecursionError):
                return model.model_validate(json.loads(data), strict=False)
        raise


def _name(item: Item) -> str:
    return f"The stored record {item.key.partition}/{item.key.sort}"
