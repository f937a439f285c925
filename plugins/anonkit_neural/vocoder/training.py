"""Training the vocoder: spectral distances, critics, and a share of generated frames."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit import AnonkitError, Corpus
from anonkit_neural import spectra
from anonkit_neural.pitch import Pitch
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import corpus_digest, extract_features, load_rebuilt
from anonkit_neural.training.loop import Losses, Task, fit
from anonkit_neural.training.team import training_device
from anonkit_neural.vocoder.critics import contest, make_critics
from anonkit_neural.vocoder.network import KIND, Vocoder, load_vocoder
from anonkit_neural.vocoder.recipe import VocoderRecipe

_RESOLUTIONS = {128: 16, 256: 40, 640: 80, 1024: 160}
"""Mel bands for each window length."""
_EDGE = spectra.WINDOW // 2


def spectral_distance(made: Tensor, real: Tensor) -> Tensor:
    distances = []
    for window, bands in _RESOLUTIONS.items():
        powers = spectra.power(spectra.stft(torch.cat([made, real]), window, window // 4))
        ours, theirs = spectra.to_mel(powers, bands).chunk(2)
        distances.append(F.l1_loss(ours, theirs))
    return torch.stack(distances).mean()


class VocoderTask(Task[Vocoder]):
    def __init__(self, recipe: VocoderRecipe, network: Vocoder, rebuilt: Tensor | None) -> None:
        super().__init__(network, make_critics(recipe.critic_width))
        self.recipe = recipe
        self.rebuilt = rebuilt

    def forward(self, crops: Crops) -> Losses:
        mel = crops.frames("mel")
        if self.rebuilt is not None:
            swap = torch.rand(len(mel), 1, 1, device=mel.device) < self.recipe.rebuilt_share
            mel = torch.where(swap, self.rebuilt[crops.steps].flatten(1, 2), mel)
        real = crops.frames("samples").flatten(1)
        made = self.network(mel, Pitch.from_channels(crops.frames("pitch")), torch.randn_like(real))
        made, real = made[:, _EDGE:-_EDGE], real[:, _EDGE:-_EDGE]

        fool, match, verdict = contest(self.opponent, made, real)
        spectral = spectral_distance(made, real)
        total = self.recipe.spectral_weight * spectral + self.recipe.matching_weight * match + fool
        return Losses(total, {"spectral": spectral, "matching": match, "critics": verdict}, verdict)


def train(recipe: VocoderRecipe, corpus: Corpus, folder: Path, device_name: str) -> Path:
    device = training_device(device_name)
    torch.manual_seed(recipe.schedule.seed)
    network = Vocoder(recipe)
    if recipe.start_from:
        try:
            network.load_state_dict(load_vocoder(recipe.start_from).state_dict())
        except RuntimeError as error:
            raise AnonkitError(f"{recipe.start_from}: its size is not the recipe's") from error
    rebuilt = None
    if recipe.rebuilt_frames:
        rebuilt = load_rebuilt(recipe.rebuilt_frames, corpus_digest(corpus)).to(device)
    features = extract_features(corpus, folder, device)
    return fit(
        VocoderTask(recipe, network, rebuilt), features, KIND, recipe, recipe.schedule, folder
    )
