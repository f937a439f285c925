"""Training the paper's denoiser on the features of three frozen models."""

from pathlib import Path

import torch
from torch import Tensor, nn

from anonkit import AnonkitError, Corpus
from anonkit_diffanon import diffusion
from anonkit_diffanon.paper.denoiser import Conditions, Denoiser
from anonkit_diffanon.paper.network import PaperNetwork
from anonkit_diffanon.paper.speaker import SpeakerEncoder
from anonkit_diffanon.recipe import KIND, PaperRecipe, Parts, ProsodyConfig
from anonkit_neural import pretrained
from anonkit_neural.layers import unit_power
from anonkit_neural.settings import TokenizerConfig
from anonkit_neural.speech_tokenizer import load_tokenizer
from anonkit_neural.training.cache import ClipArrays
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.distributed import training_device
from anonkit_neural.training.features import (
    Features,
    add_features,
    count_speakers,
    extract_features,
)
from anonkit_neural.training.loop import fit
from anonkit_neural.training.optimization import Losses, Task
from anonkit_neural.training.statistics import choose_pool, clip_statistics, speaker_means


class PaperTask(Task[Denoiser]):
    def __init__(self, model: PaperNetwork) -> None:
        super().__init__(model.denoiser)
        self.model = model

    def exported(self, network: Denoiser) -> nn.Module:
        self.model.denoiser = network
        return self.model

    def forward(self, crops: Crops) -> Losses:
        count, device = len(crops.clips), crops.clips.device
        codes, codec, mask = crops.take("codes"), self.model.codec, crops.inside()
        given = Conditions(
            codec.latents(codes[..., :1]),
            crops.take("masked_prosody").float(),
            unit_power(crops.features.arrays["voice"][crops.clips]),
            *diffusion.drop_conditions(count, device),
            mask,
        )
        clean, time = codec.latents(codes), diffusion.LINEAR.draw_times(count, device)
        predicted = self.network(diffusion.add_noise(clean, time, diffusion.LINEAR), time, given)
        error = ((predicted - clean).square().mean(-1) * mask).sum() / mask.sum()
        return Losses(error, {"latents": error})


def _read_parts(recipe: PaperRecipe) -> Parts:
    codec = pretrained.read_config(recipe.codec, TokenizerConfig)
    prosody = pretrained.read_config(recipe.prosody, ProsodyConfig)
    if recipe.prosody_layer >= prosody.n_layers:
        raise AnonkitError(
            f"prosody_layer {recipe.prosody_layer}: the model's last is {prosody.n_layers - 1}"
        )
    digest = pretrained.weights_digest(recipe.codec, recipe.prosody, recipe.speaker)
    return Parts(codec=codec, prosody=prosody, digest=digest)


def _fill_pool(model: PaperNetwork, features: Features) -> None:
    statistics = clip_statistics(features)
    members = choose_pool(features, statistics, len(model.pool))
    voices = torch.stack([speaker_means(features, v) for v in features.arrays["voice"].T], 1)
    model.pool = unit_power(voices[members]).float()
    model.pool_pitch = speaker_means(features, statistics.height)[members].float()


def train(recipe: PaperRecipe, corpus: Corpus, folder: Path, device_name: str) -> Path:
    device = training_device(device_name)
    pool = min(recipe.pool, count_speakers(corpus))
    parts = _read_parts(recipe)
    recipe = recipe.model_copy(update={"pool": pool, "parts": parts})
    torch.manual_seed(recipe.schedule.seed)
    model = PaperNetwork(recipe, parts)
    model.codec = load_tokenizer(recipe.codec, parts.codec)
    pretrained.load_into(model.prosody, recipe.prosody)
    speaker = pretrained.load_into(SpeakerEncoder(), recipe.speaker, "model_state").to(device)
    model.to(device)

    def analyse(samples: Tensor) -> ClipArrays:
        by_step = {
            "codes": model.codec.codes(samples).int(),
            "masked_prosody": model.prosody(samples),
        }
        return ClipArrays(by_step, {"voice": speaker(samples)})

    features = extract_features(corpus, folder, device, on_device=False)
    identity = f"{KIND} {parts.model_dump_json()} {recipe.prosody_layer}"
    features = add_features(features, folder, identity, analyse)
    _fill_pool(model, features)
    return fit(PaperTask(model), features, KIND, recipe, recipe.schedule, folder)
