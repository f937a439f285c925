"""The discriminators that the vocoder is trained against."""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural import spectra


class Discriminator(nn.Module):
    """Returns every layer's output for a batch of waveforms; the last is the score."""

    def __init__(self, layers: list[nn.Conv2d]) -> None:
        super().__init__()
        for layer in layers[:-1]:
            nn.init.kaiming_normal_(layer.weight, 0.5)
        self.layers = nn.ModuleList(layers)

    def image(self, samples: Tensor) -> Tensor:
        """(batch, height, width, channels)."""
        raise NotImplementedError

    def forward(self, samples: Tensor) -> list[Tensor]:
        x = self.image(samples).permute(0, 3, 1, 2)
        outputs = []
        for layer in self.layers:
            outputs.append(layer(x))
            x = F.leaky_relu(outputs[-1], 0.1)
        return outputs


class SpectrogramDiscriminator(Discriminator):
    """Looks at a compressed complex spectrogram and at its logarithm."""

    def __init__(self, window: int, width: int) -> None:
        super().__init__(
            [
                nn.Conv2d(4, width, (3, 7), (1, 2), (1, 3)),
                nn.Conv2d(width, width, (3, 5), (1, 2), (1, 2)),
                nn.Conv2d(width, 2 * width, (3, 5), (2, 2), (1, 2)),
                nn.Conv2d(2 * width, 2 * width, 3, 1, 1),
                nn.Conv2d(2 * width, 1, 3, 1, 1),
            ]
        )
        self.window = window

    def image(self, samples: Tensor) -> Tensor:
        spectrum = spectra.stft(samples, self.window, self.window // 4)[..., :-1]
        spectrum = spectrum * (10 / self.window**0.5)
        power = spectra.power(spectrum)[..., None] + 1e-7
        height = torch.linspace(-1, 1, spectrum.shape[-1], device=samples.device)[:, None]
        parts = torch.view_as_real(spectrum) * power**-0.35
        return torch.cat([parts, power.log() / 5 + 1.2, height.expand_as(power)], -1)


class PeriodDiscriminator(Discriminator):
    """Looks at the waveform, folded into columns."""

    def __init__(self, period: int, width: int) -> None:
        widths = [width, 2 * width, 4 * width, 8 * width]
        super().__init__(
            [
                nn.Conv2d(8, width, (3, 1), 1, (1, 0)),
                *(nn.Conv2d(a, b, (5, 1), (3, 1), (2, 0)) for a, b in itertools.pairwise(widths)),
                nn.Conv2d(widths[-1], 1, (3, 1), 1, (1, 0)),
            ]
        )
        self.period = period

    def image(self, samples: Tensor) -> Tensor:
        columns = samples.unfold(1, self.period, self.period) / spectra.LEVEL
        return columns.unfold(1, 8, 4).contiguous()


def make_discriminators(width: int) -> nn.ModuleList:
    discriminators: list[Discriminator] = [
        SpectrogramDiscriminator(window, width) for window in (128, 512, 1024)
    ]
    discriminators += [PeriodDiscriminator(period, width) for period in (1, 2, 3)]
    return nn.ModuleList(discriminators)


def gan_losses(
    discriminators: nn.Module, generated: Tensor, real: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The generator's adversarial and feature-matching losses, and the discriminators' loss."""
    adversarial, matching, discrimination = [], [], []
    for discriminator in discriminators.children():
        *generated_layers, generated_score = discriminator(generated)
        *real_layers, real_score = discriminator(real)
        generated_score, real_score = generated_score.float(), real_score.float()
        adversarial.append((1 - generated_score).square().mean())
        discrimination.append(generated_score.square().mean() + (1 - real_score).square().mean())
        for output, target in zip(generated_layers, map(Tensor.detach, real_layers), strict=True):
            matching.append((output - target).abs().mean() / target.abs().mean())
    return _mean(adversarial), _mean(matching), _mean(discrimination)


def _mean(losses: list[Tensor]) -> Tensor:
    return torch.stack(losses).float().mean()
