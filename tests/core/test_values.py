import hashlib

import pytest

from heeler.core.values import canonical, digest


def test_the_form_that_stored_hashes_depend_on_does_not_change():
    value, text = {"b": [1, 1.5, None], "a": {"é": True}}, '{"a":{"\\u00e9":true},"b":[1,1.5,null]}'
    assert canonical(value) == text
    assert digest(value) == hashlib.sha256(text.encode()).hexdigest()


def test_values_that_only_look_alike_have_their_own_digests():
    assert len({digest(value) for value in (1, True, "1", [1], ["a", "b"], ["a,b"], "\ud83d")}) == 7


@pytest.mark.parametrize("number", [float("nan"), float("inf")])
def test_a_number_that_json_lacks_is_refused(number):
    with pytest.raises(ValueError, match="not JSON compliant"):
        canonical([number])
