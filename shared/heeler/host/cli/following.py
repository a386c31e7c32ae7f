"""Sees runs through while a command prints their news."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from heeler.engine.runs.step import reports
from heeler.engine.trees.nodes.llm_orders import MAX_WAIT
from heeler.host.app import App
from heeler.host.local.one_run import see_through

_POLL, _POLL_A_STACK = 0.05, 0.3


def follow(
    app: App,
    runs: Sequence[str],
    *,
    works: bool,
    show: Callable[[], None],
    stop: Callable[[], None],
    patience: float = MAX_WAIT,
) -> None:
    """As far as they can go without a person. If it is cut short, as by Ctrl-C, `stop` must end them."""
    steps = logging.getLogger(reports.__name__)
    level = steps.level
    steps.setLevel(logging.ERROR)  # a run that fails is logged, and the command's own error says the same
    news = threading.Event()
    app.backends.on_commit.add(news)
    try:
        with ThreadPoolExecutor(len(runs), thread_name_prefix="follow") as pool:
            jobs = [pool.submit(see_through, app, run, patience, works=works) for run in runs]
            for job in jobs:
                job.add_done_callback(lambda _: news.set())
            try:
                while not all(job.done() for job in jobs):
                    news.wait(_POLL if works else _POLL_A_STACK)
                    news.clear()
                    show()
                show()
            except BaseException:
                stop()
                raise
            for job in jobs:
                job.result()
    finally:
        app.backends.on_commit.remove(news)
        steps.setLevel(level)
