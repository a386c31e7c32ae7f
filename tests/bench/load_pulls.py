"""1,000 and 10,000 opted-in pull requests, in ten repositories, through the local host.

This is the pass that `heeler watch --once` makes, with the host's threads, on SQLite at its usual sync
setting: every pull request gets its run, its instruction and its status. Then a sweep finds nothing changed.
`max_concurrent` is "none", so that none has to wait for an agent. GitHub is the stand-in, on loopback and in
a process of its own, whose CPU and memory are not counted. Its rate limit is lifted, the pass is not paced,
and the clocks stand still: at GitHub's own limits, the larger size would take days.
"""

import sys
from collections import Counter

from heeler.keepalive import markers
from heeler.keepalive.watches import watches_of
from heeler.local.host import Host
from heeler.local.once import look_now
from tests.bench._scaling import (
    REPOS,
    Pulls,
    app_and_github,
    at_both_sizes,
    cpu_of,
    grows_with_the_work,
    peak_mb,
)

MOST_MB = 300


class Scene(Pulls):
    def served(self):
        """How many have one instruction, one status and nothing else."""
        kinds = (
            sorted((bool(markers.read_marks(c.body)), markers.is_status(c.body)) for c in pull.comments)
            for pull in self.pulls
        )
        return sum(found == [(False, True), (True, False)] for found in kinds)


def measure(size):
    with app_and_github(Scene, size) as (app, ask):
        keepalive, workspace, faults, quiet = app.engine.keepalive, app.workspace, [], Counter()
        keepalive.verify(workspace, REPOS[0])  # so that loading the libraries is not counted as work
        at_rest = peak_mb()

        def first_pass():
            settings = {"keepalive": {"max_concurrent": "none"}}
            faults.extend(look_now(app, Host(app), REPOS, settings, lambda one: faults.extend(one.faults)))

        def sweep_again():
            for sweep in keepalive.sweep_all(workspace, watches_of(workspace)):
                faults.extend(sweep.faults)
                quiet.update(not (plan.writes or plan.has_news) for plan in sweep.plans)

        first = cpu_of(first_pass) / size
        requests, _ = ask("take_counts")
        unchanged = cpu_of(sweep_again) / size
        _, charged = ask("take_counts")
        served, peak = ask("served"), peak_mb()
    print(
        f"{size} pull requests: {served} have their one instruction and status.",
        f"{first * 1e3:.1f} ms of CPU and {requests / size:.1f} requests each.",
        f"Unchanged: {unchanged * 1e3:.1f} ms each, {charged} charged.",
        f"Peak {peak:.0f} MB (target {MOST_MB}), from {at_rest:.0f} MB at rest.",
        *faults[:5],
        flush=True,
    )
    costs = {"CPU for a pull request": first, "CPU for an unchanged one": unchanged}
    return served == quiet[True] == size and not faults and peak < MOST_MB, costs


if __name__ == "__main__":
    met, costs = zip(*at_both_sizes(measure, 1000, __doc__), strict=True)
    sys.exit(0 if grows_with_the_work(*costs) and all(met) else 1)
