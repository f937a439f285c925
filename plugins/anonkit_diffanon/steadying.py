"""The second stage of training: the content learns to stay the same when the voice changes.

Reconstruction lets traits of the speaker into the bottleneck. Here the trained model says clips
again in other voices, and the content encoder alone is taught to give both versions one code while
staying near the code that the denoisers know.
"""

import copy
import dataclasses

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import DiffAnonNetwork
from anonkit_diffanon.recipe import Steadying
from anonkit_diffanon.sampling import Sampler
from anonkit_diffanon.student import Student
from anonkit_neural import analysis, spectra, whisper
from anonkit_neural.devices import mixed_precision
from anonkit_neural.layers import unit_power
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import Features
from anonkit_neural.training.loop import Losses, Task
from anonkit_neural.training.progress import with_progress
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.vocoder.recipe import SHIPPED

_PAIR_STEPS = 150
_BATCH = 8


class SteadyingTask(Task[nn.Module]):
    def __init__(self, model: DiffAnonNetwork, weight: float) -> None:
        super().__init__(copy.deepcopy(model.content).requires_grad_())
        self.model = model
        self.weight = weight

    def shipped(self, network: nn.Module) -> nn.Module:
        model = copy.deepcopy(self.model)
        model.content.load_state_dict(network.state_dict())
        return model

    def forward(self, crops: Crops) -> Losses:
        arrays = crops.features.arrays
        real, converted = (
            unit_power(self.network(arrays[name][crops.steps].float()))
            for name in ("real", "converted")
        )
        shown = {
            "drift": F.mse_loss(real, arrays["code"][crops.steps]),
            "difference": F.mse_loss(real, converted),
        }
        return Losses(shown["drift"] + self.weight * shown["difference"], shown)


@torch.no_grad()
def make_pairs(
    student: Student, features: Features, encoder: whisper.WhisperEncoder, settings: Steadying
) -> Features:
    """Encoder features of random crops, as they are and as said by a random training speaker."""
    device, network = features.device, student.network
    vocoder = load_vocoder(SHIPPED).to(device)
    options = DiffAnonOptions(w_pro=1, steps=2)
    torch.manual_seed(settings.schedule.seed)
    chosen = torch.multinomial(features.lengths.float() * features.is_speech, settings.pairs, True)
    parts: dict[str, list[Tensor]] = {"real": [], "converted": [], "code": []}
    for clips in with_progress(torch.split(chosen, _BATCH), "Converting"):
        crops = Crops.somewhere(features, clips, _PAIR_STEPS)
        view = torch.randint_like(clips, features.arrays["content"].shape[1])
        real = features.arrays["content"][crops.steps, view[:, None]]
        voice = unit_power(student.table[torch.randint_like(clips, len(student.table))])
        with mixed_precision(device):
            code, prosody, _ = student.listen(crops, view)
            sampler = Sampler(network, options, code, voice)
            pitch = sampler.pitch(prosody, torch.randn_like(crops.frames("pitch")))
            mel = sampler.mel(prosody, pitch, torch.randn_like(crops.frames("mel")))
            noise = torch.randn(len(clips), _PAIR_STEPS * spectra.STRIDE, device=device)
            samples = spectra.normalize(vocoder(mel, pitch, noise))
            converted, _ = analysis.content_features(encoder, whisper.whisper_mel(samples), samples)
        # The real features were centred over the whole clip, and these over the crop alone.
        converted += analysis.weighted_moments(real.float(), analysis.activity(samples))[0]
        for name, values in zip(parts, (real, converted.half(), code), strict=True):
            parts[name].append(values.flatten(0, 1))
    return dataclasses.replace(
        features,
        arrays={name: torch.cat(values) for name, values in parts.items()},
        clips=[features.clips[i] for i in chosen.tolist()],
        is_speech=features.is_speech[chosen],
        lengths=torch.full_like(chosen, _PAIR_STEPS),
        starts=torch.arange(settings.pairs, device=device) * _PAIR_STEPS,
        speakers=features.speakers[chosen],
    )
