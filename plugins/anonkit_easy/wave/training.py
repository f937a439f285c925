"""Training the waveform codec against critics, on its teachers' cached outputs."""

import functools
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit import Corpus
from anonkit_easy import distillation
from anonkit_easy.quantizer import nearest
from anonkit_easy.recipe import KIND, EasyRecipe, WaveParts
from anonkit_easy.student import EasyTask, Student, take_start
from anonkit_easy.wave.network import WaveCodec
from anonkit_easy.wave.teachers import EmotionTeacher, SemanticTeacher
from anonkit_neural import pretrained
from anonkit_neural.training.cache import Analysis
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import Features, add_features, extract_features
from anonkit_neural.training.loop import Losses, fit
from anonkit_neural.vocoder.critics import contest, make_critics
from anonkit_neural.vocoder.training import spectral_distance

_VOICE_STEPS = 150
"""How much of a clip the speaker encoder hears in training."""
_TOKEN_CLIPS = 1000
_AT_ONCE = 64


def _samples(crops: Crops) -> Tensor:
    """The waveforms, silent after the end of a clip that is too short."""
    return (crops.take("samples").float() * crops.inside()[..., None, None]).flatten(1)


@torch.no_grad()
def _speakers(codec: WaveCodec, features: Features, clips: Tensor) -> Tensor:
    crops = (
        Crops.at(features, c, torch.zeros_like(c), _VOICE_STEPS)
        for c in torch.split(clips, _AT_ONCE)
    )
    return torch.cat([codec.speaker_encoder(_samples(each)) for each in crops])


class WaveTask(EasyTask[WaveCodec]):
    replayable = False

    def __init__(self, recipe: EasyRecipe, parts: WaveParts, features: Features) -> None:
        codec = WaveCodec(recipe, parts).to(features.device)
        take_start(codec, recipe)
        vectors = _speakers(codec, features, torch.arange(len(features.clips)).to(features.device))
        super().__init__(
            recipe, Student(recipe, codec, features, vectors, parts.emotion_size.classes)
        )
        self.opponent = make_critics(parts.critic_width)
        self.features = features
        self.matching_weight = parts.matching_weight

    def speakers(self, codec: WaveCodec, clips: Tensor) -> Tensor:
        return _speakers(codec, self.features, clips)

    def forward(self, crops: Crops) -> Losses:
        codec, features, clips = self.network.codec, crops.features, crops.clips
        real = _samples(crops)
        # Another stretch of the clip, so that the vector cannot describe these very words.
        speaker = codec.speaker_encoder(_samples(Crops.somewhere(features, clips, _VOICE_STEPS)))
        quantized = codec.quantize(codec.frames(real), speaker)
        targets = distillation.Targets(
            features.speakers[clips],
            features.is_speech[clips],
            crops.take("tokens").long(),
            crops.take("emotions").float(),
        )
        losses = self.network.heads(speaker, quantized, targets)
        made = codec.waveform(codec.restore(distillation.kept_layers(quantized)[0], speaker))
        fooling, matching, verdict = contest(self.opponent, made, real)
        losses["reconstruction"] = spectral_distance(made, real) + F.l1_loss(made, real)
        losses["adversarial"] = fooling + self.matching_weight * matching
        total = distillation.total(losses, self.recipe.losses)
        return Losses(total, losses | {"critics": verdict}, verdict)


def train(
    recipe: EasyRecipe, parts: WaveParts, corpus: Corpus, folder: Path, device: torch.device
) -> Path:
    seed = recipe.schedule.seed
    semantic = SemanticTeacher(parts.semantic, parts.semantic_layer).to(device)
    emotion = EmotionTeacher(parts.emotion, parts.emotion_size).to(device)
    plain = extract_features(corpus, folder, device, on_device=False)

    @functools.cache
    def centres() -> Tensor:
        order = torch.randperm(len(plain.clips), generator=torch.Generator().manual_seed(seed))
        clips = torch.split(order[:_TOKEN_CLIPS].to(device), 1)
        crops = (Crops.at(plain, c, torch.zeros_like(c), int(plain.lengths[c])) for c in clips)
        steps = torch.cat([semantic(_samples(each))[0].half().cpu() for each in crops])
        return distillation.fit_tokens(steps, recipe.tokens, seed).to(device)

    def analyse(samples: Tensor) -> Analysis:
        tokens = nearest(semantic(samples), centres()).int()
        return Analysis({"tokens": tokens, "emotions": emotion(samples)}, {})

    teachers = pretrained.weights_digest(parts.semantic, parts.emotion)
    identity = (
        f"{KIND} {teachers} {parts.semantic_layer} {parts.emotion_size} {recipe.tokens} {seed}"
    )
    features = add_features(plain, folder, identity, analyse)
    semantic.cpu()
    emotion.cpu()
    torch.manual_seed(seed)
    return fit(WaveTask(recipe, parts, features), features, KIND, recipe, recipe.schedule, folder)
