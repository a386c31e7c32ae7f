"""How long a command takes as a new process, on an empty home: the median of several runs."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGETS = {"--help": 0.5, "checklist body.md": 0.5, "status": None, "runs list": None}
"""In seconds. Those with none open the store, and are shown for comparison."""


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command, folder):
    began, cpu = time.perf_counter(), children_cpu()
    subprocess.run(
        [sys.executable, "-m", "heeler", *command.split()],
        cwd=folder,
        env=os.environ
        | {"HEELER_HOME": folder, "PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""},
        stdout=subprocess.DEVNULL,
        check=True,
        timeout=60,
    )
    return time.perf_counter() - began, children_cpu() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=7, help="runs of each command (default 7)")
    runs, met = max(1, parser.parse_args().size), True
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "body.md").write_text("## Tasks\n- [x] Write it\n- [ ] Test it\n")
        for command, target in TARGETS.items():
            timed(command, folder)  # compiles the modules, as installing does
            times = [timed(command, folder) for _ in range(runs)]
            seconds, cpu = map(statistics.median, zip(*times, strict=True))
            aim = f" (target {target})" if target else ""
            print(f"heeler {command}: {seconds:.2f} s{aim}, {cpu:.2f} s of CPU")
            met &= target is None or seconds < target
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
