"""Time whole processes, files to files, and print a Markdown table.

    python benchmarks/speed.py DATA diffanon mcadams pitch-shift

DATA is a folder of speech or a Kaldi directory. Its audio is laid end to end and cut into the
16 kHz WAV files that are timed. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

RATE = 16000
CLIP_SECONDS = 5
COMMAND = [sys.executable, "-m", "anonkit"]
API = [
    sys.executable,
    "-c",
    "import sys, anonkit; sys.exit(bool(anonkit.run(*sys.argv[1:], force=True).failures))",
]


def write_inputs(data: Path, folder: Path, minutes: int, files: int) -> None:
    import numpy as np

    from anonkit import read_audio, read_corpus
    from anonkit.audio.encode import write_audio

    clip = CLIP_SECONDS * RATE
    needed = max(minutes * 60 * RATE, files * clip)
    pieces, length = [], 0
    for utterance in read_corpus(data).utterances:
        pieces.append(read_audio(utterance.path, RATE))
        if (length := length + len(pieces[-1])) >= needed:
            break
    speech = np.resize(np.concatenate(pieces), needed)
    write_audio(folder / "short.wav", [speech[:clip]], RATE)
    write_audio(folder / "long.wav", np.split(speech[: minutes * 60 * RATE], minutes), RATE)
    for number in range(files):
        write_audio(folder / "many" / f"{number}.wav", [speech[number * clip :][:clip]], RATE)


def measure(arguments: list[str], repeats: int) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of the median run."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            process = subprocess.Popen(arguments, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                log.seek(0)
                sys.exit(log.read())
        runs.append((seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)))
    return sorted(runs)[len(runs) // 2]


def rows(folder: Path, settings: argparse.Namespace) -> Iterator[str]:
    seconds, memory = measure([*COMMAND, "--help"], 5)
    yield f"| | `--help` | command | {seconds:.2f} | | {memory:.0f} |"
    cases = [
        (f"one {CLIP_SECONDS} s file", "short.wav", CLIP_SECONDS, 3),
        (f"one {settings.minutes} min file", "long.wav", settings.minutes * 60, settings.repeats),
        (
            f"{settings.files} files of {CLIP_SECONDS} s",
            "many",
            settings.files * CLIP_SECONDS,
            settings.repeats,
        ),
    ]
    for method in settings.methods:
        for title, name, duration, repeats in cases:
            source, target = str(folder / name), str(folder / f"out-{name}")
            for route, arguments in (
                ("command", [*COMMAND, "run", source, "-o", target, "-m", method, "--force"]),
                ("Python", [*API, source, target, method]),
            ):
                seconds, memory = measure(arguments, repeats)
                figures = f"{seconds:.2f} | {duration / seconds:.1f} | {memory:.0f}"
                yield f"| `{method}` | {title} | {route} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--minutes", type=int, default=10, help="length of the long file")
    parser.add_argument("--files", type=int, default=120, help="number of small files")
    parser.add_argument("--repeats", type=int, default=1, help="runs of those two cases")
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, because a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(
                write_inputs, settings.data, Path(name), settings.minutes, settings.files
            ).result()
        print("| Method | Case | Through | Seconds | Times real time | Peak MB |")
        print("|---|---|---|---:|---:|---:|")
        for row in rows(Path(name), settings):
            print(row, flush=True)


if __name__ == "__main__":
    main()
