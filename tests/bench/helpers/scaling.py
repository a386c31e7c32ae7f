"""What the load benchmarks share: two sizes, each in a fresh process, and GitHub in a third."""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from heeler.core.clock import ManualClock
from heeler.core.environment import Environment
from heeler.fakes.github.github import GitHub
from heeler.fakes.github.server import serve
from heeler.forge.github.limits.budget import Budget
from heeler.forge.github.limits.window import Window
from heeler.host.app import App
from heeler.host.home import open_home

GROWTH = 1.3
"""The most that a unit of work may cost at ten times the size, over its cost at the usual one."""
SECRET = "bench-secret"
_FRESH = multiprocessing.get_context("spawn")


def repos_for(size):
    """A hundred pull requests in each."""
    return [f"octo-owner/widgets-{number}" for number in range(max(1, size // 100))]


def at_both_sizes(measure, usual, about):
    """What `measure(size)` gives at the usual size, and at ten times that."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--size", type=int, default=usual, help=f"the smaller size (default {usual})")
    size = parser.parse_args().size
    if size < 1:
        parser.error("--size must be at least 1")
    with ProcessPoolExecutor(1, _FRESH, max_tasks_per_child=1) as pool:
        return [pool.submit(measure, each).result() for each in (size, 10 * size)]


def grows_with_the_work(small, large):
    """Each holds costs for a unit of work, by name."""
    ratios = {name: large[name] / small[name] for name in small}
    for name, ratio in ratios.items():
        print(f"{name}, at ten times the size: {ratio:.2f} times as much (target {GROWTH})")
    return max(ratios.values()) <= GROWTH


def cpu_of(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def peak_mb():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def peak_mb_at_rest(app):
    """After one request, so that loading the libraries is not counted as work."""
    app.keepalive.supervisor.verify(app.workspace, repos_for(1)[0])
    return peak_mb()


@contextmanager
def fresh_app(clock, observer=None, **environment):
    with (
        tempfile.TemporaryDirectory() as folder,
        open_home(Path(folder), clock) as backends,
        closing(App(backends, Environment(home=Path(folder), **environment), observer=observer)) as app,
    ):
        yield app


@contextmanager
def app_and_github(scene, size, observer=None):
    """Gives an app, and a way to call the methods of `scene(github, size)` in the fake's process.

    Both clocks stand still until they are moved, and the rate limits are lifted on both sides.
    """
    Window.add = lambda *_: None
    Budget.refusal_to_write = lambda *_: None
    pipe, theirs = _FRESH.Pipe()
    server = _FRESH.Process(target=_fake, args=(scene, size, theirs), daemon=True)
    server.start()
    theirs.close()

    def ask(method, *args):
        pipe.send((method, args))
        return pipe.recv()

    with closing(pipe):
        url, token = pipe.recv()
        environment = {"github_api_url": url, "github_token": token, "webhook_secret": SECRET}
        with fresh_app(ManualClock(), observer, **environment) as app:
            yield app, ask
    server.join()


class Pulls:
    """A scene of opted-in pull requests, each with a body of its own, open tasks and green checks."""

    def __init__(self, github, size):
        self.github, self.pulls, self._charged = github, [], []
        repos = [github.repo(name) for name in repos_for(size)]
        for number in range(size):
            tasks = f"- [x] Sketch part {number}\n- [ ] Build part {number}\n- [ ] Test part {number}\n"
            body = f"{'Why this change is needed, and how it works. ' * 20}\n\n## Tasks\n{tasks}"
            self.pulls.append(repos[number % len(repos)].open_pull(body=body, labels=["agents:keepalive"]))
            self.pulls[-1].check()
        github.observers.append(lambda exchange: self._charged.append(exchange.charged))

    def take_counts(self):
        """The requests since the last call, and how many of them were charged."""
        charged, self._charged = self._charged, []
        return len(charged), sum(charged)


def _fake(scene, size, pipe):
    github = GitHub(ManualClock())
    github.secondary = None
    github.limit, github.requests = 10**9, deque(maxlen=0)  # a record of every reply would take gigabytes
    played = scene(github, size)
    with serve(github) as url:
        pipe.send((url, github.token))
        while True:
            try:
                method, args = pipe.recv()
            except EOFError:
                return
            pipe.send(getattr(played, method)(*args))
