"""The fixtures that all tests share.

To write a test, start from these files:

- a rule for pull requests: keepalive/cases.py
- the whole product: support/world.py, support/local_world.py (a local agent), support/faults.py (failures)
- a command or a route: support/shell.py, support/served.py
- a tree or a run: engine/trees/running.py, engine/runs/engine.py
- the store: store/backends.py
- a model or the assistant: clients/llm/fake.py, assistant/desk.py, assistant/office.py
- the manual's examples: docs/reading.py
"""

import gc
import signal
from functools import cache

import httpcore2
import pytest
from hypothesis import HealthCheck, settings

from heeler.core import logs

pytest.register_assert_rewrite("tests.forge.contract")

# The same examples on every run, and no test fails because the machine is slow.
settings.register_profile(
    "steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")

# A shell's background job inherits Ctrl-C as ignored, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Each new HTTP client would read all of the system's certificates again, which takes longer than most tests.
httpcore2.default_ssl_context = cache(httpcore2.default_ssl_context)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Importing the tests makes many objects and little garbage, so the garbage collector can wait."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.enable()


def pytest_collection_finish():
    """What is loaded by now lives to the end, so the garbage collector need not walk it again and again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Tests log half a surrogate pair on purpose, which xdist cannot send on."""
    report = yield
    report.sections = [
        (name, text.encode(errors="backslashreplace").decode()) for name, text in report.sections
    ]
    return report


@pytest.fixture(autouse=True, scope="module")
def no_secret_of_another_module():
    """A secret is masked for the rest of its process, which would make tests depend on their order."""
    logs._secrets = ()
