import pytest
from pydantic import BaseModel, model_validator

from heeler.core.validation import Invalid, validate


class Order(BaseModel):
    sizes: list[int]

    @model_validator(mode="after")
    def _is_not_empty(self):
        if not self.sizes:
            raise ValueError("needs a size.")
        return self


def refusal(data):
    with pytest.raises(Invalid) as caught:
        validate(Order, data, "The order")
    return str(caught.value)


def test_good_data_becomes_the_model():
    assert validate(Order, {"sizes": [1]}, "The order") == Order(sizes=[1])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({}, "The order: sizes: Field required."),
        ({"sizes": [1, ["private"]]}, "The order: sizes.1: should be a valid integer."),
        ({"sizes": []}, "The order: needs a size."),
    ],
)
def test_a_fault_is_named_without_its_value(data, message):
    assert refusal(data) == message


def test_faults_past_the_fifth_are_counted():
    assert refusal({"sizes": [None] * 8}).endswith("sizes.4: should be a valid integer; and 3 more.")
