"""Random stretches of a corpus, drawn on the training device, and the validation split."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from anonkit import AnonkitError
from anonkit_neural.pitch import F0Track
from anonkit_neural.settings import Schedule
from anonkit_neural.spectra import RATE, STRIDE
from anonkit_neural.training.features import Features, batches
from anonkit_neural.training.progress import with_progress


@dataclass(frozen=True)
class Crops:
    features: Features
    clips: Tensor
    steps: Tensor
    """(batch, steps) positions in the features. A clip that is too short repeats its last step."""

    @classmethod
    def at(cls, features: Features, clips: Tensor, offsets: Tensor, length: int) -> "Crops":
        within = offsets[:, None] + torch.arange(length, device=features.device)
        last = features.lengths[clips, None] - 1
        return cls(features, clips, features.starts[clips, None] + within.minimum(last))

    @classmethod
    def somewhere(cls, features: Features, clips: Tensor, length: int) -> "Crops":
        spare = (features.lengths[clips] - length).clamp(min=0)
        offsets = torch.rand(len(clips), device=features.device) * (spare + 1)
        return cls.at(features, clips, offsets.long(), length)

    @classmethod
    def whole(cls, features: Features, clips: Tensor) -> "Crops":
        return cls.at(features, clips, torch.zeros_like(clips), int(features.lengths[clips].max()))

    def take(self, name: str) -> Tensor:
        """(batch, steps, ...) of an array, on the training device wherever the array is."""
        array = self.features.arrays[name]
        return array[self.steps.to(array.device)].to(self.steps.device)

    def frames(self, name: str) -> Tensor:
        return self.take(name).flatten(1, 2).float()

    def waveforms(self) -> Tensor:
        """(batch, samples), silent after the end of a clip that is too short."""
        return (self.take("samples").float() * self.inside()[..., None, None]).flatten(1)

    def f0(self) -> F0Track:
        track = F0Track.from_channels(self.frames("pitch"))
        return F0Track(track.f0, track.voiced * self.inside().repeat_interleave(2, 1))

    def inside(self) -> Tensor:
        """(batch, steps), false where a clip that is too short repeats its last step."""
        return self.steps.diff(prepend=self.steps[:, :1] - 1) > 0


def whole_clips(features: Features, label: str) -> Iterator[Crops]:
    """Every clip from its start to its end, in batches, behind a progress bar."""
    groups = list(batches(features.lengths.tolist(), features.device))
    for group in with_progress(groups, label):
        yield Crops.whole(features, torch.tensor(group, device=features.device))


class CropSampler:
    def __init__(self, features: Features, weights: Tensor, schedule: Schedule) -> None:
        self.features = features
        self.bounds = weights.double().cumsum(0) / weights.double().sum()
        self.batch = schedule.batch
        self.length = round(schedule.crop_seconds * RATE / STRIDE)

    def draw(self) -> Crops:
        which = torch.rand(self.batch, device=self.features.device)
        clips = torch.searchsorted(self.bounds, which.double(), right=True)
        return Crops.somewhere(self.features, clips.clamp(max=len(self.bounds) - 1), self.length)


class SpeakerPairs:
    """Finds another clip by the same speaker, or the clip itself if the speaker has no other."""

    def __init__(self, features: Features) -> None:
        self.order = features.speakers.argsort(stable=True)
        counts = features.speakers.bincount()
        self.count = counts[features.speakers]
        self.first = (counts.cumsum(0) - counts)[features.speakers]
        self.rank = self.order.argsort() - self.first

    def pair_up(self, crops: Crops) -> Crops:
        """Replace the second half of the crops by partners of the first half."""
        clips = crops.clips[: len(crops.clips) // 2]
        count = self.count[clips]
        shift = 1 + (torch.rand(len(clips), device=clips.device) * (count - 1)).long()
        partners = self.order[self.first[clips] + (self.rank[clips] + shift) % count]
        clips = torch.cat([crops.clips[: len(crops.clips) - len(clips)], partners])
        return Crops.somewhere(crops.features, clips, crops.steps.shape[1])


def held_out(features: Features, schedule: Schedule) -> Tensor:
    """Marks the validation clips. Every speaker's first clip stays in training."""
    first = {speaker: i for i, speaker in reversed(list(enumerate(features.speakers.tolist())))}
    spare = features.is_speech.cpu().clone()
    spare[list(first.values())] = False
    if not spare.any():
        raise AnonkitError("training needs a speaker with two or more recordings, to validate on")
    order = torch.randperm(int(spare.sum()), generator=torch.Generator().manual_seed(schedule.seed))
    count = max(1, round(schedule.validation_share * len(order)))
    marks = torch.zeros_like(spare)
    marks[spare.nonzero()[order[:count], 0]] = True
    return marks.to(features.device)


def has_emotion(features: Features) -> Tensor:
    labelled = torch.tensor([clip.emotion is not None for clip in features.clips])
    return labelled.to(features.device) & features.is_speech


def split(features: Features, schedule: Schedule) -> tuple[CropSampler, CropSampler]:
    """Training and validation samplers. Speakers with little speech are drawn more often."""
    totals = torch.bincount(features.speakers, features.lengths.float())
    weights = features.lengths * totals[features.speakers] ** -0.25
    weights = weights * torch.where(has_emotion(features), schedule.emotion_weight, 1)
    validation = held_out(features, schedule)
    return (
        CropSampler(features, weights * ~validation, schedule),
        CropSampler(features, weights * validation, schedule),
    )
