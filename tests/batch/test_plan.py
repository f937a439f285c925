from dataclasses import replace
from pathlib import Path

import pytest
import soundfile

import anonkit
from anonkit import AnonkitError, Pipeline, read_corpus


@pytest.fixture
def run(make_method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda inputs, output=None: anonkit.run(inputs, output, Pipeline(make_method()))


@pytest.mark.parametrize(
    ("files", "inputs", "outputs"),
    [
        ("a.flac", "a.flac", "a.wav"),
        ("in/a.flac in/x/v1.2.flac", "in", "a.wav x/v1.2.wav"),
        ("in/a.flac in/a.wav", "in", "a.flac.wav a.wav.wav"),
        ("x/a.wav y/a.wav", "x/a.wav y/a.wav x/a.wav", "x/a.wav y/a.wav"),
        ("x/a.wav y/b.wav", "x y/b.wav", "x/a.wav b.wav"),
    ],
)
def test_each_input_gets_its_own_name(run, put_audio, files, inputs, outputs):
    for name in files.split():
        put_audio(name)
    written = run(inputs.split(), "out").written
    assert written == tuple(Path("out", name) for name in outputs.split())
    assert all(path.is_file() for path in written)


def test_with_no_output_each_run_takes_a_new_name(run, put_audio):
    source = put_audio("in/talk.flac")
    names = [str(run(path).output) for path in (source, source, source.parent)]
    assert names == ["talk-anonymized.wav", "talk-anonymized-2.wav", "in-anonymized"]


def test_the_working_directory_is_anonymized_beside_itself(run, put_audio, monkeypatch, tmp_path):
    monkeypatch.chdir(put_audio("in/a.wav").parent)
    assert run(".").output == tmp_path / "in-anonymized"


@pytest.mark.parametrize(
    ("source", "output", "cause"),
    [
        ("in", "in/out", "may not lie in the input"),
        ("in", ".", "may not contain the input"),
        ("in", "out.wav", "must be a folder"),
        ("in/a.wav", "in", "holds the input"),
        ("in/a.wav", "out.txt", "must end in .wav"),
        ("gone.wav", "out.wav", "no such file"),
    ],
)
def test_an_unfit_output_is_refused(run, put_audio, source, output, cause):
    put_audio("in/a.wav")
    with pytest.raises(AnonkitError, match=cause):
        run(source, output)


def test_a_file_keeps_its_rate_and_a_kaldi_directory_gets_16_khz(run, kaldi_dir, put_audio, speech):
    source = put_audio("data/audio/a1.flac", speech[:44100], 44100)
    infos = [soundfile.info(run(path).written[0]) for path in (source, kaldi_dir)]
    assert [(i.samplerate, i.channels, i.duration) for i in infos] == [(44100, 1, 1), (16000, 1, 1)]


def test_a_kaldi_directory_becomes_one_without_features_of_the_voice(run, kaldi_dir):
    (kaldi_dir / "xvector.scp").write_text("a1 xvector.ark:3\n")
    out = run(kaldi_dir, "out").output
    assert read_corpus(out).utterances == tuple(
        replace(u, path=out / f"wav/{u.id}.wav") for u in read_corpus(kaldi_dir).utterances
    )
    assert (out / "spk2utt").read_text() == "ann a1 a2\nbob b1\n"
    assert (out / "trials").read_text() == (kaldi_dir / "trials").read_text()
    assert not (out / "xvector.scp").exists()


def test_kaldi_tables_list_only_what_was_done(run, kaldi_dir):
    (kaldi_dir / "audio/a2.flac").unlink()
    assert list(run(kaldi_dir, "out").failures) == [kaldi_dir / "audio/a2.flac"]
    assert [u.id for u in read_corpus("out").utterances] == ["a1", "b1"]


def test_another_data_set_is_not_overwritten(run, kaldi_dir, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/wav.scp").write_text("other other.wav\n")
    with pytest.raises(AnonkitError, match="another data set"):
        run(kaldi_dir, "out")


def test_subfolders_of_one_name_in_two_inputs_are_two_speakers(run, tones, put_audio, voice_at):
    for name in ("ann/day1/a", "ann/day1/b", "bob/day1/a"):
        put_audio(f"{name}.wav")
    pipeline = tones(voices="speaker", key="a key that is long enough")
    result = anonkit.run(["ann", "bob"], "out", pipeline)
    voices = [voice_at(anonkit.read_audio(path, 16000), 0.3) for path in result.written]
    assert voices[0] == voices[1] != voices[2]
    assert "subfolder 'day1'" in result.notices[0]


def test_a_muted_utterance_has_no_text(tones, run, kaldi_dir):
    run(kaldi_dir, "out")
    anonkit.run(kaldi_dir, "out", tones(), mute="0.2-0.4")
    assert [u.text for u in read_corpus("out").utterances] == [None] * 3
    assert not any(b"GOOD DAY" in p.read_bytes() for p in Path("out").iterdir() if p.is_file())
