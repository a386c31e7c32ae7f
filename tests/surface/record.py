"""Records the public surface in released/. It only adds lines, and refuses to record a break."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from tests.surface.facts import breaks

RELEASED = Path(__file__).with_name("released")
AREAS = (
    "commands",
    "json_output",
    "routes",
    "settings",
    "trees",
    "pulls",
    "exports",
    "rounds",
    "front_matter",
    "tasks",
    "events",
    "exits",
    "limits",
)


def current(area):
    return set(import_module(f"tests.surface.{area}").facts())


def read(path):
    return set(path.read_text(encoding="utf-8").splitlines())


def complaint(released, now):
    """What is wrong, or nothing."""
    if broken := breaks(released, now):
        return "\n  ".join(["This breaks what was released:", *broken])
    if added := sorted(now - released):
        return "\n  ".join(["The public surface has grown. Run `make surface` to record it:", *added])
    return ""


def record(path, now, *, replace=False):
    """Gives the breaks that kept it from writing."""
    kept = set() if replace else read(path)
    if not (broken := breaks(kept, now)):
        path.write_text("".join(f"{fact}\n" for fact in sorted(kept | now)), encoding="utf-8")
    return broken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace", action="store_true", help="Forget what was released, breaks and all.")
    replace = parser.parse_args().replace
    broken = [
        one for area in AREAS for one in record(RELEASED / f"{area}.txt", current(area), replace=replace)
    ]
    if broken:
        sys.exit("\n  ".join(["This breaks what was released, so it was not recorded:", *broken]))


if __name__ == "__main__":
    main()
