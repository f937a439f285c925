"""Rebuild speech from its own mel frames and F0, to judge a vocoder apart from any method.

    python benchmarks/vocoder.py OUTPUT CORPUS... [--causal]

Score the output with `anonkit bench -s OUTPUT`.
"""

import argparse
from pathlib import Path

import torch

from anonkit import read_audio, read_corpus
from anonkit.audio.encode import write_audio
from anonkit.audio.level import limit
from anonkit_neural import spectra
from anonkit_neural.inference import Clip, inference, restore_level
from anonkit_neural.pitch import track_pitch
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.vocoder.recipe import SHIPPED, SHIPPED_CAUSAL

CPU = torch.device("cpu")


@inference()
def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("output", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--causal", action="store_true", help="use the vocoder for live speech")
    settings = parser.parse_args()
    vocoder = load_vocoder(SHIPPED_CAUSAL if settings.causal else SHIPPED, CPU)
    for corpus in settings.corpora:
        for utterance in read_corpus(corpus).utterances:
            samples, level, length = Clip.of(read_audio(utterance.path, spectra.RATE), CPU)
            frames = spectra.log_mel(samples), track_pitch(samples)
            rebuilt = restore_level(vocoder(*frames, torch.randn_like(samples)), level, length)
            path = settings.output / f"{utterance.id}.wav"
            write_audio(path, [limit(rebuilt, spectra.RATE)], spectra.RATE)


if __name__ == "__main__":
    main()
