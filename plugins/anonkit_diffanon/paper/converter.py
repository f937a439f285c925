"""Clips through a `paper` checkpoint: the codec's encoder, guided sampling, its decoder."""

import numpy as np
import torch
from torch import Tensor

from anonkit import AnonkitError, Samples
from anonkit_diffanon import diffusion
from anonkit_diffanon.diffusion import Branch
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.paper.denoiser import Conditions
from anonkit_diffanon.paper.network import PaperNetwork
from anonkit_diffanon.recipe import PaperRecipe
from anonkit_neural.synthesis import Booth, as_clip
from anonkit_neural.voices import draw_voice


def paper_options(options: DiffAnonOptions, recipe: PaperRecipe) -> DiffAnonOptions:
    """Options that were not given take the paper's values."""
    if options.vocoder:
        raise AnonkitError(f"{options.checkpoint} speaks through its codec: leave out --vocoder")
    if options.w_dur != 1:
        raise AnonkitError(f"{options.checkpoint} has no control over timing: leave out --w-dur")
    defaults = {"steps": recipe.sampling_steps, "w_src": 0.0, "room": 0.0}
    unset = defaults.keys() - options.model_fields_set
    return options.model_copy(update={name: defaults[name] for name in unset})


class PaperConverter:
    def __init__(
        self, options: DiffAnonOptions, recipe: PaperRecipe, network: PaperNetwork
    ) -> None:
        self.options = paper_options(options, recipe)
        self.booth = Booth(options.device)
        self.network = network.to(self.booth.device)
        self.encoders = tuple(
            part.repo or part.weights for part in (recipe.codec, recipe.prosody, recipe.speaker)
        )

    @torch.no_grad()
    def convert(self, clip: Samples, rng: np.random.Generator) -> Samples:
        network, options = self.network, self.options
        source = self.booth.take(clip)
        voice = draw_voice(network.pool, network.pool_pitch, rng)
        voices = diffusion.guiding_voices(voice, network.pool)
        content = network.codec.latents(network.codec.codes(source.samples)[..., :1])
        prosody = network.prosody(source.samples)

        def denoise(branch: Branch, x: Tensor, time: Tensor) -> Tensor:
            kept = torch.tensor([[branch.prosody], [branch.speaker != "none"]], device=x.device)
            given = Conditions(content, prosody, voices[branch.speaker], kept[0], kept[1])
            clean: Tensor = network.denoiser(x, time, given)
            return clean

        weights = diffusion.guidance(options.w_pro, options.w_spk)
        for branch, push in diffusion.source_guidance(options.w_pro, options.w_src).items():
            weights[branch] = weights.get(branch, 0) + push
        noise = self.booth.noise(rng, *content.shape)
        predict = diffusion.mixed(weights, denoise)
        made = network.codec.speak(diffusion.ddim(predict, noise, options.steps, diffusion.LINEAR))
        made = self.booth.with_room(made, source, options.room * options.w_pro, rng)
        return as_clip(made, source.level, source.length)
