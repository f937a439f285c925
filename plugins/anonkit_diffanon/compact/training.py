"""The stages of `anonkit train diffanon`: alignment, the encoder, then the decoder."""

from pathlib import Path

import torch

from anonkit import AnonkitError, Corpus
from anonkit.utils.files import file_digest
from anonkit_diffanon.compact.task import DecoderTask
from anonkit_diffanon.recipe import KIND, CompactRecipe
from anonkit_neural.compact.config import SHIPPED
from anonkit_neural.compact.encoder_training import train_encoder
from anonkit_neural.compact.model import CompactModel, load_model
from anonkit_neural.compact.speakers import add_speakers, clear_speakers
from anonkit_neural.settings import StackSize
from anonkit_neural.training.distributed import training_device
from anonkit_neural.training.features import count_speakers, extract_features
from anonkit_neural.training.loop import fit


def train(recipe: CompactRecipe, corpus: Corpus, folder: Path, device_name: str) -> Path:
    device = training_device(device_name)
    count_speakers(corpus)
    start = recipe.start_from or (None if recipe.encoder else SHIPPED)
    if not start and recipe.pool is None:
        raise AnonkitError("a recipe that trains the encoder needs a `pool`, or --init")
    model = load_model(start) if start else None
    features = extract_features(corpus, folder, device)
    if not model:
        assert recipe.encoder
        encoder = train_encoder(recipe.encoder, features, folder / "encoder")
        size = StackSize(width=encoder.mode.shape[1], depth=len(encoder.layers))
        torch.manual_seed(recipe.schedule.seed)
        model = CompactModel(recipe.model.model_copy(update={"encoder": size}))
        model.encoder = encoder
        clear_speakers(model)
    torch.manual_seed(recipe.schedule.seed)
    rows = add_speakers(model, features, recipe.pool)
    origin = file_digest(start)[:16] if start else None
    recipe = recipe.model_copy(update={"model": model.size, "started_from": origin})
    task = DecoderTask(recipe, model, features, rows)
    return fit(task, features, KIND, recipe, recipe.schedule, folder)
