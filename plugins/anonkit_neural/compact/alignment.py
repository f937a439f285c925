"""Forced alignment: a phone for every step of each transcribed clip.

A small classifier on frozen Whisper states is trained as a hybrid HMM, by expectation maximization
from a flat start. CTC's forward-backward pass gives the state occupancies, with blank as silence.
"""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_neural import spectra, whisper
from anonkit_neural.compact.config import PHONES
from anonkit_neural.compact.phonemes import phonemize
from anonkit_neural.devices import mixed_precision
from anonkit_neural.layers import weighted_moments
from anonkit_neural.training.crops import Crops
from anonkit_neural.training.features import Features, batches
from anonkit_neural.training.progress import with_progress

UNLABELLED = -1
_LAYERS = 3
_MOST_PHONES_PER_STEP = 0.6
_WORST_FIT = 2.6
"""Mean cross-entropy above which a transcript is taken to be wrong."""


class _Batch(NamedTuple):
    crops: Crops
    inputs: Tensor
    loud: Tensor
    """Near 1 at steps that rise above the clip's noise floor."""
    transcripts: list[list[int]]


def align(
    features: Features, encoder: whisper.WhisperEncoder, languages: Mapping[str, str], steps: int
) -> Tensor:
    """Each step's index in `PHONES`, or `UNLABELLED`. `languages` is by prefix of utterance id."""
    transcripts = _transcripts(features, languages)
    clips, device = list(transcripts), features.device
    lengths = features.lengths[clips].tolist()
    groups = [[clips[i] for i in group] for group in batches(lengths, device)]

    def batch(group: list[int]) -> _Batch:
        crops = Crops.whole(features, torch.tensor(group, device=device))
        return _Batch(crops, *_inputs(crops, encoder), [transcripts[clip] for clip in group])

    torch.manual_seed(0)
    hidden, output = nn.Linear(_LAYERS * encoder.width, 512), nn.Linear(512, len(PHONES))
    output.weight.data *= 0.01
    classifier = nn.Sequential(nn.Dropout(0.1), hidden, nn.GELU(), output).to(device)
    optimizer = torch.optim.AdamW(classifier.parameters())
    prior = torch.full((len(PHONES),), 1 / len(PHONES), device=device)
    for step in with_progress(range(steps), "Training the aligner"):
        each = batch(groups[int(torch.randint(len(groups), ()))])
        log_probabilities = classifier(each.inputs).log_softmax(-1)
        inside = each.crops.inside()
        occupancy = _occupancy(each, log_probabilities, prior, 5 - 3 * step / steps)[inside]
        optimizer.zero_grad()
        (-occupancy * log_probabilities[inside]).sum(-1).mean().backward()
        optimizer.param_groups[0]["lr"] = 2e-3 * min(1, 2 * (1 - step / steps))
        optimizer.step()
        prior.lerp_(occupancy.mean(0) + 1e-4, 0.03)

    classifier.eval().requires_grad_(False)
    labels = torch.where(features.is_speech, UNLABELLED, 0).repeat_interleave(features.lengths)
    for each in map(batch, with_progress(groups, "Aligning")):
        log_probabilities, inside = classifier(each.inputs).log_softmax(-1), each.crops.inside()
        occupancy = _occupancy(each, log_probabilities, prior, 2)
        misfit, _ = weighted_moments((-occupancy * log_probabilities).sum(-1), inside)
        trusted = inside & (misfit < _WORST_FIT)
        labels[each.crops.steps[trusted]] = occupancy.argmax(-1)[trusted]
    return labels.short()


def _transcripts(features: Features, languages: Mapping[str, str]) -> dict[int, list[int]]:
    """The phones of each clip that is a whole utterance with a text."""
    speech = features.is_speech.nonzero()[:, 0].tolist()
    parts = Counter(features.clips[i] for i in speech)

    def phones(number: int) -> list[int]:
        clip = features.clips[number]
        prefix = max(filter(clip.id.startswith, languages), key=len, default=None)
        if prefix is None or not clip.text or parts[clip] > 1:
            return []
        return phonemize(clip.text, languages[prefix])

    most = (_MOST_PHONES_PER_STEP * features.lengths).tolist()
    with ThreadPoolExecutor() as pool:
        pairs = zip(speech, pool.map(phones, speech), strict=True)
        transcripts = {i: found for i, found in pairs if 0 < len(found) < most[i]}
    if not transcripts:
        raise AnonkitError(
            "training the encoder needs transcripts of utterances of at most 20 s: give a Kaldi "
            "directory with a text table, or use --recipe finetune"
        )
    return transcripts


@torch.no_grad()
def _inputs(crops: Crops, encoder: whisper.WhisperEncoder) -> tuple[Tensor, Tensor]:
    samples, inside = crops.waveforms(), crops.inside()
    with mixed_precision(samples.device):
        states = encoder.states(whisper.whisper_mel(samples), inside, 1 + _LAYERS)[-_LAYERS:]
    inputs = torch.cat([F.layer_norm(layer.float(), layer.shape[-1:]) for layer in states], -1)
    level = torch.log10(spectra.frame_power(samples)[:, ::2] / spectra.LEVEL**2 + 1e-4)
    floor = level.masked_fill(~inside, torch.nan).nanquantile(0.05, 1, keepdim=True).clamp(max=-1.5)
    mean, _ = weighted_moments(inputs, inside[..., None])
    return inputs - mean, torch.sigmoid(4 * (level - 0.68 * floor))


def _occupancy(batch: _Batch, log_probabilities: Tensor, prior: Tensor, guide: float) -> Tensor:
    """Each step's posterior given the transcript. `guide` ties silence to the quiet steps."""
    scores = log_probabilities.detach() - 0.8 * prior.clamp(max=0.06).log()
    scores[..., 0] += guide * (0.3 - 1.3 * batch.loud)
    scores.requires_grad_()
    targets = torch.tensor([phone for phones in batch.transcripts for phone in phones])
    loss = F.ctc_loss(
        scores.log_softmax(-1).transpose(0, 1),
        targets.to(scores.device),
        batch.crops.inside().sum(1),
        torch.tensor([len(phones) for phones in batch.transcripts]),
        reduction="sum",
        zero_infinity=True,
    )
    # CTC's gradient is the softmax less the occupancy.
    return (scores.detach().softmax(-1) - torch.autograd.grad(loss, scores)[0]).clamp(0, 1)
