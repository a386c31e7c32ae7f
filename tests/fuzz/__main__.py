"""Fuzzes the readers with atheris, and then looks for input that makes them slow.

    python -m tests.fuzz [READER...] [--seconds N]

The corpus grows in .fuzz/ from one run to the next. An input that breaks a property is saved there, and
`--replay FILE` runs it again. Atheris ends its process when it is done, so each reader gets one.

The readers are those of checklists, body settings, markers, logs and Lua. `make fuzz` runs them all, each for
FUZZ_SECONDS.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

_INSTRUMENTED = ["heeler.keepalive", "heeler.engine.trees", "heeler.core"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__.partition("\n")[0])
    parser.add_argument("readers", nargs="*", metavar="READER", help="all of them, if none is named")
    parser.add_argument("--seconds", type=int, default=60, help="for each reader (default: 60)")
    parser.add_argument("--folder", type=Path, default=Path(".fuzz"), help="for the corpus and the finds")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="check this one input")
    parser.add_argument("--in-process", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.in_process:
        return _fuzz(*options.readers, options.seconds, options.folder)

    from tests.fuzz.readers import READERS
    from tests.fuzz.slow import MOST_SECONDS, slowest

    if options.seconds < 1 or set(options.readers) - set(READERS):
        parser.error(f"give at least one second, and readers from: {', '.join(READERS)}")
    sys.stdout.reconfigure(line_buffering=True)
    failed = False
    for name in options.readers or READERS:
        if options.replay:
            READERS[name].check(_as_text(options.replay.read_bytes()))
            continue
        failed |= not _passes(name, options.seconds, options.folder)
        seconds, shape = slowest(READERS[name], options.seconds / 4)
        print(f"{name}: the slowest input took {seconds:.2f} s of CPU (limit {MOST_SECONDS} s): {shape}")
        failed |= seconds > MOST_SECONDS
    return int(failed)


def _passes(name, seconds, folder):
    command = [sys.executable, "-m", "tests.fuzz", name, f"--seconds={seconds}", f"--folder={folder}"]
    before = os.times().children_user
    done = subprocess.run(
        [*command, "--in-process"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    if done.returncode:
        print(*done.stdout.splitlines()[-40:], f"{name}: FAILED", sep="\n")
    else:
        runs = int(re.findall(r"number_of_executed_units: *(\d+)", done.stdout)[-1])
        spent = os.times().children_user - before
        print(f"{name}: {runs:,} inputs in {spent:.0f} s of CPU, and every property held")
    return done.returncode == 0


def _fuzz(name, seconds, folder):
    import atheris

    with atheris.instrument_imports(include=_INSTRUMENTED):
        from tests.fuzz.readers import READERS

    reader, corpus, words = READERS[name], folder / name, folder / f"{name}.dict"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(reader.SEEDS):
        (corpus / f"seed-{number}").write_bytes(_as_bytes(seed))
    short = [word for word in map(_as_bytes, reader.WORDS) if len(word) <= 64]  # libFuzzer takes no longer
    words.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in short))
    flags = [f"-max_total_time={seconds}", f"-dict={words}", f"-artifact_prefix={corpus}-"]
    flags += ["-max_len=4096", "-timeout=30", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], lambda data: reader.check(_as_text(data)))
    atheris.Fuzz()


def _as_bytes(text):
    return text.encode(errors="surrogatepass")


def _as_text(data):
    """JSON can carry half of a surrogate pair, so the readers may meet one."""
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return data.decode(errors="ignore")


if __name__ == "__main__":
    sys.exit(main())
