"""The frozen Whisper encoder, run on unpadded audio.

It is built here because importing transformers takes longer than anonymizing a short file.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor, nn

from anonkit.utils.hub import hub_file
from anonkit_neural import spectra
from anonkit_neural.layers import unpadded
from anonkit_neural.settings import HubModel

WINDOW = 400
HEAD_WIDTH = 64
_PREFIX = "model.encoder."

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
"""Attention over queries, keys and values of the shape (batch, heads, steps, channels)."""


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.q_proj = nn.Linear(width, width)
        self.k_proj = nn.Linear(width, width, bias=False)
        self.v_proj = nn.Linear(width, width)
        self.out_proj = nn.Linear(width, width)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        q, k, v = (
            project(x).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        heads = attend(q, k, v)
        attended: Tensor = self.out_proj(heads.transpose(1, 2).flatten(2))
        return attended


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.self_attn = Attention(width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, 4 * width)
        self.fc2 = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        attended: Tensor = self.self_attn(self.self_attn_layer_norm(x), attend)
        x = x + attended
        change: Tensor = self.fc2(F.gelu(self.fc1(self.final_layer_norm(x))))
        return x + change


class WhisperEncoder(nn.Module):
    """Attribute names follow the hub's weights file."""

    def __init__(self, width: int, depth: int, positions: int) -> None:
        super().__init__()
        self.width = width
        self.conv1 = nn.Conv1d(spectra.BANDS, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.embed_positions = nn.Embedding(positions, width, _weight=torch.empty(positions, width))
        self.layers = nn.ModuleList(Layer(width) for _ in range(depth))
        self.layer_norm = nn.LayerNorm(width)

    def states(
        self, mel: Tensor, mask: Tensor | None = None, depth: int | None = None
    ) -> list[Tensor]:
        """The output of each of the first `depth` layers, 50 steps a second, for at most 30 s.

        `mel` is log10 power as `whisper_mel` gives it. `mask` is false at steps that are padding.
        """
        x = (torch.maximum(mel, mel.detach().amax((1, 2), keepdim=True) - 8) + 4) / 4
        x = F.gelu(self.conv2(F.gelu(self.conv1(unpadded(x, mask).mT)))).mT
        states = [(x + self.embed_positions.weight[: x.shape[1]]).contiguous()]
        keys = None if mask is None else mask[:, None, None]
        attend = functools.partial(F.scaled_dot_product_attention, attn_mask=keys)
        for layer in list(self.layers)[:depth]:
            states.append(layer(states[-1], attend))
        return states[1:]

    def forward(self, mel: Tensor, mask: Tensor | None = None) -> Tensor:
        features: Tensor = self.layer_norm(self.states(mel, mask)[-1])
        return features


def whisper_power(samples: Tensor) -> Tensor:
    return spectra.power(spectra.stft(samples, WINDOW))


def whisper_mel(samples: Tensor) -> Tensor:
    return spectra.to_mel(whisper_power(samples))


def download(model: HubModel) -> Path:
    return hub_file(model.repo, "model.safetensors", model.revision)


def load_encoder(model: HubModel | None = None) -> WhisperEncoder:
    with safe_open(download(model or HubModel()), "pt") as file:
        names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118
        state = {name.removeprefix(_PREFIX): file.get_tensor(name).float() for name in names}
    positions, width = state["embed_positions.weight"].shape
    with torch.device("meta"):
        encoder = WhisperEncoder(width, sum(name.endswith("fc1.bias") for name in state), positions)
    encoder.load_state_dict(state, assign=True)
    return encoder.requires_grad_(False).eval()
