"""How often `heeler check` blocks the commits of real repositories. Give it the paths of clones.

Each commit on the first-parent line is compared with its parent, so a merge counts as one pull request.

The figures in docs/check.md are from click, httpx, fastify, hono, cobra, gin, ripgrep, axum, gson and jsoup,
which were used to tune the rules, and from werkzeug, zustand, chi, fd and commons-csv, which were not. Two of
gson's commits could not be read.
"""

import argparse
import sys
from pathlib import Path

from heeler.core.errors import HeelerError
from heeler.keepalive.verdict.checkout import Checkout, LocalDiff
from heeler.keepalive.verdict.scan import scan_diff

TARGET = 0.03


def blocked_in(clone, count, skip, shown):
    checkout, blocked, checked = Checkout(clone), 0, 0
    log = checkout.git(
        "log", "--first-parent", "--min-parents=1", f"-{count}", f"--skip={skip}", "--format=%H %s"
    )
    commits = [line.partition(" ") for line in log.decode(errors="replace").strip().split("\n")]
    for commit, _, subject in commits:
        try:
            diff = LocalDiff(checkout, f"{commit}^", commit)
        except HeelerError as error:
            print(f"  {commit[:10]} is left out: {error}")
            continue
        checked += 1
        with diff.reader() as read:
            findings = scan_diff(diff.changes, read)
        if blocking := [one for one in findings if one.blocking]:
            blocked += 1
            print(f"  {commit[:10]} {subject[:90]} ({len(blocking)})")
            for one in blocking[:shown]:
                print(f"      {one.kind} {one.path}:{one.line} {one.message}")
    print(f"{clone}: {blocked} of {checked} block", flush=True)
    return blocked, checked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the newest commits")
    parser.add_argument("--show", type=int, default=3, help="the findings to print for each commit")
    given = parser.parse_args()
    results = [blocked_in(clone, given.commits, given.skip, given.show) for clone in given.clones]
    blocked, total = map(sum, zip(*results, strict=True))
    print(f"{blocked} of {total} block: {blocked / total:.1%} (target {TARGET:.0%})")
    return int(blocked / total > TARGET)


if __name__ == "__main__":
    sys.exit(main())
