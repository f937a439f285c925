"""A semi-informed attacker: CAM++ whose last dense block is fine-tuned on anonymized speech."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch

import anonkit
from anonkit import Samples, atomic_path
from anonkit.errors import describe
from anonkit.evaluation import RATE, Array, Clip, Failed, Judge, NotRun, Study
from anonkit_evaluators.privacy.backends import margin_loss
from anonkit_evaluators.privacy.options import FINE_TUNED
from anonkit_models.embedders.base import normalize_and_trim
from anonkit_models.embedders.campplus_block import FRAMES, LastBlock
from anonkit_models.embedders.onnx import OnnxEmbedder
from anonkit_models.runtime import has_bfloat16, onnx_session, single_thread

_BATCH = 32
_LEARNING_RATE = 7e-4
_MAX_CLIPS = 4000
_MIN_SAMPLES, _MAX_SAMPLES = round(2.1 * RATE), 4 * RATE
_REQUIRED_FALL = 0.05
_SOLVED_LOSS = 0.1


def fine_tune(
    study: Study, clips: Sequence[Clip], embedder: OnnxEmbedder, steps: int
) -> anonkit.SpeakerEmbedder[Any]:
    """Return the fine-tuned network, which is trained only if the cache lacks it."""
    speech = [(clip.digest, clip.speaker) for clip in clips]
    path = study.workspace(FINE_TUNED, embedder.version, steps, study.seed, speech) / "model.onnx"
    if not path.exists():
        try:
            block = LastBlock(onnx.load(embedder.path))
        except Exception as error:
            raise NotRun(f"{embedder.label} cannot be fine-tuned: {describe(error)}") from error
        rng = np.random.default_rng(study.seed)
        clips = [clips[index] for index in rng.permutation(len(clips))[:_MAX_CLIPS]]
        inputs = _frozen_outputs(study, clips, embedder, block)
        train(block, inputs, [clip.speaker for clip in clips], steps, rng)
        with atomic_path(path) as partial:
            partial.write_bytes(block.export())
    tuned = anonkit.load_model("embedder", "onnx", source=str(path))
    tuned.label = f"{embedder.label}, {FINE_TUNED}"
    return tuned


def _frozen_outputs(
    study: Study, clips: Sequence[Clip], embedder: OnnxEmbedder, block: LastBlock
) -> list[Array]:
    """Most of the network runs only once for each clip. Short clips are repeated."""
    session = onnx_session(block.frozen_layers())

    def run(samples: Samples) -> Array:
        samples = normalize_and_trim(samples)
        samples = np.resize(samples, np.clip(len(samples), _MIN_SAMPLES, _MAX_SAMPLES))
        return np.ascontiguousarray(session.run(None, embedder.inputs(samples))[0][0].T, np.float16)

    judge = Judge(name=f"{embedder.label}, frozen layers", version=embedder.version)
    return study.measure(judge, run, clips)


@single_thread()
def train(
    block: torch.nn.Module,
    inputs: Sequence[Array],
    speakers: Sequence[str],
    steps: int,
    rng: np.random.Generator,
) -> None:
    """Train on random crops. Raise `Failed` unless the speakers end up further apart."""
    labels = torch.from_numpy(np.unique(speakers, return_inverse=True)[1])
    is_fast = has_bfloat16()
    dtype = torch.bfloat16 if is_fast else torch.float32

    def embed(batch: Array, positions: Array) -> torch.Tensor:
        crops = [
            inputs[index][int(at * (len(inputs[index]) - FRAMES)) :][:FRAMES]
            for index, at in zip(batch, positions, strict=True)
        ]
        with torch.autocast("cpu", enabled=is_fast):
            embeddings: torch.Tensor = block(torch.from_numpy(np.stack(crops)).to(dtype))
        return embeddings

    @torch.no_grad()
    def assess() -> tuple[torch.Tensor, float]:
        """Each speaker's mean embedding, and the loss against it, which only `block` can lower."""
        batches = np.array_split(np.arange(len(inputs)), -(-len(inputs) // _BATCH))
        vectors = torch.cat([embed(batch, np.full(len(batch), 0.5)) for batch in batches])
        vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
        means = torch.stack([vectors[labels == label].mean(0) for label in range(len({*speakers}))])
        return means, margin_loss(vectors, means, labels).item()

    block.train()
    means, before = assess()
    centres = torch.nn.Parameter(torch.nn.functional.normalize(means))
    optimizer = torch.optim.Adam([*block.parameters(), centres], _LEARNING_RATE, fused=True)
    for step in range(steps):
        warm_up, decay = (step + 1) / (0.1 * steps), (1 - step / steps) / 0.9
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(warm_up, decay, 1)
        batch = rng.permutation(len(inputs))[:_BATCH]
        vectors = embed(batch, rng.random(len(batch)))
        optimizer.zero_grad()
        torch.autograd.backward(margin_loss(vectors - vectors.mean(0), centres, labels[batch]))
        optimizer.step()
    after = assess()[1]
    if not after <= max((1 - _REQUIRED_FALL) * before, _SOLVED_LOSS):
        raise Failed(f"fine-tuning did not learn: its loss went from {before:.2f} to {after:.2f}")
