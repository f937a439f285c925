"""Run block by block with state, the code for clips gives what it gives on a whole clip."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_neural import spectra, streaming
from anonkit_neural.compact import encoder
from anonkit_neural.compact.config import SHIPPED
from anonkit_neural.compact.decoder import LIVE_LOOKAHEAD, Conditions, prosody_condition
from anonkit_neural.compact.model import load_model
from anonkit_neural.inference import gaussian
from anonkit_neural.layers import ConvNeXtStack
from anonkit_neural.pitch import F0Track, track_pitch
from anonkit_neural.settings import StackSize
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.vocoder.recipe import SHIPPED_CAUSAL
from anonkit_neural.vocoder.stream import DELAY_FRAMES, VocoderStream

LIVE = torch.tensor([True])


def in_blocks(function, *inputs):
    """Each input is a list of blocks, and `function` returns a tuple of tensors."""
    state, outputs = streaming.StreamState(0), []
    for blocks in zip(*inputs, strict=True):
        with state.block():
            outputs.append(function(*blocks))
    return [torch.cat(parts, 1) for parts in zip(*outputs, strict=True)]


@pytest.fixture
def samples(speech):
    return spectra.normalize(
        torch.from_numpy(np.r_[np.zeros(6400, np.float32), speech[:57600]])[None]
    )


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6))
@torch.no_grad()
def test_a_causal_stack_does_not_depend_on_the_blocks(sizes):
    torch.manual_seed(0)
    stack = ConvNeXtStack(3, StackSize(width=8, depth=3), 2, dilations=(1, 2), causal=True)
    x = torch.randn(1, sum(sizes), 3)
    (streamed,) = in_blocks(lambda block: (stack(block),), x.split(sizes, 1))
    torch.testing.assert_close(streamed, stack(x))


def test_streamed_f0_is_the_clips_one_frame_late(samples):
    whole = track_pitch(samples)
    f0, voiced = (x[:, 1:] for x in in_blocks(track_pitch, samples.split(640, 1)))
    assert (voiced == whole.voiced[:, :-1]).float().mean() > 0.93
    both = (voiced * whole.voiced[:, :-1]) > 0
    assert ((f0 / whole.f0[:, :-1] - 1)[both].abs() < 0.01).float().mean() > 0.95


@pytest.mark.slow
def test_the_streamed_model_is_the_live_mode_that_was_trained(samples):
    model = load_model(SHIPPED)
    decoder, speaker = model.decoder, model.pool().average()

    def convert(samples, *f0):
        found = model.analyze(samples, F0Track(*f0), LIVE)
        embedded = decoder.embed(found.phone_logits.softmax(-1), found.detail)
        content = decoder.read(embedded, torch.ones(1), speaker, LIVE)
        given = Conditions(content, prosody_condition(found.contours, found.style), speaker)
        return (
            content,
            found.contours,
            found.style,
            decoder.predict_f0(given).f0[..., None].view(1, -1, 2),
        )

    f0 = track_pitch(samples)
    late = [track.roll(1, 1).split(4, 1) for track in f0]
    lag = encoder.LIVE_LAG + LIVE_LOOKAHEAD
    pairs = zip(
        in_blocks(convert, samples.split(640, 1), *late), convert(samples, *f0), strict=True
    )
    for streamed, whole in pairs:
        # They differ a little, since a stream has also heard some silence before the start.
        errors = [
            (streamed[:, 30 + n : 190 + n] - whole[:, 30:190]).abs().median() for n in range(9)
        ]
        assert errors[lag] < 0.15 * whole.std()
        assert errors[lag] < 1.2 * min(errors)


def test_the_streamed_vocoder_makes_the_clips_waveform(samples):
    vocoder, mel, f0 = load_vocoder(SHIPPED_CAUSAL), spectra.log_mel(samples), track_pitch(samples)
    noise = gaussian(np.random.default_rng(0), "cpu", *samples.shape)
    stream = VocoderStream(vocoder, 640, np.random.default_rng(0))
    blocks = zip(*(x.split(4, 1) for x in (mel, *f0)), strict=True)
    streamed = torch.cat([stream(frames, F0Track(*track)) for frames, *track in blocks], 1)
    delay = DELAY_FRAMES * spectra.HOP
    ours, whole = (
        spectra.log_mel(streamed[:, delay:]),
        spectra.log_mel(vocoder(mel, f0, noise)[:, :-delay]),
    )
    assert (ours - whole)[whole > -5].abs().mean() < 0.03
