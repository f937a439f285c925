"""Judge the vocoder apart from the methods that use it.

    python benchmarks/vocoder.py resynthesize OUTPUT CORPUS...
    python benchmarks/vocoder.py compare CORPUS

`resynthesize` rebuilds each file from its own frames and pitch, with no anonymization, for
`anonkit bench -s OUTPUT` to score. `compare` turns DiffAnon's frames into sound both ways.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit import Pipeline, read_audio, read_corpus
from anonkit.audio.encode import write_audio
from anonkit.audio.level import limit
from anonkit_evaluators.options import Thinned
from anonkit_evaluators.quality import Quality
from anonkit_neural import spectra
from anonkit_neural.pitch import track_pitch
from anonkit_neural.vocoder.network import Vocoder, load_vocoder
from anonkit_neural.vocoder.recipe import SHIPPED

RATE = spectra.RATE


def resynthesize(output: Path, corpora: list[Path]) -> None:
    torch.set_num_threads(1)
    vocoder, seconds, spent = load_vocoder(SHIPPED), 0.0, 0.0
    for utterance in (each for corpus in corpora for each in read_corpus(corpus).utterances):
        clip = torch.from_numpy(read_audio(utterance.path, RATE))
        samples = spectra.normalize(F.pad(clip, (0, -len(clip) % spectra.STRIDE))[None])
        mel, pitch, start = spectra.log_mel(samples), track_pitch(samples), time.process_time()
        made = vocoder(mel, pitch, torch.randn_like(samples))[0, : len(clip)].numpy()
        seconds, spent = seconds + len(clip) / RATE, spent + time.process_time() - start
        write_audio(output / f"{utterance.id}.wav", [limit(made / 2, RATE)], RATE)
    print(f"The vocoder ran at {seconds / spent:.0f} times real time on one core")


def griffin_lim(mel: Tensor) -> Tensor:
    """Magnitudes by non-negative fitting to the mel bands, then 32 steps with momentum."""
    filters = spectra.mel_filters(spectra.WINDOW, spectra.BANDS, mel.device)
    powers = (2 * spectra.log_gains(mel)).exp()
    for _ in range(16):
        powers *= (10**mel / (powers @ filters)) @ filters.T / filters.sum(1).clamp(min=1e-9)
    sizes = powers.sqrt()
    guess = before = torch.polar(sizes, 2 * torch.pi * torch.rand_like(sizes))
    for _ in range(32):
        now = spectra.stft(spectra.istft(sizes * guess.sgn()))
        guess, before = now + 0.99 * (now - before), now
    return spectra.istft(sizes * guess.sgn())


def compare(corpus: Path, every: int) -> None:
    judge, pipeline, scores = Quality(Thinned()), Pipeline("diffanon", workers=1), []

    def score(module: torch.nn.Module, given: tuple[Tensor, ...], made: Tensor) -> None:
        if isinstance(module, Vocoder):
            scores.append([judge.predict(x[0].numpy()) for x in (made, griffin_lim(given[0]))])

    torch.nn.modules.module.register_module_forward_hook(score)
    for utterance in read_corpus(corpus).utterances[::every]:
        pipeline.anonymize(read_audio(utterance.path, RATE), RATE)
    ours, theirs = np.array(scores).T
    print(f"Predicted MOS: vocoder {ours.mean():.2f}, Griffin-Lim {theirs.mean():.2f}")
    print(f"The vocoder is ahead in {(ours > theirs).sum()} of {len(ours)} clips")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("task", choices=["resynthesize", "compare"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=5, help="compare every Nth utterance")
    settings = parser.parse_args()
    if settings.task == "resynthesize":
        resynthesize(settings.paths[0], settings.paths[1:])
    else:
        compare(settings.paths[0], settings.every)


if __name__ == "__main__":
    main()
