"""Show how time and memory grow with a file's length and with the number of files.

    python benchmarks/archives.py mcadams

The inputs are made from the bundled sample. Needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

LONG_RATE, SHORT_RATE = 44100, 16000
SHORT_SECONDS = 2

# A batch takes two processes, so the command reports its own use and its child's.
COMMAND = """
import resource, sys
from anonkit.cli.main import invoke
status = invoke(sys.argv[1:])
uses = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
print(sum(use.ru_utime + use.ru_stime for use in uses), sum(use.ru_maxrss for use in uses) / 1024)
sys.exit(status)
"""


def write_inputs(folder: Path, lengths: list[int], counts: list[int]) -> None:
    import numpy as np

    from anonkit import defaults, read_audio
    from anonkit.audio.encode import write_audio

    minute = np.resize(read_audio(defaults.SAMPLE, LONG_RATE), 60 * LONG_RATE)
    for minutes in lengths:
        write_audio(folder / f"{minutes}.wav", [minute] * minutes, LONG_RATE)
    speech = read_audio(defaults.SAMPLE, SHORT_RATE)
    for count in counts:
        for number in range(count):
            clip = np.roll(speech, 13 * number)[: SHORT_SECONDS * SHORT_RATE]
            write_audio(folder / f"{count}/{number // 100}/{number}.wav", [clip], SHORT_RATE)


def row(title: str, source: Path, files: int, audio_seconds: int, method: str) -> str:
    arguments = ["run", str(source), "-o", str(source.with_stem(f"out{source.stem}")), "-m", method]
    environment = os.environ | {"ANONKIT_STATE": str(source.with_name("state"))}
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *arguments], capture_output=True, text=True, env=environment
    )
    wall = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    processor, memory = map(float, done.stdout.split()[-2:])
    rates = f"{audio_seconds / processor:.0f} | {f'{files / processor:.0f}' if files > 1 else ''}"
    return f"| {title} | {wall:.1f} | {processor:.1f} | {rates} | {memory:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("method")
    parser.add_argument("--minutes", type=int, nargs="*", default=[6, 60])
    parser.add_argument("--files", type=int, nargs="*", default=[500, 5000])
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, because a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, folder, settings.minutes, settings.files).result()
        cases = [(f"one {n} min file", folder / f"{n}.wav", 1, 60 * n) for n in settings.minutes]
        cases += [
            (f"{n} files of {SHORT_SECONDS} s{again}", folder / str(n), n, n * SHORT_SECONDS)
            for n in settings.files
            for again in ("", ", all skipped")
        ]
        print("| Case | Wall s | Processor s | Audio s per core-s | Files per core-s | Peak MB |")
        print("|---|---:|---:|---:|---:|---:|")
        for case in cases:
            print(row(*case, settings.method), flush=True)


if __name__ == "__main__":
    main()
