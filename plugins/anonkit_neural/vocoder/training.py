"""Training the vocoder: spectral distances, discriminators, and distillation from another one."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit import AnonkitError, Corpus
from anonkit_neural import spectra
from anonkit_neural.compact.decoder import Conditions, prosody_condition
from anonkit_neural.compact.model import CompactModel, load_model
from anonkit_neural.layers import ConvNeXtBlock, unpair
from anonkit_neural.pitch import F0Track
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.distributed import training_device
from anonkit_neural.training.features import extract_features
from anonkit_neural.training.loop import fit
from anonkit_neural.training.optimization import Losses, Task
from anonkit_neural.vocoder.discriminators import gan_losses, make_discriminators
from anonkit_neural.vocoder.network import KIND, Vocoder, load_vocoder
from anonkit_neural.vocoder.recipe import SHIPPED, VocoderRecipe

_RESOLUTIONS = {128: 16, 256: 40, 640: 80, 1024: 160}
"""Mel bands for each window length."""
_EDGE = spectra.WINDOW // 2


def spectral_distance(generated: Tensor, real: Tensor) -> Tensor:
    distances = []
    for window, bands in _RESOLUTIONS.items():
        powers = spectra.power(spectra.stft(torch.cat([generated, real]), window, window // 4))
        output, target = spectra.to_mel(powers, bands).chunk(2)
        distances.append(F.l1_loss(output, target))
    return torch.stack(distances).mean()


class VocoderTask(Task[Vocoder]):
    """With a `teacher`, the network learns that vocoder's controls and needs no discriminator."""

    def __init__(
        self,
        recipe: VocoderRecipe,
        network: Vocoder,
        method: CompactModel | None,
        teacher: Vocoder | None,
    ) -> None:
        super().__init__(network, None if teacher else make_discriminators(recipe.critic_width))
        self.recipe, self.method, self.teacher = recipe, method, teacher
        self.quantize = teacher is not None

    def forward(self, crops: Crops) -> Losses:
        real, mel, f0 = crops.waveforms(), crops.frames("mel"), crops.f0()
        if self.method and (count := round(self.recipe.rebuilt_share * len(mel))):
            first = F0Track(f0.f0[:count], f0.voiced[:count])
            mel = torch.cat([_rebuild(self.method, real[:count], first), mel[count:]])
        if self.teacher:
            error = F.l1_loss(self.network.controls(mel, f0), self.teacher.controls(mel, f0))
            return Losses(error, {"distillation": error})

        generated = self.network(mel, f0, torch.randn_like(real))
        generated, real = generated[:, _EDGE:-_EDGE], real[:, _EDGE:-_EDGE]
        adversarial, matching, discriminator = gan_losses(self.opponent, generated, real)
        spectral = spectral_distance(generated, real)
        total = self.recipe.spectral_weight * spectral + self.recipe.matching_weight * matching
        shown = {"spectral": spectral, "matching": matching, "discriminator": discriminator}
        return Losses(total + adversarial, shown, discriminator)


@torch.no_grad()
def _rebuild(model: CompactModel, samples: Tensor, f0: F0Track) -> Tensor:
    """The crops' mel frames as the decoder generates them, given no speaker but their own F0."""
    ones, decoder = samples.new_ones(len(samples)), model.decoder
    live, speaker = ones < 0, samples.new_zeros(len(samples), model.speakers.shape[1])
    found = model.analyze(samples, f0, live)
    content = decoder.read(
        decoder.embed(found.phone_logits.softmax(-1), found.detail), ones, speaker, live
    )
    given = Conditions(content, prosody_condition(found.contours, found.style), speaker)
    return spectra.unstandardize(unpair(decoder.predict_mel(given, f0.f0_conditioning())))


def _copy_weights(network: Vocoder, source: Vocoder) -> None:
    """Where the source reads ahead and the network cannot, those taps go to the present frame."""
    network.load_state_dict(source.state_dict())
    for block, old in zip(network.stack.blocks, source.stack.blocks, strict=True):
        assert isinstance(block, ConvNeXtBlock) and isinstance(old, ConvNeXtBlock)
        if (shift := old.lookahead - block.lookahead) > 0:
            taps = old.mix.weight.data
            block.mix.weight.data = F.pad(taps[..., :-shift], (shift, 0))
            block.mix.weight.data[..., -1] += taps[..., -shift:].sum(-1)


def train(recipe: VocoderRecipe, corpus: Corpus, folder: Path, device_name: str) -> Path:
    device = training_device(device_name)
    torch.manual_seed(recipe.schedule.seed)
    network, start, method = Vocoder(recipe), None, None
    if path := recipe.start_from or (SHIPPED if recipe.distill else None):
        start = load_vocoder(path)
        try:
            _copy_weights(network, start)
        except RuntimeError as error:
            raise AnonkitError(f"{path}: its size is not the recipe's") from error
    if run := recipe.rebuilt_frames:
        method = load_model(run / "diffanon.safetensors" if run.is_dir() else run)
    task = VocoderTask(recipe, network, method, start if recipe.distill else None)
    features = extract_features(corpus, folder, device)
    return fit(task, features, KIND, recipe, recipe.schedule, folder)
