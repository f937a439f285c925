import torch

from anonkit_diffanon import prosody
from anonkit_neural import analysis
from anonkit_neural.layers import unpair


def test_slow_contours_pass_but_fine_detail_and_voicing_do_not(monkeypatch):
    slow = torch.sin(torch.linspace(0, 6, 200))[:, None]
    detail = 0.5 * torch.randn(200, 3, generator=torch.Generator().manual_seed(0))
    monkeypatch.setattr(analysis, "prosody_features", lambda *_: (slow + detail)[None])
    contours = prosody.coarse_contours(None, None)
    condition = prosody.with_voicing(contours, torch.zeros(1, 7), torch.ones(1, 200))
    frames = unpair(condition[..., :6])[0]
    assert (frames[:, ::2] - slow).std() < 0.2
    assert (frames[:, 1] == 1).all()


def test_only_a_marked_manner_and_its_strongest_emotion_pass():
    ordinary, marked = prosody.marked_manner(torch.tensor([[0.15] * 7, [0.8] * 4 + [0.5, 1, 0.4]]))
    assert ordinary.abs().max() < 0.01
    assert (marked > 0.8).tolist() == [True] * 4 + [False, True, False]
    assert marked[4] == marked[6] == 0


def test_a_model_that_knows_no_emotions_has_a_manner_too():
    assert prosody.marked_manner(torch.ones(2, 4)).shape == (2, 4)
