"""A corpus as arrays, extracted once and kept in the training folder.

All clips lie end to end along one axis of steps, each of two frames (20 ms).
"""

import dataclasses
import hashlib
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import anonkit
from anonkit import AnonkitError, Corpus, Utterance
from anonkit_neural import spectra
from anonkit_neural.pitch import track_pitch
from anonkit_neural.spectra import RATE, STRIDE
from anonkit_neural.training import augment
from anonkit_neural.training.cache import ClipArrays, FeatureWriter, cached
from anonkit_neural.training.distributed import distributed
from anonkit_neural.training.progress import with_progress

_VERSION = 2
_LONGEST = 20 * RATE
_CLIPS_PER_NOISE = 60
"""For this many clips of speech there is one of noise, whose right output is silence."""


@dataclasses.dataclass(frozen=True)
class Features:
    arrays: dict[str, Tensor]
    """By step: samples, mel and pitch. By clip: level. A trainer may add more."""
    clips: list[Utterance]
    """The recording behind each clip. Clips of noise borrow one, for its speaker."""
    is_speech: Tensor
    lengths: Tensor
    starts: Tensor
    speakers: Tensor
    digest: str

    @property
    def device(self) -> torch.device:
        return self.lengths.device


def count_speakers(corpus: Corpus) -> int:
    speakers = len({utterance.speaker for utterance in corpus.utterances} - {None})
    if speakers < 2:
        raise AnonkitError(
            "training needs two or more speakers: give a Kaldi directory with utt2spk, "
            "or one subfolder for each speaker"
        )
    return speakers


def corpus_digest(corpus: Corpus) -> str:
    digest = hashlib.sha256()
    for utterance in corpus.utterances:
        if utterance.speaker is None:
            raise AnonkitError(
                f"{utterance.path}: training needs its speaker: give a Kaldi directory with "
                "utt2spk, or one subfolder for each speaker"
            )
        digest.update(f"{utterance.speaker} {utterance.emotion}".encode())
        digest.update(utterance.path.read_bytes())
    return digest.hexdigest()[:16]


def batches(lengths: Sequence[int], device: torch.device) -> Iterator[list[int]]:
    """Indices of clips of like length, in groups that the device can hold at once."""
    capacity = 60_000 if device.type == "cuda" else 2_000
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    while order:
        size = max(1, capacity // lengths[order[0]])
        yield order[:size]
        order = order[size:]


def extract_features(
    corpus: Corpus,
    folder: Path,
    device: torch.device,
    on_device: bool = True,
) -> Features:
    """Without `on_device` the arrays by step stay on disk, for `Crops.take` to read as needed."""
    digest = corpus_digest(corpus)

    def fill(cache: Path) -> NDArray[np.int64]:
        with tempfile.TemporaryFile(dir=cache) as scratch:
            return _extract(_decode(corpus, scratch), cache, device)

    distributed.join(device)
    index, arrays = cached(folder, f"{_VERSION} {digest}", fill)
    arrays = _placed(arrays, len(index), device, on_device)
    sources, is_speech, lengths = index.to(device).T
    clips = [corpus.utterances[i] for i in sources.tolist()]
    speakers = np.unique([str(clip.speaker) for clip in clips], return_inverse=True)[1]
    starts = lengths.cumsum(0) - lengths
    return Features(
        arrays, clips, is_speech > 0, lengths, starts, torch.tensor(speakers).to(device), digest
    )


def add_features(
    features: Features, folder: Path, identity: str, analyse: Callable[[Tensor], ClipArrays]
) -> Features:
    """With further arrays, which are cached under `identity` and kept where the others are.

    `analyse` gets one clip at a time: (1, samples), normalized and a whole number of steps long.
    """
    lengths, starts = features.lengths.tolist(), features.starts.tolist()
    samples = features.arrays["samples"]

    @torch.no_grad()
    def fill(cache: Path) -> NDArray[np.int64]:
        writer = FeatureWriter(cache, lengths)
        for i in with_progress(range(len(lengths)), "Running the pretrained models"):
            if not writer.has([i]):
                clip = samples[starts[i] : starts[i] + lengths[i]].to(features.device)
                torch.manual_seed(i)
                writer.put([i], analyse(clip.float().view(1, -1)))
        return np.array(lengths)

    _, arrays = cached(folder, f"{_VERSION} {features.digest} {identity}", fill)
    arrays = _placed(arrays, len(lengths), features.device, samples.device == features.device)
    return dataclasses.replace(features, arrays=features.arrays | arrays)


def _placed(
    arrays: dict[str, Tensor], clips: int, device: torch.device, steps_too: bool
) -> dict[str, Tensor]:
    return {name: a.to(device) if steps_too or len(a) == clips else a for name, a in arrays.items()}


def _read_clips(utterance: Utterance) -> list[Tensor]:
    samples = torch.from_numpy(anonkit.read_audio(utterance.path, RATE))
    parts = samples.tensor_split(math.ceil(len(samples) / _LONGEST))
    return [torch.nn.functional.pad(part, (0, -len(part) % STRIDE)) for part in parts]


def _decode(corpus: Corpus, scratch: IO[bytes]) -> list[tuple[int, bool, Tensor]]:
    """Each clip of speech with its recording's number. They lie in `scratch`, not in memory."""
    sources, sizes = [], []
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for i, parts in enumerate(pool.map(_read_clips, corpus.utterances)):
            for part in parts:
                scratch.write(part.numpy().tobytes())
                sources.append(i)
                sizes.append(len(part))
    scratch.flush()
    clips = torch.split(torch.from_numpy(np.memmap(scratch, np.float32, "r+")), sizes)
    return [(i, True, clip) for i, clip in zip(sources, clips, strict=True)]


def _extract(
    clips: list[tuple[int, bool, Tensor]],
    cache: Path,
    device: torch.device,
) -> NDArray[np.int64]:
    """Fill the cache, skipping batches that an interrupted run finished, and return its index."""
    torch.manual_seed(0)
    for i, _, clip in clips[_CLIPS_PER_NOISE // 2 :: _CLIPS_PER_NOISE]:
        clips.append((i, False, augment.noise_like(clip[None, : 4 * RATE])[0]))
    lengths = [len(clip) // STRIDE for *_, clip in clips]
    writer = FeatureWriter(cache, lengths)
    for group in with_progress(list(batches(lengths, device)), "Extracting features"):
        if writer.has(group):
            continue
        torch.manual_seed(group[0])
        samples = torch.nn.utils.rnn.pad_sequence([clips[i][2] for i in group], True).to(device)
        is_speech = torch.tensor([clips[i][1] for i in group], device=device)
        writer.put(group, _analyse(samples, is_speech))
    return np.array([(*clip[:2], size) for clip, size in zip(clips, lengths, strict=True)])


@torch.no_grad()
def _analyse(
    samples: Tensor,
    is_speech: Tensor,
) -> ClipArrays:
    by_clip = {"level": spectra.speech_level(samples)[:, 0]}
    samples = spectra.normalize(samples)
    pitch = track_pitch(samples)
    target = samples * torch.where(is_speech, 1, 1e-3)[:, None]
    by_frame = {
        "samples": torch.unflatten(target, 1, (-1, spectra.HOP)),
        "mel": spectra.log_mel(target),
        "pitch": pitch.channels(),
    }
    by_step = {name: torch.unflatten(frames, 1, (-1, 2)) for name, frames in by_frame.items()}
    return ClipArrays(by_step, by_clip)
