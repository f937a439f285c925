"""Fitting the built-in speaker model."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np
import torch

from anonkit import AnonkitError, atomic_path, read_audio
from anonkit.evaluation import RATE
from anonkit_models.embedders.builtin.augment import add_reverb_and_noise, change_speed
from anonkit_models.embedders.builtin.network import EncoderStatistics, Head
from anonkit_models.embedders.builtin.recipe import KIND, FittedRecipe, SpeakerRecipe
from anonkit_models.embedders.projection import fit_projection
from anonkit_neural.weights import save_weights

if TYPE_CHECKING:
    from pathlib import Path

    from anonkit import Corpus
    from anonkit.evaluation import Array


def train(recipe: SpeakerRecipe, corpus: Corpus, folder: Path, device: str) -> Path:
    """Each speaker's features are kept in `folder`, so a run resumes and a refit is quick."""
    files = defaultdict(list)
    for utterance in sorted(corpus.utterances, key=lambda u: u.id):
        files[utterance.speaker].append(utterance.path)
    if None in files or len(files) < 2:
        raise AnonkitError("a speaker model needs two or more speakers, and one for every file")
    model = EncoderStatistics(recipe, device)
    settings = model.version, recipe.model_dump_json(exclude={"size", "ridge"})
    rows, labels = [], []
    for speaker, paths in files.items():
        identity = repr([settings, speaker, [(path.name, path.stat().st_size) for path in paths]])
        name = hashlib.sha256(identity.encode()).hexdigest()
        stored = folder / "features" / f"{name}.npy"
        if not stored.exists():
            with atomic_path(stored) as partial:
                np.save(partial, _features(model, recipe, paths, int(name, 16)))
        for speed, features in zip(recipe.speeds, np.load(stored), strict=True):
            rows.append(features)
            labels += [f"{speaker} {speed}"] * len(features)
    projection = fit_projection(np.concatenate(rows), labels, recipe.size, recipe.ridge)
    width, size = projection.matrix.shape
    head = Head(width, size)
    head.load_state_dict({name: torch.from_numpy(a) for name, a in vars(projection).items()})
    fitted = FittedRecipe(**{**dict(recipe), "size": size, "width": width})
    save_weights(target := folder / f"{KIND}.safetensors", KIND, fitted, head)
    return target


def _features(
    model: EncoderStatistics, recipe: SpeakerRecipe, paths: list[Path], seed: int
) -> Array:
    """Return (speed, clip, feature), from as many different files as there are."""
    rng = np.random.default_rng(seed)
    length = round(recipe.clip_seconds * RATE)
    groups: list[list[Array]] = [[] for _ in recipe.speeds]
    for speed, group in zip(recipe.speeds, groups, strict=True):
        chosen = [read_audio(paths[i], RATE) for i in rng.permutation(len(paths))[: recipe.clips]]
        count = min(recipe.clips, max(len(chosen), 2, sum(map(len, chosen)) // length))
        for number in range(count):
            samples = change_speed(chosen[number % len(chosen)], speed)
            start = rng.integers(max(1, len(samples) - length))
            clip = samples[start : start + length]
            if rng.random() < recipe.room_share:
                clip = add_reverb_and_noise(clip, rng)
            group.append(model.features(clip))
    return np.array([group[: min(map(len, groups))] for group in groups])
