"""The shipped weights, on the bundled synthetic speech."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import resources

import jiwer
import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch

import anonkit
from anonkit.utils.batching import DynamicBatcher
from anonkit_diffanon.options import PRESETS, DiffAnonOptions
from anonkit_neural import int8, spectra
from anonkit_neural.compact import prosody
from anonkit_neural.compact.config import SHIPPED
from anonkit_neural.pitch import track_pitch
from anonkit_neural.vocoder import recipe as vocoder
from anonkit_neural.voices import VoicePool

KEY = "correct horse battery staple"


@pytest.fixture(scope="module")
def pipeline():
    return anonkit.Pipeline("diffanon", key=KEY)


def pitch_correlation(a, b):
    pitch = track_pitch(torch.from_numpy(np.stack([a, b])))
    return pitch.f0.log()[:, pitch.voiced.all(0).bool()].corrcoef()[0, 1]


@pytest.mark.download
def test_the_words_survive(command, sample_path, sample_text, tmp_path, monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", KEY)
    result = command("run", sample_path, "-o", "out.wav", "--method", "diffanon", "--w-pro", 0.5)
    assert result.status == 0
    made, _ = soundfile.read(tmp_path / "out.wav", dtype="float32")
    assert len(made) == soundfile.info(sample_path).frames
    recognizer = anonkit.load_model("recognizer", "wav2vec2")
    said = jiwer.RemovePunctuation()(sample_text.upper())
    assert jiwer.cer(said, recognizer.transcribe(made).text.upper()) < 0.08


@pytest.mark.download
def test_the_voice_changes(pipeline):
    judge = anonkit.load_model("embedder", "builtin")

    def voiceprint(samples):
        vector = judge.embed(samples)
        return vector / np.linalg.norm(vector)

    before, after, strangers = [], [], []
    demo = resources.files("anonkit") / "data" / "demo" / "audio"
    voices = sorted(path.name.partition("-")[0] for path in demo.glob("*-enrol0.opus"))[::2]
    takes = [
        [anonkit.read_audio(demo / f"{v}-enrol{i}.opus", 16000) for i in (0, 1)] for v in voices
    ]
    enrolled = np.stack([voiceprint(first) for first, _ in takes])
    for i, (_, second) in enumerate(takes):
        scores = enrolled @ voiceprint(second)
        before.append(scores[i])
        strangers.append(np.delete(scores, i).mean())
        after.append(enrolled[i] @ voiceprint(pipeline.anonymize(second, 16000)))
    assert np.mean(before) - np.mean(strangers) > 0.2
    assert np.mean(after) - np.mean(strangers) < 0.25 * (np.mean(before) - np.mean(strangers))


def test_more_prosody_guidance_keeps_more_intonation(speech):
    kept = [
        pitch_correlation(speech, anonkit.anonymize(speech, 16000, w_pro=w_pro, key=KEY))
        for w_pro in (0, 0.3, 1)
    ]
    assert kept[0] < kept[1] < kept[2]
    assert kept[2] > 0.8


@pytest.mark.parametrize(("w_pro", "ignored"), [(0, True), (0.1, False)])
def test_only_w_pro_0_ignores_the_prosody(speech, monkeypatch, w_pro, ignored):
    pipeline = anonkit.Pipeline("diffanon", w_pro=w_pro, key=KEY)
    before = pipeline.anonymize(speech[:24000], 16000)
    real = prosody.contours
    monkeypatch.setattr(prosody, "contours", lambda *given: real(*given).flip(1))
    pipeline.method._converter.model.style.norm.running_mean += 1
    assert np.array_equal(before, pipeline.anonymize(speech[:24000], 16000)) == ignored


def test_the_voice_is_drawn_without_a_look_at_the_source(speech, monkeypatch):
    drawn, real = [], VoicePool.draw
    monkeypatch.setattr(VoicePool, "draw", lambda *a: drawn.append(real(*a)) or drawn[-1])
    pipeline = anonkit.Pipeline("diffanon", voices="one")
    pipeline.anonymize(speech[:8000], 16000)
    pipeline.anonymize(speech[8000:24000], 11025)
    assert torch.equal(*drawn)


@pytest.mark.slow
def test_keyed_output_ignores_workers_and_order(put_audio, speech, tmp_path):
    files = [put_audio("a.wav"), put_audio("b.wav", speech)]
    anonkit.run(files, tmp_path / "one", key=KEY, workers=1)
    anonkit.run(files[::-1], tmp_path / "three", key=KEY, workers=3)
    for name in ("a.wav", "b.wav"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "three" / name).read_bytes()


@pytest.mark.parametrize("length", [160, 319, 321, 800, 5001])
def test_tiny_clips_keep_their_length(pipeline, speech, length):
    clip = speech[16000:][:length]
    made = pipeline.anonymize(clip, 16000)
    assert made.shape == clip.shape
    assert abs(np.corrcoef(made, clip)[0, 1]) < 0.95


def test_a_pause_stays_quiet(pipeline, speech):
    made = pipeline.anonymize(np.r_[speech[:32000], np.zeros(64000), speech[32000:]], 16000)
    assert made[40000:88000].std() < 0.01 * made[:32000].std()


def test_noise_does_not_turn_into_speech(pipeline):
    noise = np.random.default_rng(0).normal(0, 0.02, 48000)
    output = pipeline.anonymize(noise, 16000)
    assert output.std() < 0.25 * noise.std()


def test_more_detail_stays_closer_to_the_sources_spectrum(speech):
    def movement(samples):
        envelope = spectra.cepstral_smooth(spectra.log_mel(torch.from_numpy(samples)[None]))[0]
        return (envelope - envelope.mean(0)).flatten()

    outputs = [anonkit.anonymize(speech, 16000, detail=d, key=KEY) for d in (0, 1)]
    none, full = (torch.cosine_similarity(movement(x), movement(speech), 0) for x in outputs)
    assert none < full


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_only_sets_other_options(preset):
    explicit = DiffAnonOptions(**PRESETS[preset]).model_dump(exclude={"preset"})
    assert DiffAnonOptions(preset=preset).model_dump(exclude={"preset"}) == explicit
    assert DiffAnonOptions(preset=preset, w_pro=0.25).w_pro == 0.25


def test_less_w_dur_moves_the_sounds_further(speech):
    def in_step(w_dur):
        made = anonkit.anonymize(speech, 16000, w_pro=1, w_dur=w_dur, key=KEY)
        assert made.shape == speech.shape
        return (
            (spectra.frame_power(torch.from_numpy(np.stack([speech, made]))) + 1e-6)
            .log()
            .corrcoef()[0, 1]
        )

    kept = [in_step(w_dur) for w_dur in (0, 0.7, 1)]
    assert kept[0] < kept[1] < kept[2]
    assert kept[0] < 0.75 < 0.8 < kept[2]


def test_clips_in_one_batch_sound_as_they_do_alone(speech, monkeypatch):
    monkeypatch.setattr(int8, "is_fast_on", lambda device: False)  # As on a GPU.
    method = anonkit.Pipeline("diffanon", w_dur=0.5, steps=2).method
    clips = [speech[:30000], speech[9000:17000], speech[20000:41000]]

    def convert(number):
        return method.anonymize(clips[number], np.random.default_rng(number))

    def generate(requests):
        sizes.append(len(requests))
        return method._converter.frames(requests)

    alone, sizes = [convert(number) for number in range(3)], []
    method._converter.batcher = DynamicBatcher(generate, max_wait=0.5)
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(convert, range(3)))
    assert max(sizes) > 1
    for a, b in zip(alone, together, strict=True):
        assert (a - b).std() < 0.01 * a.std()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["diffanon", "easy"])
def test_it_needs_no_download_and_gives_no_warning(tmp_path, method):
    offline = os.environ | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    arguments = [sys.executable, "-m", "anonkit", "run", anonkit.defaults.SAMPLE, "-m", method]
    result = subprocess.run(arguments, env=offline, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert not (tmp_path / "empty").exists()


def altered(path, **changes):
    with safetensors.safe_open(SHIPPED, "pt") as file:
        header = file.metadata() | changes
    safetensors.torch.save_file({"speaker_ids": torch.zeros(1)}, path, header)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: torch.save({"a": 1}, path), "not a readable safetensors file"),
        (lambda path: path.write_bytes(SHIPPED.read_bytes()[:99999]), "not a readable"),
        (lambda path: path.write_bytes(vocoder.SHIPPED.read_bytes()), "holds vocoder weights"),
        (lambda path: altered(path, format="99"), "format 99"),
        (altered, "do not match"),
    ],
)
def test_a_bad_checkpoint_is_named(command, sample_path, tmp_path, write, cause):
    write(tmp_path / "mine.safetensors")
    result = command("run", sample_path, "--checkpoint", "mine.safetensors")
    assert result.status == 1
    assert result.err.count("\n") == 1
    assert "mine.safetensors" in result.err
    assert cause in result.err


@pytest.mark.parametrize("device", ["tpu", "cuda:99"])
def test_a_missing_device_is_named(command, sample_path, device):
    result = command("run", sample_path, "--device", device)
    assert result.status == 1
    assert device in result.err


@pytest.mark.slow
def test_a_run_says_once_what_long_recordings_mean_for_its_setting(put_audio, speech, tmp_path):
    long = np.pad(speech[:16000], (0, 60 * 16000))
    files = [put_audio("short.wav"), put_audio("a.wav", long), put_audio("b.wav", long[::-1])]

    def notices(inputs, output, **options):
        return anonkit.run(
            inputs, tmp_path / output, anonkit.Pipeline("diffanon", **options)
        ).notices

    assert notices(files[0], "short") == ()
    (balanced,), (private,) = notices(files, "all"), notices(files[1], "one", preset="private")
    assert "--preset private" in balanced
    assert "held up" in private
