from tests.conveyor.desk import desk  # noqa: F401
from tests.runs.engine import engine  # noqa: F401
from tests.store.opened import backends  # noqa: F401
