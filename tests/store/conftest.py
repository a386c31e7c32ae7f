from tests.store.backends import backend  # noqa: F401
