import pytest

from tests.research.library import Library
from tests.tools.web.standin import web  # noqa: F401


@pytest.fixture
def library(tmp_path, web):  # noqa: F811
    with Library(tmp_path, web) as library:
        yield library
