"""Training the compact codec around a frozen encoder and decoder."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit import Corpus
from anonkit.utils.files import file_digest
from anonkit_easy import distillation
from anonkit_easy.compact.network import CompactCodec
from anonkit_easy.recipe import KIND, CompactParts, EasyRecipe
from anonkit_easy.task import CodecWithHeads, take_start
from anonkit_neural import spectra
from anonkit_neural.compact import config
from anonkit_neural.compact.model import load_model
from anonkit_neural.compact.speakers import speaker_rows
from anonkit_neural.layers import masked_mean, pair, unit_power
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import Features, extract_features
from anonkit_neural.training.loop import fit
from anonkit_neural.training.optimization import Losses, Task
from anonkit_neural.weights import read_weights

_F0_WEIGHT = 0.3


class CompactTask(Task[CodecWithHeads[CompactCodec]]):
    """The teachers are the frozen model's own classifiers of phones and of emotion."""

    quantize = True

    def __init__(self, recipe: EasyRecipe, codec: CompactCodec, features: Features) -> None:
        rows, table = speaker_rows(codec.model, features).cpu(), codec.model.speakers
        known = table[rows].where(rows[:, None] >= 0, torch.randn(len(rows), table.shape[1]))
        super().__init__(CodecWithHeads(recipe, codec, unit_power(known), len(config.EMOTIONS)))
        self.recipe, self.rates = recipe, recipe.rates

    def exported(self, network: CodecWithHeads[CompactCodec]) -> nn.Module:
        return network.codec

    def forward(self, crops: Crops) -> Losses:
        codec, features, clips = self.network.codec, crops.features, crops.clips
        samples, f0, inside = crops.waveforms(), crops.f0(), crops.inside()
        mel = spectra.log_mel(samples)
        found = codec.model.analyze(samples, f0, torch.zeros_like(inside[:, 0]), inside, mel)
        latent, speaker = codec.latent(found), codec.speaker(found, mel, f0)
        quantized = codec.quantize(latent, speaker.detach())
        targets = distillation.Targets(
            features.speakers[clips],
            features.is_speech[clips],
            found.phone_logits.argmax(-1),
            codec.model.emotion(found.style),
        )
        losses = self.network.heads(speaker, quantized, targets)
        # The offset is the least-squares estimate of the frames from the speaker alone.
        unexplained = latent.detach() - codec.speaker_offset(speaker.detach())
        losses["offset"] = masked_mean(
            unexplained[..., config.PHONE_WIDTH :].square(), found.speech
        )

        decoder = codec.model.decoder
        given = codec.conditions(distillation.kept_layers(quantized), speaker)
        track = pair(f0.channels())
        new_track = decoder.denoise_f0(0 * track, track.new_ones(len(track)), given)
        frames = decoder.predict_mel(given, f0.f0_conditioning())
        errors: dict[str, Tensor] = {
            "mel": (frames - pair(spectra.standardize(mel))).abs(),
            "f0": F.smooth_l1_loss(new_track, track, beta=0.05, reduction="none"),
        }
        shown = {name: masked_mean(error, inside[..., None]) for name, error in errors.items()}
        losses["reconstruction"] = shown["mel"] + _F0_WEIGHT * shown["f0"]
        return Losses(distillation.total(losses, self.recipe.losses), losses | shown)


def train(
    recipe: EasyRecipe, parts: CompactParts, corpus: Corpus, folder: Path, device: torch.device
) -> Path:
    start = recipe.start_from or config.SHIPPED
    weights = read_weights(start, "diffanon", KIND)
    # The shipped EASY weights leave out the model, which is the shipped one.
    borrows = weights.kind == KIND and "adapter.0.weight" in weights.tensors
    borrows &= "model.speakers" not in weights.tensors
    model = load_model(config.SHIPPED if borrows else start)
    pool = model.pool()
    parts = parts.model_copy(update={"model": model.size, "started_from": file_digest(start)[:16]})
    recipe = recipe.model_copy(update={"parts": parts, "pool": len(pool.f0)})
    features = extract_features(corpus, folder, device)
    torch.manual_seed(recipe.schedule.seed)
    codec = CompactCodec(recipe, parts)
    codec.model, (codec.pool, codec.pool_pitch) = model, pool
    if weights.kind == KIND:
        take_start(codec, recipe)
    return fit(
        CompactTask(recipe, codec, features), features, KIND, recipe, recipe.schedule, folder
    )
