"""The network as it is during training."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_diffanon.manner import fit_manner_map
from anonkit_diffanon.network import DiffAnonNetwork, prosody_condition
from anonkit_diffanon.recipe import DiffAnonRecipe
from anonkit_neural.layers import unit_power
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import Features
from anonkit_neural.training.statistics import choose_pool, clip_statistics, speaker_means


class Student(nn.Module):
    """The network with the table of training speakers, of which only the pool is shipped."""

    def __init__(self, recipe: DiffAnonRecipe, features: Features) -> None:
        super().__init__()
        statistics = clip_statistics(features)
        heights = speaker_means(features, statistics.height)
        self.members = choose_pool(features, statistics, recipe.pool)
        self.table = nn.Parameter(0.05 * torch.randn(len(heights), recipe.speaker_width))
        self.network = DiffAnonNetwork(recipe)
        self.network.pool_pitch = heights[self.members].float()
        self.network.manner_map = fit_manner_map(features, statistics, recipe.emotions)

    def export(self) -> DiffAnonNetwork:
        self.network.pool.copy_(unit_power(self.table.detach()[self.members]))
        return self.network

    def listen(self, crops: Crops, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Content, prosody and speaker of each crop, its content taken from the given view."""
        arrays = crops.features.arrays
        content = self.network.encode_content(arrays["content"][crops.steps, view[:, None]].float())
        summary = arrays["summary"][crops.clips, view]
        prosody = prosody_condition(crops.frames("prosody"), self.network.manner(summary))
        speaker = F.embedding(crops.features.speakers[crops.clips], self.table)
        return content, prosody, unit_power(speaker)
