"""Training the compact codec."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit import Corpus
from anonkit_easy import distillation
from anonkit_easy.mel.network import MelCodec, timbre
from anonkit_easy.mel.teacher import emotion_logits
from anonkit_easy.quantizer import nearest
from anonkit_easy.recipe import KIND, EasyRecipe, MelParts
from anonkit_easy.student import EasyTask, Student, take_start
from anonkit_neural import spectra, whisper
from anonkit_neural.pitch import Pitch
from anonkit_neural.training.crops import Crops, whole_clips
from anonkit_neural.training.features import Features, extract_features
from anonkit_neural.training.loop import Losses, fit
from anonkit_neural.training.perceptual import perceptual_distance

_PITCH_WEIGHT = 0.3
_PERCEPTUAL_WEIGHT = 1.0
_SPEAKER_NOISE = 0.15
_UNTOLD_SHARE = 0.15


def describe(features: Features) -> Tensor:
    """The speaker encoder's input for each clip."""
    clips, rows = [], []
    for crops in whole_clips(features, "Describing voices"):
        mel = crops.frames("mel")
        times = torch.arange(mel.shape[1], device=mel.device)
        inside = times < 2 * features.lengths[crops.clips, None]
        clips.append(crops.clips)
        rows.append(timbre(mel, crops.frames("pitch"), inside[..., None]))
    timbres = torch.cat(rows)[torch.cat(clips).argsort()]
    return torch.cat([features.arrays["summary"][:, 0], timbres], 1)


class MelTask(EasyTask[MelCodec]):
    descriptions: Tensor
    emotions: Tensor
    centres: Tensor

    def __init__(self, recipe: EasyRecipe, parts: MelParts, features: Features) -> None:
        emotions = emotion_logits(features, parts.calm_emotion)
        descriptions = describe(features)
        codec = MelCodec(recipe, parts).to(features.device)
        codec.speaker_encoder.scale.fit(descriptions)
        codec.encoder.scale.fit(features.arrays["summary"].flatten(0, 1))
        take_start(codec, recipe)
        student = Student(
            recipe, codec, features, codec.speaker_encoder(descriptions), emotions.shape[1]
        )
        super().__init__(recipe, student)
        steps = features.arrays["content"][:, 0]
        centres = distillation.fit_tokens(steps, recipe.tokens, recipe.schedule.seed)
        self.register_buffer("descriptions", descriptions)
        self.register_buffer("emotions", emotions)
        self.register_buffer("centres", centres)
        self.listener = parts.listener and whisper.load_encoder(parts.listener)

    def speakers(self, codec: MelCodec, clips: Tensor) -> Tensor:
        vectors: Tensor = codec.speaker_encoder(self.descriptions[clips])
        return vectors

    def forward(self, crops: Crops) -> Losses:
        codec, features, clips = self.network.codec, crops.features, crops.clips
        content, summary = features.arrays["content"], features.arrays["summary"]
        view = torch.randint_like(clips, content.shape[1])
        heard = content[crops.steps, view[:, None]].float()
        speaker = self.speakers(codec, clips)
        frames = codec.encoder(heard, summary[clips, view], crops.frames("prosody"))
        quantized = codec.quantize(frames, speaker)
        targets = distillation.Targets(
            features.speakers[clips],
            features.is_speech[clips],
            nearest(content[crops.steps, 0], self.centres),
            self.emotions[clips, None],
        )
        losses = self.network.heads(speaker, quantized, targets)

        remainder, kept = distillation.kept_layers(quantized)
        # Some examples have only content and no speaker, which source guidance needs.
        told = torch.rand(len(clips), 1, device=clips.device) > _UNTOLD_SHARE
        remainder = torch.where(told[..., None], remainder, codec.content(remainder).detach())
        frames = codec.restore(remainder, speaker * told)
        voice = (speaker + _SPEAKER_NOISE * torch.randn_like(speaker)) * told
        mel, pitch = crops.frames("mel"), crops.frames("pitch")
        reading = codec.decoder.read(frames, voice, kept.where(told[:, 0], 1))
        made = codec.decoder.make_mel(reading, Pitch.from_channels(pitch).melody())
        shown = {
            "mel": F.l1_loss(spectra.standardize(made), spectra.standardize(mel)),
            "pitch": F.smooth_l1_loss(codec.decoder.make_pitch(reading), pitch, beta=0.05),
        }
        losses["reconstruction"] = shown["mel"] + _PITCH_WEIGHT * shown["pitch"]
        if self.listener:
            half = slice((len(clips) + 1) // 2)
            shown["perceptual"] = perceptual_distance(self.listener, made[half], mel[half])
            losses["reconstruction"] += _PERCEPTUAL_WEIGHT * shown["perceptual"]
        return Losses(distillation.total(losses, self.recipe.losses), losses | shown)


def train(
    recipe: EasyRecipe, parts: MelParts, corpus: Corpus, folder: Path, device: torch.device
) -> Path:
    parts = parts.model_copy(update={"encoder_width": whisper.load_encoder(parts.encoder).width})
    recipe = recipe.model_copy(update={"parts": parts})
    features = extract_features(corpus, folder, device, parts.encoder, parts.views)
    torch.manual_seed(recipe.schedule.seed)
    return fit(MelTask(recipe, parts, features), features, KIND, recipe, recipe.schedule, folder)
