"""Clips through a `paper` checkpoint: the codec's encoder, guided sampling, its decoder."""

import numpy as np
import torch
from torch import Tensor

from anonkit import AnonkitError
from anonkit_diffanon import diffusion
from anonkit_diffanon.converter import Converter
from anonkit_diffanon.diffusion import Branch
from anonkit_diffanon.options import DiffAnonOptions
from anonkit_diffanon.paper.denoiser import Conditions
from anonkit_diffanon.paper.network import PaperNetwork
from anonkit_diffanon.recipe import PaperRecipe
from anonkit_neural.inference import gaussian
from anonkit_neural.voices import VoicePool
from anonkit_neural.weights import Weights


class PaperConverter(Converter):
    def __init__(self, options: DiffAnonOptions, weights: Weights) -> None:
        recipe = weights.parse_recipe(PaperRecipe)
        if not (parts := recipe.parts):
            raise AnonkitError(f"{weights.path}: the recipe lacks its pretrained parts' sizes")
        options.refuse("preset", "detail", "emphasis", "vocoder", "w_dur")
        super().__init__(options.with_defaults(steps=recipe.sampling_steps))
        self.network = weights.load(lambda: PaperNetwork(recipe, parts), self.device)
        self.pool = VoicePool(self.network.pool, self.network.pool_pitch)
        self.encoders = tuple(
            part.repo or part.weights for part in (recipe.codec, recipe.prosody, recipe.speaker)
        )

    def generate(self, samples: Tensor, speaker: Tensor, rng: np.random.Generator) -> Tensor:
        network, options = self.network, self.options
        speakers = diffusion.guiding_speakers(speaker, self.pool)
        content = network.codec.latents(network.codec.codes(samples)[..., :1])
        prosody = network.prosody(samples)

        def denoise(branch: Branch, x: Tensor, time: Tensor) -> Tensor:
            kept = torch.tensor([[branch.prosody], [branch.speaker != "none"]], device=x.device)
            given = Conditions(content, prosody, speakers[branch.speaker], kept[0], kept[1])
            clean: Tensor = network.denoiser(x, time, given)
            return clean

        weights = diffusion.guidance(options.w_pro, options.w_spk)
        for branch, push in diffusion.source_guidance(options.w_pro, options.w_src).items():
            weights[branch] = weights.get(branch, 0) + push
        noise = gaussian(rng, self.device, *content.shape)

        def predict(x: Tensor, time: Tensor) -> Tensor:
            return diffusion.mix(weights, {branch: denoise(branch, x, time) for branch in weights})

        return network.codec.decode(diffusion.ddim(predict, noise, options.steps, diffusion.LINEAR))
