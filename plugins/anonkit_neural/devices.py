"""Choosing where torch runs."""

import re

import torch

from anonkit import AnonkitError
from anonkit_neural.settings import Precision


def find_device(name: str) -> torch.device:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise AnonkitError(f"unknown device {name!r}: use cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise AnonkitError(f"device {name} was asked for, but torch finds no such GPU")
    return device


def mixed_precision(device: torch.device, precision: Precision = "auto") -> torch.autocast:
    """`auto` is bfloat16 on a GPU only. Casts are not cached: a CUDA graph would keep old ones."""
    mixed = precision == "bfloat16" or (precision == "auto" and device.type == "cuda")
    return torch.autocast(device.type, torch.bfloat16, mixed, cache_enabled=False)
