"""Measure what `anonkit check` catches and what it passes, and print a Markdown table.

    python benchmarks/checking.py ORIGINALS OUTPUTS --every 6
    python benchmarks/checking.py ORIGINALS OUTPUTS campplus builtin --every 3

OUTPUTS is the output of `anonkit run` for ORIGINALS. With no speaker model, this measures the
search for original audio on all of it. Splices and models use every n-th recording, if it has four
seconds.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import av
import numpy as np
import soxr
from scipy.signal import fftconvolve

from anonkit import Pipeline, check_release, read_audio
from anonkit.audio.encode import write_audio
from anonkit.check import copies
from anonkit.check.pairs import Pair, find_pairs

RATE = 16000
SPLICE = 2 * RATE
KEY = "a key for repeatable figures"
CODECS = {
    "MP3 at 32 kbit/s": ("mp3", "libmp3lame", 16000, 32000),
    "raw AAC at 24 kbit/s": ("aac", "aac", 16000, 24000),
    "Opus at 24 kbit/s": ("opus", "libopus", 16000, 24000),
    "Opus at 12 kbit/s": ("opus", "libopus", 16000, 12000),
    "8 kHz mu-law": ("wav", "pcm_mulaw", 8000, 64000),
}
rng = np.random.default_rng(0)


def highest(original: np.ndarray, output: np.ndarray) -> float:
    found = copies.matches([output], [copies.Sketch([original])])
    return max((match.correlation for match in found), default=0)


def splice(original: np.ndarray, output: np.ndarray, gain: float = 1) -> np.ndarray:
    """Both where the two seconds come from and where they go are drawn at random."""
    source, at = rng.integers(len(output) - SPLICE, size=2)
    return np.r_[output[:at], gain * original[source:][:SPLICE], output[at + SPLICE :]]


def coded(path: Path, codec: str, rate: int, bits: int, *sides: np.ndarray) -> np.ndarray:
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, layout="mono")
        stream.codec_context.bit_rate = bits
        samples = soxr.resample(splice(*sides), RATE, rate)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return read_audio(path, RATE)


def reverberate(samples: np.ndarray) -> np.ndarray:
    response = rng.normal(size=2400) * np.exp(-np.arange(2400) / 350)
    wet = fftconvolve(samples, response)[: len(samples)]
    return 0.5 * wet / np.abs(wet).max()


def search(pairs: list[Pair], chosen: list[tuple[np.ndarray, np.ndarray]], folder: Path) -> None:
    clean = [highest(read_audio(p.original, RATE), read_audio(p.output, RATE)) for p in pairs]
    cases: dict[str, Callable[..., np.ndarray]] = {"as it is": splice}
    cases["20 dB quieter"] = partial(splice, gain=0.1)
    for title, (suffix, *codec) in CODECS.items():
        cases[f"then {title}"] = partial(coded, folder / f"coded.{suffix}", *codec)
    rows = {"Clean": clean} | {
        f"2 s spliced in, {title}": [highest(sides[0], build(*sides)) for sides in chosen]
        for title, build in cases.items()
    }
    print("| Output | Recordings | Original audio found | Correlation: lowest | highest |")
    print("|---|---:|---:|---:|---:|")
    for title, values in rows.items():
        found = sum(value >= copies.COPY for value in values)
        print(f"| {title} | {len(values)} | {found} | {min(values):.2f} | {max(values):.2f} |")


def verdicts(models: list[str], chosen: list[tuple[np.ndarray, np.ndarray]], folder: Path) -> None:
    originals, outputs = map(list, zip(*chosen, strict=True))
    versions = {"Original": originals, "Clean": outputs}
    for method in ("pitch-shift", "mcadams"):
        with Pipeline(method, key=KEY) as pipeline:
            versions[f"`{method}`"] = [pipeline.anonymize(clip, RATE) for clip in originals]
    versions["The original, reverberated"] = list(map(reverberate, originals))
    for title, clips in versions.items():
        for number, clip in enumerate(clips):
            write_audio(folder / title / f"{number}.wav", [clip], RATE)
    print("| Model | Output | Recordings | Mean similarity % | Leak | Speech lost | Passed |")
    print("|---|---|---:|---:|---:|---:|---:|")
    for model, title in product(models, list(versions)[1:]):
        folders = folder / "Original", folder / title
        report = check_release(*folders, speaker_model=model, recognizer="none")
        mean = 100 * np.mean([each.similarity for each in report.findings if each.stretches])
        counts = " | ".join(str(report.count(each)) for each in ("leak", "speech lost", "passed"))
        label = report.models["Speaker model"]
        print(f"| {label} | {title} | {len(chosen)} | {mean:.0f} | {counts} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("originals", type=Path)
    parser.add_argument("outputs", type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--every", type=int, default=1)
    settings = parser.parse_args()
    pairs = find_pairs(settings.originals, settings.outputs)
    some = pairs[:: settings.every]
    both = ((read_audio(p.original, RATE), read_audio(p.output, RATE)) for p in some)
    chosen = [sides for sides in both if len(sides[0]) >= 2 * SPLICE]
    with tempfile.TemporaryDirectory() as folder:
        if settings.models:
            verdicts(settings.models, chosen, Path(folder))
        else:
            search(pairs, chosen, Path(folder))


if __name__ == "__main__":
    main()
