import torch

from anonkit_diffanon.network import unpair
from anonkit_diffanon.prosody import disguised_prosody


def disguise(frames, manner):
    condition = disguised_prosody(frames, torch.full((1, 7), manner), torch.ones(1, 200))
    return unpair(condition[..., :6])[0], condition[0, 0, 6:-1]


def test_slow_contours_pass_but_fine_detail_and_voicing_do_not():
    slow = torch.sin(torch.linspace(0, 6, 200))
    detail = 0.5 * torch.randn(200, 3, generator=torch.Generator().manual_seed(0))
    contours, _ = disguise((slow[:, None] + detail)[None], 0.0)
    assert (contours[:, ::2] - slow[:, None]).std() < 0.2
    assert (contours[:, 1] == 1).all()


def test_only_a_marked_manner_passes():
    frames = torch.zeros(1, 200, 3)
    assert disguise(frames, 0.15)[1].max() < 0.01
    assert disguise(frames, 0.8)[1].min() > 0.8
