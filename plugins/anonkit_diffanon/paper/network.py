"""What a `paper` weights file holds: the denoiser, the pool, and the two frozen models it needs."""

import torch
from torch import Tensor, nn

from anonkit_diffanon.paper import speaker
from anonkit_diffanon.paper.denoiser import Denoiser
from anonkit_diffanon.paper.prosody import ProsodyEncoder
from anonkit_diffanon.recipe import PaperRecipe, Parts
from anonkit_neural.speech_tokenizer import SpeechTokenizer


class PaperNetwork(nn.Module):
    pool: Tensor
    pool_pitch: Tensor

    def __init__(self, recipe: PaperRecipe, parts: Parts) -> None:
        super().__init__()
        self.codec = SpeechTokenizer(parts.codec)
        self.prosody = ProsodyEncoder(parts.prosody, recipe.prosody_layer)
        widths = parts.codec.dimension, parts.prosody.filter_size, speaker.WIDTH
        self.denoiser = Denoiser(*widths, recipe.blocks, recipe.kernel)
        self.register_buffer("pool", torch.zeros(recipe.pool, speaker.WIDTH))
        self.register_buffer("pool_pitch", torch.zeros(recipe.pool))
