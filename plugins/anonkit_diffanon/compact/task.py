"""The losses that train the compact decoder, and the detail and style heads that feed it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit_diffanon import diffusion
from anonkit_diffanon.recipe import CompactRecipe
from anonkit_neural import spectra
from anonkit_neural.compact import config
from anonkit_neural.compact.decoder import Conditions, noisy_channel, prosody_condition
from anonkit_neural.compact.model import Analysis, CompactModel
from anonkit_neural.layers import masked_mean, pair, unit_power, unpair, weighted_moments
from anonkit_neural.training import augment
from anonkit_neural.training.crops import Crops, SpeakerPairs
from anonkit_neural.training.features import Features
from anonkit_neural.training.optimization import Losses, Task

_SPEAKER_NOISE = 0.15
_COVARIANCE_MEMORY = 0.95


class Batch(NamedTuple):
    """Its first `probes` crops are clean, not live, and start from pure noise.

    The encoder listens to their reconstructions, and to their conversions to other speakers.
    """

    crops: Crops
    probes: int
    inside: Tensor
    """(batch, steps, 1), false at padding."""
    live: Tensor
    frames: Tensor
    """The real mel frames, standardized and in steps."""
    found: Analysis


class DecoderTask(Task[CompactModel]):
    quantize = True
    rows: Tensor
    emotions: Tensor
    pool_rows: Tensor

    def __init__(
        self, recipe: CompactRecipe, model: CompactModel, features: Features, rows: Tensor
    ) -> None:
        """`rows` is the row of each of the corpus's speakers in the model's table."""
        super().__init__(model.requires_grad_().train())
        self.recipe = recipe
        self.rates = {"speakers": 2}
        for part in (model.encoder, *(() if recipe.train_style else (model.style, model.emotion))):
            part.requires_grad_(False).eval()
        self.pairs = SpeakerPairs(features)
        names = [clip.emotion for clip in features.clips]
        labels = [config.EMOTIONS.index(name) if name in config.EMOTIONS else -1 for name in names]
        self.register_buffer("rows", rows[features.speakers])
        self.register_buffer("emotions", torch.tensor(labels).where(features.is_speech.cpu(), -1))
        self.register_buffer("pool_rows", model.in_pool.nonzero()[:, 0])
        # On the opponent, so that it is in checkpoints and not in the weights.
        self.opponent.register_buffer("covariance", torch.zeros(2 * [config.STYLE_WIDTH]))

    def forward(self, crops: Crops) -> Losses:
        batch = self._analyze(self.pairs.pair_up(crops) if self.recipe.train_style else crops)
        reconstructed, losses = self._reconstruct(batch)
        losses |= self._listen(batch, reconstructed, self._convert(batch))
        if self.recipe.train_style:
            losses |= self._style_losses(batch)
        weights = self.recipe.losses.model_dump()
        return Losses(torch.stack([weights[name] * x for name, x in losses.items()]).sum(), losses)

    def _analyze(self, crops: Crops) -> Batch:
        samples, inside, count = crops.waveforms(), crops.inside(), len(crops.clips)
        probes = max(1, round(self.recipe.probe_share * count))
        index = torch.arange(count, device=samples.device)
        live = (index >= probes) & (index % 3 == 2)
        clean = spectra.log_mel(samples)
        degraded, mel = samples.clone(), clean.clone()
        if probes < count:
            degraded[probes:], mel[probes:] = augment.encoder_input(
                samples[probes:], inside[probes:], 0.3, 0.12
            )
        degraded *= torch.exp(0.15 * torch.randn_like(samples[:, :1]))
        found = self.network.analyze(degraded, crops.f0(), live, inside, mel)
        return Batch(
            crops, probes, inside[..., None], live, pair(spectra.standardize(clean)), found
        )

    def _reconstruct(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        decoder, found, count = self.network.decoder, batch.found, len(batch.live)

        def uniform(scale: float = 1) -> Tensor:
            return scale * torch.rand(count, 1, 1, device=batch.live.device)

        # Prosody never comes without the speaker, or the model would read identity from it.
        draw, which = uniform(), uniform()
        with_prosody, with_speaker = draw < 0.7, draw[:, 0] < 0.95
        with_contours, with_style = with_prosody & (which > 0.2), with_prosody & (which < 0.92)
        # Detail learns only beside every other condition, so it never learns to stand in for one.
        detail = torch.where(with_contours & with_style, found.detail, found.detail.detach())
        share = self._draw_share(count)
        detail = noisy_channel(detail, torch.randn_like(detail), share[:, None, None])
        sharpness = torch.where(uniform() < 0.7, 1, 1 + 6 * uniform() ** 2)
        embedded = decoder.embed((sharpness * found.phone_logits).softmax(-1), detail)

        contours = found.contours + uniform(0.12) * torch.randn_like(found.contours)
        style = found.style + 0.3 * torch.randn_like(found.style[:, :1])
        style = style + 0.15 * torch.randn_like(style)
        condition = prosody_condition(
            contours * with_contours, style * with_style, with_contours, with_style
        )
        speaker = unit_power(F.embedding(self.rows[batch.crops.clips], self.network.speakers))
        speaker = (speaker + _SPEAKER_NOISE * torch.randn_like(speaker)) * with_speaker
        given = Conditions(decoder.read(embedded, share, speaker, batch.live), condition, speaker)

        time = diffusion.COSINE.draw_times(count, batch.live.device)
        time[: batch.probes] = 1
        f0 = batch.crops.f0()
        track = pair(f0.channels())
        new_track = decoder.denoise_f0(diffusion.add_noise(track, time), time, given)
        noisy = diffusion.add_noise(batch.frames, time)
        frames = decoder.denoise_mel(noisy, time, given, f0.f0_conditioning())
        f0_errors = F.smooth_l1_loss(new_track, track, beta=0.05, reduction="none")
        return frames[: batch.probes], {
            "mel": masked_mean((frames - batch.frames).abs(), batch.inside),
            "f0": masked_mean(f0_errors, batch.inside),
        }

    def _draw_share(self, count: int) -> Tensor:
        """The detail's share: none, or mostly high."""
        absent, level = torch.rand(2, count, device=self.rows.device)
        return torch.where(absent > 0.2, (1.1 * level.sqrt()).clamp(max=1), 0)

    def _convert(self, batch: Batch) -> Tensor:
        """The probes' frames as speakers of the pool would say them."""
        decoder, count, device = self.network.decoder, batch.probes, batch.live.device
        logits, _, detail, style, contours = (x[:count] for x in batch.found[1:])
        rows = self.pool_rows[torch.randint(len(self.pool_rows), (count, 2), device=device)]
        speaker = unit_power(unit_power(self.network.speakers.detach()[rows]).sum(1))
        share = self._draw_share(count)
        detail = noisy_channel(detail.detach(), torch.randn_like(detail), share[:, None, None])
        content = decoder.read(
            decoder.embed(logits.softmax(-1), detail), share, speaker, batch.live[:count]
        )
        given = Conditions(content, prosody_condition(contours, style.detach()), speaker)
        with torch.no_grad():
            f0 = decoder.predict_f0(given)
        return decoder.predict_mel(given, f0.f0_conditioning())

    def _listen(self, batch: Batch, reconstructed: Tensor, converted: Tensor) -> dict[str, Tensor]:
        """Compare what the frozen encoder finds in generated frames and in the real ones."""
        model, found, count = self.network, batch.found, batch.probes
        inside, live = batch.inside[:count], batch.live[:count].repeat(2)
        frames = [torch.where(inside, x, batch.frames[:count]) for x in (reconstructed, converted)]
        mel = spectra.unstandardize(unpair(torch.cat(frames)))
        states = model.encoder(
            mel + 0.08 * torch.randn_like(mel), live, inside[..., 0].repeat(2, 1)
        )

        distances = []
        for generated, real in list(zip(states, found.states, strict=True))[1::2]:
            spread = (real[:count] - real[:count].mean(1, keepdim=True)).abs().mean()
            distances.append(masked_mean((generated[:count] - real[:count]).abs(), inside) / spread)
        expected = found.phone_logits[:count].log_softmax(-1).repeat(2, 1, 1)
        phones = model.encoder.phones(states[-1], live).log_softmax(-1)
        divergence = F.kl_div(phones, expected, reduction="none", log_target=True).sum(-1, True)

        speech = found.speech[:count]
        frozen = {name: x.detach().clone() for name, x in model.style.state_dict().items()}
        inputs = [layer[count:] for layer in states], speech, live[:count]
        was_training = model.style.training
        style = torch.func.functional_call(model.style.eval(), frozen, inputs)
        model.style.train(was_training)
        drift = F.smooth_l1_loss(style, found.style[:count].detach(), reduction="none")
        return {
            "perceptual": torch.stack(distances).mean(),
            "phones": masked_mean(divergence, inside.repeat(2, 1, 1)),
            "style_cycle": masked_mean(drift, speech),
        }

    def _style_losses(self, batch: Batch) -> dict[str, Tensor]:
        """Style should tell the emotion, and should not agree between two clips of one speaker."""
        style = weighted_moments(batch.found.style, batch.found.speech + 1e-6)[0][:, 0]
        labels = self.emotions[batch.crops.clips]
        logits = self.network.emotion(style + 0.4 * torch.randn_like(style)).float()
        errors = F.cross_entropy(logits, labels.clamp(min=0), reduction="none", label_smoothing=0.1)

        half, clips = len(style) // 2, batch.crops.clips
        distinct = (clips[:half] != clips[-half:]).float()[:, None]
        cross = (style[:half] * distinct).T @ style[-half:] / (distinct.sum() + 1e-6)
        cross = (cross + cross.T).float() / 2
        # The gradient of the squared covariance, with a running mean as its less noisy factor.
        running = self.opponent.get_buffer("covariance")
        if self.training:
            running.lerp_(cross.detach(), 1 - _COVARIANCE_MEMORY)
        own = (style.T @ style).float() / len(style)
        redundancy = (own - own.diag().diag()).square().sum()
        return {
            "emotion": masked_mean(errors, labels >= 0),
            "speaker_covariance": 2 * (cross * running.clone()).sum() + 0.03 * redundancy,
        }
