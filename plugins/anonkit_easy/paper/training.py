"""Training the waveform codec against discriminators, on its teachers' cached outputs."""

import functools
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit import Corpus
from anonkit_easy import distillation
from anonkit_easy.paper.network import WaveCodec
from anonkit_easy.paper.teachers import EmotionTeacher, SemanticTeacher
from anonkit_easy.quantizer import nearest
from anonkit_easy.recipe import KIND, EasyRecipe, WaveParts
from anonkit_easy.task import CodecWithHeads, take_start
from anonkit_neural import pretrained
from anonkit_neural.layers import unit_power
from anonkit_neural.training.cache import ClipArrays
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import Features, add_features, extract_features
from anonkit_neural.training.loop import fit
from anonkit_neural.training.optimization import Losses, Task
from anonkit_neural.training.statistics import choose_pool, clip_statistics, speaker_means
from anonkit_neural.vocoder.discriminators import gan_losses, make_discriminators
from anonkit_neural.vocoder.training import spectral_distance

_VOICE_STEPS = 150
"""How much of a clip the speaker encoder hears in training."""
_TOKEN_CLIPS = 1000
_AT_ONCE = 64


@torch.no_grad()
def _speakers(codec: WaveCodec, features: Features, clips: Tensor) -> Tensor:
    crops = (
        Crops.at(features, c, torch.zeros_like(c), _VOICE_STEPS)
        for c in torch.split(clips, _AT_ONCE)
    )
    return torch.cat([codec.speaker_encoder(each.waveforms()) for each in crops])


def _means(embeddings: Tensor, groups: Tensor) -> Tensor:
    sums = embeddings.new_zeros(int(groups.max()) + 1, embeddings.shape[1])
    return unit_power(sums.index_add_(0, groups, embeddings))


class WaveTask(Task[CodecWithHeads[WaveCodec]]):
    replayable = False

    def __init__(self, recipe: EasyRecipe, parts: WaveParts, features: Features) -> None:
        codec = WaveCodec(recipe, parts).to(features.device)
        take_start(codec, recipe)
        statistics = clip_statistics(features)
        members = choose_pool(features, statistics, recipe.pool)
        codec.pool_pitch = speaker_means(features, statistics.height)[members].float()
        embeddings = _speakers(
            codec, features, torch.arange(len(features.clips)).to(features.device)
        )
        speakers = _means(embeddings, features.speakers)
        network = CodecWithHeads(recipe, codec, speakers, parts.emotion_size.classes)
        super().__init__(network, make_discriminators(parts.critic_width))
        self.recipe, self.rates, self.features = recipe, recipe.rates, features
        self.matching_weight = parts.matching_weight
        in_pool = (features.speakers[:, None] == members) & features.is_speech[:, None]
        self.pool_clips, self.pool_rows = in_pool.nonzero().T

    def exported(self, network: CodecWithHeads[WaveCodec]) -> nn.Module:
        embeddings = _speakers(network.codec, self.features, self.pool_clips)
        network.codec.pool.copy_(_means(embeddings, self.pool_rows))
        return network.codec

    def forward(self, crops: Crops) -> Losses:
        codec, features, clips = self.network.codec, crops.features, crops.clips
        real = crops.waveforms()
        # Another stretch of the clip, so that the vector cannot describe these very words.
        speaker = codec.speaker_encoder(Crops.somewhere(features, clips, _VOICE_STEPS).waveforms())
        quantized = codec.quantize(codec.frames(real), speaker)
        targets = distillation.Targets(
            features.speakers[clips],
            features.is_speech[clips],
            crops.take("tokens").long(),
            crops.take("emotions").float(),
        )
        losses = self.network.heads(speaker, quantized, targets)
        generated = codec.waveform(
            distillation.kept_layers(quantized) + codec.speaker_offset(speaker)
        )
        adversarial, matching, discriminator = gan_losses(self.opponent, generated, real)
        losses["reconstruction"] = spectral_distance(generated, real) + F.l1_loss(generated, real)
        losses["adversarial"] = adversarial + self.matching_weight * matching
        total = distillation.total(losses, self.recipe.losses)
        return Losses(total, losses | {"discriminator": discriminator}, discriminator)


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
        crops = (Crops.whole(plain, c) for c in clips)
        steps = torch.cat([semantic(each.waveforms())[0].half().cpu() for each in crops])
        return distillation.fit_tokens(steps, recipe.tokens, seed).to(device)

    def analyse(samples: Tensor) -> ClipArrays:
        tokens = nearest(semantic(samples), centres()).int()
        return ClipArrays({"tokens": tokens, "emotions": emotion(samples)}, {})

    teachers = pretrained.weights_digest(parts.semantic, parts.emotion)
    identity = (
        f"{KIND} {teachers} {parts.semantic_layer} {parts.emotion_size} {recipe.tokens} {seed}"
    )
    features = add_features(plain, folder, identity, analyse)
    semantic.cpu()
    emotion.cpu()
    torch.manual_seed(seed)
    return fit(WaveTask(recipe, parts, features), features, KIND, recipe, recipe.schedule, folder)
