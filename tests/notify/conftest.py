from tests.notify.post import post, server  # noqa: F401
from tests.store.opened import backends  # noqa: F401
