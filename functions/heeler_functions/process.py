"""The one App of a Lambda process. It outlives each invocation, and so do its connections and caches."""

import atexit
from contextlib import ExitStack, closing
from functools import cache

from heeler.app.application import App
from heeler.app.storage import open_home
from heeler.core.clock import SystemClock
from heeler.core.environment import read_environment
from heeler.core.logs import start_logging


@cache
def process_app() -> App:
    start_logging()
    environment = read_environment()
    opened = ExitStack()
    backends = opened.enter_context(open_home(environment.home, SystemClock()))
    atexit.register(opened.close)
    return opened.enter_context(closing(App(backends, environment)))
