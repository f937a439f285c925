"""Matrices in eight bits, for small weights files and fast inference."""

import torch
from torch import Tensor, nn

SMALLEST = 2**15
"""Matrices with fewer entries stay in floating point."""


def quantize_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Integers, and the (rows, 1) scales that turn them back into the matrix."""
    scales = matrix.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(127)
    return (matrix / scales).round_().to(torch.int8), scales


def is_fast_on(device: torch.device) -> bool:
    """Without these instructions, torch multiplies integer matrices in a plain loop."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


class Int8Linear(nn.Module):
    """A linear layer that quantizes each input row by itself, so no step affects another."""

    def __init__(self, weight: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.scales = weight.T, scales.T
        self.bias = torch.zeros(len(weight)) if bias is None else bias

    def forward(self, x: Tensor) -> Tensor:
        rows, row_scales = quantize_rows(x.flatten(0, -2))
        products = torch._int_mm(rows, self.weight).float().mul_(row_scales)
        y = torch.addcmul(self.bias, products, self.scales, out=products)
        return y.view(*x.shape[:-1], -1)
