"""Choosing where torch runs."""

import re

import torch

from anonkit import AnonkitError


def find_device(name: str) -> torch.device:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise AnonkitError(f"unknown device {name!r}: use cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise AnonkitError(f"device {name} was asked for, but torch finds no such GPU")
    return device


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on a GPU. Casts are not cached, because a CUDA graph would keep stale ones."""
    return torch.autocast(device.type, torch.bfloat16, device.type == "cuda", cache_enabled=False)
