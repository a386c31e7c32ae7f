import pytest

from heeler.core.lru import Lru


@pytest.mark.parametrize("use", [lambda lru: lru.get("a"), lambda lru: lru.put("a", 1)], ids=["get", "put"])
def test_what_was_used_longest_ago_is_forgotten(use):
    lru = Lru(2)
    lru.put("a", 1)
    lru.put("b", 2)
    use(lru)
    lru.put("c", 3)
    assert [lru.get(key) for key in "abc"] == [1, None, 3]
