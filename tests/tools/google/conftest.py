import pytest

from tests.store.opened import backends  # noqa: F401
from tests.tools.caller import caller  # noqa: F401
from tests.tools.google.standin import google  # noqa: F401


@pytest.fixture
def user(caller, google):  # noqa: F811
    return google.connect(caller.app, "user")


@pytest.fixture
def bot(caller, google):  # noqa: F811
    return google.connect(caller.app, "bot")
