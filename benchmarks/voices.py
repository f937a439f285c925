"""Measure whether pseudo-voices are steady, unlike each other, and unlike their training speakers.

    python benchmarks/voices.py SPEECH TRAINING_SPEECH campplus

SPEECH needs twenty speakers.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from anonkit import Pipeline, Samples, load_model, read_audio, read_corpus
from anonkit.evaluation import unit
from anonkit_evaluators.privacy.metrics import Scores

RATE = 16000
VOICES = 20
CLIP = 4 * RATE


def clips_by_speaker(corpus: Path, count: int) -> list[list[Samples]]:
    """Up to `count` clips of each speaker who has two, from as many files as there are."""
    files = defaultdict(list)
    for utterance in read_corpus(corpus).utterances:
        files[utterance.speaker].append(utterance.path)
    speakers = []
    for paths in files.values():
        recordings = [read_audio(path, RATE) for path in paths[:: max(1, len(paths) // count)]]
        clips = [x[at:][:CLIP] for at in range(0, count * CLIP, CLIP) for x in recordings]
        speakers.append([clip for clip in clips if len(clip) > CLIP // 2][:count])
    return [clips for clips in speakers if len(clips) > 1]


def eer(vectors: np.ndarray) -> float:
    """Try each of (voice, clip, vector) against every voice's other clips."""
    others = unit(vectors.sum(1, keepdims=True) - vectors)
    scores = np.einsum("ack,bck->abc", vectors, others)
    same = np.broadcast_to(np.eye(len(vectors), dtype=bool)[..., None], scores.shape)
    return float(Scores(scores.ravel(), same.ravel()).eer()[0])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("training", type=Path)
    parser.add_argument("model", help="a speaker model, as for bench")
    parser.add_argument("--method", default="diffanon")
    settings = parser.parse_args()
    model = load_model("embedder", settings.model)
    pipeline = Pipeline(settings.method, voices="speaker")

    def embed(clips: list[Samples]) -> np.ndarray:
        return unit(np.stack([model.embed(clip) for clip in clips]))

    sources = clips_by_speaker(settings.data, 5)[:VOICES]
    for title, step in (("one source speaker", 0), ("a different source speaker in each clip", 1)):
        voices = []
        for voice in range(VOICES):
            clips = [sources[(voice + step * i) % VOICES][i] for i in range(5)]
            voices.append(embed([pipeline.anonymize(clip, RATE, str(voice)) for clip in clips]))
        print(f"EER among {VOICES} pseudo-voices, with {title}: {eer(np.stack(voices)):.1f}%")

    made, margins = np.stack(voices), []
    for clips in clips_by_speaker(settings.training, 3):
        first, *rest = embed(clips)
        margins.append((np.mean(rest @ first), (made @ first).mean(1).max()))
    own, nearest = np.array(margins).T
    print(f"Training speakers: {len(own)}; with a pseudo-voice as close: {(nearest >= own).sum()}")
    print(f"Cosine to their own clips: mean {own.mean():.2f}, lowest {own.min():.2f}")
    print(f"To the nearest pseudo-voice: mean {nearest.mean():.2f}, highest {nearest.max():.2f}")


if __name__ == "__main__":
    main()
