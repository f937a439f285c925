"""One clip through the whole model: analysis, sampling, vocoder."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit import Samples
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import load_network
from anonkit_diffanon.prosody import disguised_prosody
from anonkit_diffanon.sampling import Sampler
from anonkit_diffanon.voices import draw_voice
from anonkit_neural import analysis, spectra, whisper
from anonkit_neural.devices import find_device
from anonkit_neural.pitch import track_pitch
from anonkit_neural.vocoder.network import load_vocoder


class Converter:
    def __init__(self, options: DiffAnonOptions, weights: Path, vocoder: Path) -> None:
        self.options = options
        self.device = find_device(options.device)
        recipe, network = load_network(weights)
        self.network = network.to(self.device)
        self.vocoder = load_vocoder(vocoder).to(self.device)
        self.encoder = whisper.load_encoder(recipe.encoder).to(self.device)
        self.encoder_name = recipe.encoder.repo

    @torch.no_grad()
    def convert(self, clip: Samples, rng: np.random.Generator) -> Samples:
        def noise(*shape: int) -> Tensor:
            return torch.from_numpy(rng.standard_normal((1, *shape), np.float32)).to(self.device)

        # The pipeline runs clips side by side. One thread each is faster than sharing, and keeps
        # keyed output the same on any number of cores.
        torch.set_num_threads(1)
        network = self.network
        voice = draw_voice(network.pool, network.pool_pitch, rng)
        source = F.pad(torch.tensor(clip, device=self.device), (0, -len(clip) % spectra.STRIDE))[
            None
        ]
        samples = spectra.normalize(source)
        features, summary = analysis.content_features(
            self.encoder, whisper.whisper_mel(samples), samples
        )
        sampler = Sampler(network, self.options, network.encode_content(features), voice)
        prosody = disguised_prosody(
            analysis.prosody_features(samples, track_pitch(samples)),
            network.manner(summary),
            sampler.usual_voicing(),
        )
        frames = samples.shape[1] // spectra.HOP
        pitch = sampler.pitch(prosody, noise(frames, 2))
        mel = sampler.mel(prosody, pitch, noise(frames, spectra.BANDS))
        made: Tensor = self.vocoder(mel, pitch, noise(samples.shape[1]))
        made = made * spectra.speech_level(source) / spectra.LEVEL
        return made[0, : len(clip)].cpu().numpy()
