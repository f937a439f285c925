import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_easy.distillation import kept_layers, reverse_gradient
from anonkit_easy.quantizer import Quantized, ResidualVectorQuantizer
from anonkit_easy.recipe import Codebook


def trained(codebooks, draw, steps=150):
    torch.manual_seed(0)
    quantizer = ResidualVectorQuantizer(codebooks, 2)
    for _ in range(steps):
        quantizer(draw())
    return quantizer.eval()


def test_each_layer_takes_away_error_and_uses_its_entries():
    quantizer = trained([Codebook(channels=(0, 2), size=8)] * 3, lambda: torch.randn(4, 64, 2))
    latent = torch.randn(4, 500, 2)
    quantized = quantizer(latent)
    errors = (quantized.layers.cumsum(0) - latent).square().mean((1, 2, 3))
    assert errors[0] < 0.3
    assert (errors[1:] < 0.7 * errors[:-1]).all()
    assert len(quantized.codes[0].unique()) == 8


def test_entries_follow_inputs_that_move_away():
    shifts = iter([0] * 20 + [50] * 1000)
    codebook = Codebook(channels=(0, 2), size=8)
    quantizer = trained([codebook], lambda: torch.randn(1, 64, 2) + next(shifts), 1020)
    assert len(quantizer(torch.randn(1, 500, 2) + 50).codes[0].unique()) == 8


@given(st.integers(1, 70), st.sampled_from([1, 2, 3, 16, "clip"]))
def test_codes_alone_give_back_the_layers(steps, stride):
    codebooks = [
        Codebook(channels=(1, 2), size=4, stride=stride),
        Codebook(channels=(0, 2), size=4),
    ]
    quantizer = trained(codebooks, lambda: torch.randn(4, 32, 2), 2)
    before = [layer.entries.clone() for layer in quantizer.layers]
    quantized = quantizer(torch.randn(2, steps, 2))
    assert quantized.codes[0].shape == (2, quantizer.layers[0].count(steps))
    assert torch.allclose(quantizer.look_up(quantized.codes, steps), quantized.layers, atol=1e-5)
    assert all(map(torch.equal, before, (layer.entries for layer in quantizer.layers)))


def test_the_gradient_passes_through_once():
    quantizer = trained([Codebook(channels=(0, 2), size=4)] * 3, lambda: torch.randn(4, 32, 2), 2)
    latent = torch.randn(1, 9, 2, requires_grad=True)
    quantizer(latent).layers.sum().backward()
    assert torch.equal(latent.grad, torch.ones_like(latent))


def test_reversal_turns_only_the_gradient():
    x = torch.tensor([1.0, -2.0], requires_grad=True)
    y = reverse_gradient(x, 0.5)
    y.sum().backward()
    assert (y.tolist(), x.grad.tolist()) == ([1, -2], [-0.5, -0.5])


def test_training_keeps_the_first_layers_and_teaches_layer_1_only_with_all():
    torch.manual_seed(0)
    layers = (2.0 ** torch.arange(8)).view(8, 1, 1, 1).repeat(1, 200, 1, 1).requires_grad_()
    summed = kept_layers(Quantized([], layers, torch.zeros(())))
    kept = torch.log2(summed.detach().flatten() + 1)
    summed.sum().backward()
    assert set(kept.tolist()) == set(range(1, 9))
    assert torch.equal(layers.grad[0].flatten() > 0, kept == 8)
