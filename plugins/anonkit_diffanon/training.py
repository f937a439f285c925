"""Training DiffAnon: both denoisers, the content bottleneck and a table of speakers together."""

import tempfile
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit import Corpus
from anonkit_diffanon import diffusion, steadying
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import KIND, Conditions
from anonkit_diffanon.recipe import DiffAnonRecipe
from anonkit_diffanon.sampling import Sampler
from anonkit_diffanon.student import Student
from anonkit_neural import spectra, whisper
from anonkit_neural.devices import mixed_precision
from anonkit_neural.layers import pair, unpair
from anonkit_neural.pitch import Pitch
from anonkit_neural.training.crops import Crops, whole_clips
from anonkit_neural.training.features import (
    Features,
    count_speakers,
    extract_features,
    save_rebuilt,
)
from anonkit_neural.training.loop import Losses, Task, fit
from anonkit_neural.training.perceptual import perceptual_distance
from anonkit_neural.training.team import team, training_device

_PROSODY_NOISE = 0.1
_PITCH_WEIGHT = 0.3


class DiffAnonTask(Task[Student]):
    def __init__(
        self, recipe: DiffAnonRecipe, features: Features, encoder: whisper.WhisperEncoder
    ) -> None:
        super().__init__(Student(recipe, features))
        self.recipe = recipe
        self.encoder = encoder

    def shipped(self, network: Student) -> nn.Module:
        return network.export()

    def forward(self, crops: Crops) -> Losses:
        recipe, network = self.recipe, self.network.network
        count, device = len(crops.clips), crops.clips.device
        view = torch.randint(recipe.views, (count,), device=device)
        content, prosody, speaker = self.network.listen(crops, view)

        with_prosody, with_speaker = diffusion.drop_conditions(count, device)
        # Content learns only from examples that have every condition, so it is never rewarded
        # for carrying what a dropped one would have told.
        content = torch.where(with_prosody[:, None, None], content, content.detach())
        speaker = _jitter(speaker, recipe.speaker_noise) * with_speaker[:, None]
        prosody = _jitter(prosody, _PROSODY_NOISE * torch.rand(count, 1, 1, device=device))
        text = network.read(_jitter(content, recipe.bottleneck_noise), speaker)
        given = Conditions(text, prosody * with_prosody[:, None, None], speaker)

        time = diffusion.COSINE.draw_times(count, device)
        pitch, mel = crops.frames("pitch"), crops.frames("mel")
        tune, frames = pair(pitch), pair(spectra.standardize(mel))
        made_tune = network.denoise_pitch(diffusion.add_noise(tune, time), time, given)
        outline = Pitch.from_channels(pitch).melody()
        made = network.denoise_mel(diffusion.add_noise(frames, time), time, given, outline)

        noisiest = time.topk((count + 1) // 2).indices
        shown = {
            "mel": F.l1_loss(made, frames),
            "pitch": F.smooth_l1_loss(made_tune, tune, beta=0.05),
            "perceptual": self._perceptual(
                spectra.unstandardize(unpair(made)).index_select(0, noisiest), mel[noisiest]
            ),
        }
        total = shown["mel"] + _PITCH_WEIGHT * shown["pitch"]
        return Losses(total + recipe.perceptual_weight * shown["perceptual"], shown)

    def _perceptual(self, made: Tensor, real: Tensor) -> Tensor:
        """Distance between what the frozen encoder hears in two sets of frames."""
        if not self.recipe.perceptual_weight:
            return made.new_zeros(())
        return perceptual_distance(self.encoder, made, real)


def _jitter(x: Tensor, spread: float | Tensor) -> Tensor:
    return x + spread * torch.randn_like(x)


@torch.no_grad()
def rebuild(student: Student, features: Features) -> Tensor:
    """The corpus's mel frames as the network generates them, given each clip's own pitch."""
    rebuilt = torch.empty_like(features.arrays["mel"])
    options = DiffAnonOptions(w_pro=1, steps=2)
    for crops in whole_clips(features, "Rebuilding frames"):
        with mixed_precision(features.device):
            content, prosody, speaker = student.listen(crops, torch.zeros_like(crops.clips))
            sampler = Sampler(student.network, options, content, speaker)
            noise = torch.randn_like(crops.frames("mel"))
            mel = sampler.mel(prosody, Pitch.from_channels(crops.frames("pitch")), noise)
        rebuilt[crops.steps] = torch.unflatten(mel, 1, (-1, 2)).half()
    return rebuilt


def steady(
    student: Student,
    features: Features,
    encoder: whisper.WhisperEncoder,
    recipe: DiffAnonRecipe,
    weights: Path,
) -> None:
    """The second stage is short, so it is done afresh whenever the first has ended."""
    settings = recipe.steadying
    if settings is None:
        return
    pairs = steadying.make_pairs(student, features, encoder, settings)
    task = steadying.SteadyingTask(student.export(), settings.weight)
    with tempfile.TemporaryDirectory(dir=weights.parent) as scratch:
        fit(task, pairs, KIND, recipe, settings.schedule, Path(scratch)).replace(weights)


def train(recipe: DiffAnonRecipe, corpus: Corpus, folder: Path, device_name: str) -> Path:
    device = training_device(device_name)
    speakers = count_speakers(corpus)
    encoder = whisper.load_encoder(recipe.encoder)
    recipe = recipe.model_copy(
        update={"pool": min(recipe.pool, speakers), "encoder_width": encoder.width}
    )
    features = extract_features(corpus, folder, device, recipe.encoder, recipe.views)
    torch.manual_seed(recipe.schedule.seed)
    task = DiffAnonTask(recipe, features, encoder)
    weights = fit(task, features, KIND, recipe, recipe.schedule, folder)
    team.on_first(lambda: save_rebuilt(folder, features.digest, rebuild(task.network, features)))
    team.on_first(lambda: steady(task.network, features, encoder, recipe, weights))
    return weights
