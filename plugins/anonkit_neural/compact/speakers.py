"""Matching a corpus's speakers with the rows of a model's table of embeddings."""

import hashlib

import torch
from torch import Tensor, nn

from anonkit_neural.compact.model import CompactModel
from anonkit_neural.training.features import Features
from anonkit_neural.training.statistics import choose_pool, clip_statistics, speaker_means


def speaker_id(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:8], signed=True)


def _ids(features: Features) -> list[int]:
    names = dict(zip(features.speakers.tolist(), features.clips, strict=True))
    return [speaker_id(str(names[number].speaker)) for number in range(len(names))]


def speaker_rows(model: CompactModel, features: Features) -> Tensor:
    """The table's row for each of the corpus's speakers, or -1 if it has none."""
    rows = {id_: row for row, id_ in enumerate(model.speaker_ids.tolist())}
    return torch.tensor([rows.get(id_, -1) for id_ in _ids(features)], device=features.device)


def clear_speakers(model: CompactModel) -> None:
    model.speakers = nn.Parameter(model.speakers.data[:0])
    for name in ("speaker_ids", "speaker_f0", "in_pool"):
        setattr(model, name, model.get_buffer(name)[:0])


def add_speakers(model: CompactModel, features: Features, pool: int | None) -> Tensor:
    """Give each new speaker a row, and return `speaker_rows`.

    With `pool`, that many of the corpus's speakers replace the model's pool.
    """
    new = (speaker_rows(model, features) < 0).cpu()
    if not new.any() and pool is None:
        return speaker_rows(model, features)
    statistics = clip_statistics(features)
    embeddings = 0.05 * torch.randn(int(new.sum()), model.speakers.shape[1])
    model.speakers = nn.Parameter(torch.cat([model.speakers.data, embeddings]))
    model.speaker_ids = torch.cat([model.speaker_ids, torch.tensor(_ids(features))[new]])
    heights = speaker_means(features, statistics.height).float().cpu()
    model.speaker_f0 = torch.cat([model.speaker_f0, heights[new]])
    model.in_pool = torch.cat([model.in_pool, torch.zeros(len(embeddings), dtype=torch.bool)])
    model.size = model.size.model_copy(update={"speakers": len(model.speakers)})
    rows = speaker_rows(model, features)
    if pool is not None:
        model.in_pool[:] = False
        model.in_pool[rows[choose_pool(features, statistics, pool)].cpu()] = True
    return rows
