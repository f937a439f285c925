"""Measure the words that a method loses on speech as it is really recorded, as a Markdown table.

    python benchmarks/robustness.py READ_SPEECH --also EMOTIONAL_SPEECH --languages FOLDER

The corpora need transcripts. FOLDER holds CORPUS-LANGUAGE-NUMBER.ogg files, each beside a .txt.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import av
import numpy as np
import soxr
from scipy import signal

from anonkit import Pipeline, Recognizer, Samples, load_model, read_audio, read_corpus
from anonkit_evaluators.words import count_errors, normalize

RATE = 16000
Spoken = list[tuple[Samples, str]]
rng = np.random.default_rng(0)


def noisy(speech: Samples) -> Samples:
    spectrum = np.fft.rfft(rng.normal(size=len(speech)))
    pink = np.fft.irfft(spectrum / np.sqrt(np.fft.rfftfreq(len(speech)) + 0.005), len(speech))
    return speech + pink * speech.std() / pink.std() / 10**0.5


def reverberant(speech: Samples) -> Samples:
    response = rng.normal(size=RATE // 2) * np.logspace(0, -3, RATE // 2)
    response /= np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(speech, response / 2)[: len(speech)]


def coded(speech: Samples, name: str, codec: str, rate: int, bits: int) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        with av.open(path := Path(folder, name), "w") as file:
            stream = file.add_stream(codec, rate, layout="mono")
            stream.cctx.bit_rate = bits
            samples = soxr.resample(speech.astype(np.float32), RATE, rate)
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = rate, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
        return read_audio(path, RATE)


def telephone(speech: Samples) -> Samples:
    band = signal.butter(4, [300, 3400], "bandpass", fs=RATE, output="sos")
    return coded(signal.sosfilt(band, speech), "call.wav", "pcm_mulaw", 8000, 64000)


CONDITIONS: dict[str, Callable[[Samples], Samples]] = {
    "As it is": lambda speech: speech,
    "Pink noise 10 dB below the speech": noisy,
    "Reverberation of 0.5 s, as loud as the speech": reverberant,
    "Telephone: 300 to 3,400 Hz, mu-law": telephone,
    "Opus at 8 kbit/s": lambda speech: coded(speech, "clip.opus", "libopus", RATE, 8000),
}


def spread_over(corpus: Path, count: int) -> Spoken:
    utterances = sorted(read_corpus(corpus).utterances, key=lambda utterance: utterance.id)
    chosen = [utterances[i] for i in np.linspace(0, len(utterances) - 1, count).astype(int)]
    return [(read_audio(each.path, RATE), str(each.text)) for each in chosen]


def cases(settings: argparse.Namespace) -> Iterator[tuple[str, Recognizer, Spoken]]:
    english, read = load_model("recognizer", "wav2vec2"), spread_over(settings.data, settings.count)
    for title, degrade in CONDITIONS.items() if read else ():
        yield title, english, [(degrade(x).astype(np.float32), text) for x, text in read]
    if settings.also:
        yield f"`{settings.also.name}`", english, spread_over(settings.also, 2 * settings.count)
    if settings.languages:
        whisper = load_model("recognizer", "whisper:small")
        files = sorted(settings.languages.glob("*-*-*.ogg"))
        for name, paths in groupby(files, lambda path: path.stem.rpartition("-")[0]):
            spoken = [
                (read_audio(p, RATE), p.with_suffix(".txt").read_text("utf-8")) for p in paths
            ]
            yield f"`{name}`", whisper, spoken


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--also", type=Path, help="a second corpus, measured as it is")
    parser.add_argument("--languages", type=Path)
    parser.add_argument("--count", type=int, default=30, help="utterances for each condition")
    parser.add_argument("--method", default="diffanon")
    parser.add_argument("--checkpoint", type=Path)
    settings = parser.parse_args()
    pipeline = Pipeline(
        settings.method, **{"checkpoint": settings.checkpoint} if settings.checkpoint else {}
    )
    print("| Speech | Words | WER %, unprocessed | WER %, anonymized |\n|---|---:|---:|---:|")
    for title, recognizer, spoken in cases(settings):
        counts = [
            [
                count_errors(normalize(text), normalize(recognizer.transcribe(version).text))[:2]
                for version in (samples, pipeline.anonymize(samples, RATE))
            ]
            for samples, text in spoken
        ]
        (before, words), (after, _) = np.sum(counts, 0)
        rates = f"{100 * before / words:.1f} | {100 * after / words:.1f}"
        print(f"| {title} | {words} | {rates} |", flush=True)


if __name__ == "__main__":
    main()
