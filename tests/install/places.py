"""Where the project's files are, and how to run a program away from them."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
PACKAGES = ("shared/heeler", "functions/heeler_functions")


def project_files(*folders):
    """Those that git tracks, or would."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *folders]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return {name for name in names if (ROOT / name).is_file()}


def away(home):
    """Arguments for a process that starts in this home, with none of our variables but the PATH."""
    return {"cwd": home, "env": {"HOME": str(home), "PATH": os.environ["PATH"]}, "text": True}


def run(command, home):
    done = subprocess.run(command, capture_output=True, timeout=600, **away(home))
    assert done.returncode == 0, done.stderr or done.stdout
    return done.stdout
