"""VoicePrivacy 2024's semi-informed attacker: ECAPA-TDNN from scratch on anonymized speech."""

import copy
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

import anonkit
from anonkit import atomic_path
from anonkit.evaluation import RATE, Array, Clip, Study
from anonkit_evaluators.privacy.backends import margin_loss
from anonkit_evaluators.privacy.options import VOICEPRIVACY_ATTACKER, EcapaRecipe
from anonkit_models.embedders.base import normalize_and_trim
from anonkit_models.embedders.ecapa import CHECKPOINT
from anonkit_models.speechbrain_models.ecapa import EMBEDDING, Ecapa

FORMAT = 1
_VALIDATION_SHARE = 0.1
_LOWEST_RATE, _HIGHEST_RATE = 1e-8, 0.01


def learning_rate(step: int, rising_steps: int) -> float:
    """A triangle that starts at the bottom."""
    height = 1 - abs(step / rising_steps % 2 - 1)
    return _LOWEST_RATE + (_HIGHEST_RATE - _LOWEST_RATE) * height


def train_ecapa(
    study: Study, clips: Sequence[Clip], recipe: EcapaRecipe, device: str
) -> anonkit.SpeakerEmbedder[Any]:
    """Resume after the last whole epoch, and return the epoch with the lowest validation loss."""
    speech = [(clip.digest, clip.speaker) for clip in clips]
    checkpoint = study.workspace("ecapa", FORMAT, recipe, study.seed, speech) / "checkpoint.pt"
    with torch.random.fork_rng([]):
        torch.manual_seed(study.seed)
        run = _Training(clips, recipe, study.seed, device)
    if checkpoint.exists():
        run.restore(checkpoint)
    while len(run.losses) < recipe.epochs:
        run.epoch()
        run.save(checkpoint)
    if not (weights := checkpoint.with_name(CHECKPOINT)).exists():
        with atomic_path(weights) as partial:
            torch.save(run.best, partial)
    embedder = anonkit.load_model("embedder", "ecapa", device, source=str(weights.parent))
    embedder.label = VOICEPRIVACY_ATTACKER
    return embedder


class _Training:
    def __init__(self, clips: Sequence[Clip], recipe: EcapaRecipe, seed: int, device: str) -> None:
        self._clips, self._recipe, self._seed, self._device = clips, recipe, seed, device
        speakers, self._labels = np.unique([clip.speaker for clip in clips], return_inverse=True)
        order = np.random.default_rng(seed).permutation(len(clips))
        self._held_out, training = np.split(order, [max(1, round(_VALIDATION_SHARE * len(clips)))])
        crops = [max(1, int(clips[index].seconds / recipe.crop_seconds)) for index in training]
        self._crops = np.repeat(training, crops)
        self._ecapa = Ecapa(recipe.channels)
        self._classes = nn.Linear(EMBEDDING, len(speakers), bias=False)
        self._model = nn.ModuleList([self._ecapa, self._classes]).to(device)
        self._optimizer = torch.optim.Adam(self._model.parameters(), weight_decay=2e-6)
        self.losses: list[float] = []
        self.best: dict[str, torch.Tensor] = {}

    def epoch(self) -> None:
        rng = np.random.default_rng([self._seed, len(self.losses)])
        # Whole batches only: batch normalization cannot learn from a last batch of one.
        size = min(self._recipe.batch, len(self._crops))
        count = len(self._crops) // size
        batches = rng.permutation(self._crops)[: count * size].reshape(count, size)
        self._model.train()
        for step, batch in enumerate(batches, count * len(self.losses)):
            self._optimizer.param_groups[0]["lr"] = learning_rate(step, self._recipe.rising_steps)
            self._optimizer.zero_grad()
            torch.autograd.backward(self._loss(batch, rng.random(size)))
            nn.utils.clip_grad_norm_(self._model.parameters(), 5)
            self._optimizer.step()
        self._model.eval()
        with torch.no_grad():
            parts = np.array_split(self._held_out, -(-len(self._held_out) // size))
            total = sum(
                self._loss(part, np.full(len(part), 0.5)).item() * len(part) for part in parts
            )
        self.losses.append(total / len(self._held_out))
        if self.losses[-1] == min(self.losses):
            self.best = copy.deepcopy(self._ecapa.network.state_dict())

    def save(self, path: Path) -> None:
        state = self._model.state_dict(), self._optimizer.state_dict(), self.losses, self.best
        with atomic_path(path) as partial:
            torch.save(state, partial)

    def restore(self, path: Path) -> None:
        model, optimizer, self.losses, self.best = torch.load(path, "cpu", weights_only=True)
        self._model.load_state_dict(model)
        self._optimizer.load_state_dict(optimizer)

    def _loss(self, batch: Array, positions: Array) -> torch.Tensor:
        length = round(self._recipe.crop_seconds * RATE)

        def crop(index: int, position: float) -> Array:
            samples = normalize_and_trim(self._clips[index].read())
            return np.resize(samples[int(position * max(0, len(samples) - length)) :], length)

        with ThreadPoolExecutor() as pool:
            crops = np.stack(list(pool.map(crop, batch, positions)))
        samples, labels = (
            torch.from_numpy(a).to(self._device) for a in (crops, self._labels[batch])
        )
        return margin_loss(self._ecapa(samples), self._classes.weight, labels)
