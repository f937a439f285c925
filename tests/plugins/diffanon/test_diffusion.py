import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_diffanon import diffusion

CPU = torch.device("cpu")


def test_conditions_are_dropped_50_30_20_and_never_the_speaker_alone():
    torch.manual_seed(0)
    prosody, speaker = diffusion.drop_conditions(100_000, CPU)
    cases = [prosody & speaker, ~prosody & speaker, ~prosody & ~speaker]
    assert [case.float().mean() for case in cases] == pytest.approx([0.5, 0.3, 0.2], abs=0.01)
    assert not (prosody & ~speaker).any()


def guided(w_pro, w_spk, full, no_prosody, neither):
    passes = {(True, "pseudo"): full, (False, "pseudo"): no_prosody, (False, "none"): neither}
    return sum(w * passes[branch] for branch, w in diffusion.guidance(w_pro, w_spk).items())


@given(st.floats(0, 1), st.floats(0, 5), st.tuples(*[st.floats(-9, 9)] * 3))
def test_guidance_is_the_papers(w_pro, w_spk, predictions):
    full, no_prosody, neither = predictions
    by_prosody = no_prosody + w_pro * (full - no_prosody)
    by_speaker = (1 + w_spk) * no_prosody - w_spk * neither
    assert guided(w_pro, 0, *predictions) == pytest.approx(by_prosody, abs=1e-9)
    assert guided(0, w_spk, *predictions) == pytest.approx(by_speaker, abs=1e-9)
    assert guided(1, w_spk, *predictions) == full
    assert guided(w_pro, w_spk, full, full, full) == pytest.approx(full, abs=1e-9)


@given(st.floats(0, 0.99), st.floats(0.01, 5))
def test_source_guidance_subtracts_only_the_guessed_speaker(w_pro, w_src):
    weights = diffusion.source_guidance(w_pro, w_src)
    assert weights[False, "average"] == -weights[False, "none"] > 0
    assert not diffusion.source_guidance(1, w_src)
    assert not diffusion.source_guidance(w_pro, 0)


@pytest.mark.parametrize("schedule", [diffusion.COSINE, diffusion.LINEAR])
def test_ddim_with_the_ideal_denoiser_samples_the_distribution(schedule):
    mean, spread = 2.0, 0.5

    def ideal(x, time):
        signal, noise = schedule.signal_and_noise(time)
        trust = signal * spread**2 / (signal**2 * spread**2 + noise**2)
        return mean + trust * (x - signal * mean)

    noise = torch.randn(2, 5000, 1, generator=torch.Generator().manual_seed(0))
    made = diffusion.ddim(ideal, noise, 200, schedule)
    assert (made.mean(), made.std()) == pytest.approx((mean, spread), abs=0.02)


def test_the_linear_schedule_is_the_papers_and_100_steps_visit_every_tenth_level():
    powers = (1 - torch.linspace(1e-4, 0.02, 1000, dtype=torch.float64)).cumprod(0)
    seen = []

    def predict(x, time):
        seen.append(diffusion.LINEAR.signal_and_noise(time)[0].item() ** 2)
        return torch.full_like(x, 7)

    assert diffusion.ddim(predict, torch.ones(1, 1, 1), 100, diffusion.LINEAR) == 7
    assert seen == pytest.approx(powers[9::10].flip(0).tolist(), rel=1e-4)
