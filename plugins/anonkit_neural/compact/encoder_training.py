"""Turning Whisper's encoder into the compact one: phone classification and distillation."""

import dataclasses
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from anonkit_neural import whisper
from anonkit_neural.compact.alignment import UNLABELLED, align
from anonkit_neural.compact.config import EncoderRecipe
from anonkit_neural.compact.encoder import ModeLinear, SpeechEncoder
from anonkit_neural.layers import masked_mean, weighted_moments
from anonkit_neural.settings import StackSize
from anonkit_neural.training import augment
from anonkit_neural.training.cache import cached, save_array
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import Features
from anonkit_neural.training.loop import fit
from anonkit_neural.training.optimization import Losses, Task

_SLOWEST, _FASTEST = 0.85, 1.18


class EncoderWithHead(nn.Module):
    def __init__(self, teacher: whisper.WhisperEncoder) -> None:
        super().__init__()
        self.encoder = SpeechEncoder(StackSize(width=teacher.width, depth=len(teacher.layers)))
        state = {n: x.flatten(1) if x.ndim == 3 else x for n, x in teacher.state_dict().items()}
        self.encoder.load_state_dict(state, strict=False)
        self.distillation = ModeLinear(teacher.width, teacher.width)
        for head in (self.distillation.file, self.distillation.live):
            nn.init.eye_(head.weight)


class EncoderTask(Task[EncoderWithHead]):
    def __init__(self, recipe: EncoderRecipe, teacher: whisper.WhisperEncoder) -> None:
        super().__init__(EncoderWithHead(teacher))
        self.recipe, self.teacher = recipe, teacher
        self.rates = {"encoder.phones": 2.5, "encoder.mode": 2.5, "distillation": 2.5}

    def exported(self, network: EncoderWithHead) -> nn.Module:
        return network.encoder

    def forward(self, crops: Crops) -> Losses:
        mel, labels, targets, inside = self._example(crops)
        live = torch.arange(len(mel), device=mel.device) % 2 == 1
        states = self.network.encoder(mel, live)[-1]
        logits = self.network.encoder.phones(states, live)
        errors = F.cross_entropy(logits.mT, labels, ignore_index=UNLABELLED, reduction="none")
        predicted, targets = (
            x - weighted_moments(x, inside[..., None])[0]
            for x in (self.network.distillation(states, live), targets)
        )
        shown = {
            "phones": masked_mean(errors, (labels != UNLABELLED) * torch.where(inside, 1, 0.05)),
            "distillation": masked_mean(1 - F.cosine_similarity(predicted, targets, -1), inside),
        }
        total = shown["phones"] + self.recipe.distillation_weight * shown["distillation"]
        return Losses(total, shown)

    @torch.no_grad()
    def _example(self, crops: Crops) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Augmented frames at a random tempo, with the labels and Whisper's states to match."""
        samples, inside = crops.waveforms(), crops.inside()
        targets = self.teacher(whisper.whisper_mel(samples)).float()
        labels = torch.where(inside, crops.take("phones").long(), 0)
        mel = augment.encoder_input(samples, inside, clean_share=0.25, warp=0.18)[1]

        count, steps = len(mel), int((inside.shape[1] - 1) / _FASTEST)
        tempo = _SLOWEST + (_FASTEST - _SLOWEST) * torch.rand(count, 1, device=mel.device)
        frames = torch.arange(2 * steps, device=mel.device) * tempo
        rows, before = torch.arange(count, device=mel.device)[:, None], frames.long()
        mel = torch.lerp(mel[rows, before], mel[rows, before + 1], frames.frac()[..., None])
        at = rows, (frames[:, ::2] / 2).round().long()
        return augment.spec_augment(mel), labels[at], targets[at], inside[at]


def train_encoder(recipe: EncoderRecipe, features: Features, folder: Path) -> SpeechEncoder:
    """Align the corpus and train, or resume, in a folder of the stage's own."""
    teacher = whisper.load_encoder(recipe.whisper).to(features.device)

    def fill(cache: Path) -> NDArray[np.int64]:
        labels = align(features, teacher, recipe.languages, recipe.alignment_steps)
        save_array(cache / "phones.npy", labels.cpu().numpy())
        return features.lengths.cpu().numpy()

    texts = [(clip.id, clip.text) for clip in features.clips]
    identity = f"phones {features.digest} {texts} {recipe.model_dump_json(exclude={'schedule'})}"
    labels = cached(folder, identity, fill)[1]["phones"].to(features.device)
    features = dataclasses.replace(features, arrays=features.arrays | {"phones": labels})
    torch.manual_seed(recipe.schedule.seed)
    task = EncoderTask(recipe, teacher)
    fit(task, features, "encoder", recipe, recipe.schedule, folder)
    return task.network.encoder.cpu()
