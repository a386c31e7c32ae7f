from typing import Annotated

import pytest
from pydantic import Field, TypeAdapter, ValidationError

from heeler.api.faults import by_field
from heeler.api.shapes import Name


@pytest.mark.parametrize(
    ("kind", "value", "sentence"),
    [
        (
            Name,
            "My Name",
            'Use up to 40 of: lower-case letters, digits, "-". '
            "Begin with one of: lower-case letters, digits.",
        ),
        (
            Annotated[str, Field(pattern=r"^[\w-]+$", max_length=64)],
            "a b",
            'Use only: letters, digits, "_", "-".',
        ),
        (Annotated[str, Field(pattern=r"^[!-~]+$")], "a b", "This is not in the right form."),
        (Annotated[str, Field(pattern=r"^(a|b):c$")], "d", "This is not in the right form."),
        (Annotated[str, Field(max_length=2000)], "x" * 2001, "Use at most 2,000 characters."),
        (Annotated[str, Field(min_length=1)], "", "Fill this in."),
        (Annotated[int, Field(le=10)], 11, "Use 10 or less."),
        (bool, "perhaps", "This should be a valid boolean, unable to interpret input."),
    ],
    ids=range(8),
)
def test_a_fault_is_a_plain_sentence_under_its_fields_name(kind, value, sentence):
    with pytest.raises(ValidationError) as raised:
        TypeAdapter(dict[str, dict[str, list[kind]]]).validate_python({"body": {"to": [value]}})
    assert by_field(raised.value.errors()) == {"to": sentence}
