from pathlib import Path

import pytest

from anonkit import AnonkitError, Utterance, read_corpus
from anonkit.corpus.kaldi import read_kaldi
from anonkit.corpus.layouts import read_splits


def test_every_table_is_read(kaldi_dir):
    assert read_corpus(kaldi_dir).utterances[0] == Utterance(
        "a1", kaldi_dir / "audio/a1.flac", "ann", "f", "GOOD DAY", "hap"
    )


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace(" ", "\t").rstrip(),
        lambda text: "\n".join(reversed(text.split("\n"))),
    ],
)
def test_ordinary_variations_read_the_same(kaldi_dir, retype):
    clean = read_corpus(kaldi_dir)
    for table in filter(Path.is_file, kaldi_dir.iterdir()):
        table.write_bytes(retype(table.read_text()).encode())
    assert read_corpus(kaldi_dir) == clean


@pytest.mark.parametrize("entry", ["my clip.flac", "flac -c -d -s 'my clip.flac' |"])
def test_paths_resolve_in_the_folder_and_then_the_working_directory(
    kaldi_dir, put_audio, tmp_path, monkeypatch, entry
):
    monkeypatch.chdir(tmp_path)
    (kaldi_dir / "wav.scp").write_text(f"a1 {entry}\n")
    for name in ("my clip.flac", "data/my clip.flac"):
        path = put_audio(name)
        assert read_corpus(kaldi_dir).utterances[0].path.samefile(path)


@pytest.mark.parametrize(
    ("table", "text", "cause"),
    [
        ("wav.scp", "", "lists no recordings"),
        ("wav.scp", "a1\n", "line 1: expected an utterance id and a path"),
        ("wav.scp", "a1 x.wav\n\na1 y.wav\n", "line 3: 'a1' is listed twice"),
        ("wav.scp", "../../a1 audio/a1.flac\n", "may not hold a slash"),
        ("utt2spk", "a1 ann\n", "no line for 'a2'"),
        ("spk2gender", "ann woman\n", "f or m"),
        ("segments", "s1 a1 0 0.5\n", "only `anonkit run` reads segments"),
    ],
)
def test_a_bad_table_is_named(kaldi_dir, table, text, cause):
    (kaldi_dir / "utt2spk").unlink()
    (kaldi_dir / table).write_text(text)
    with pytest.raises(AnonkitError, match=f"{table}.*{cause}"):
        read_corpus(kaldi_dir)


def test_voiceprivacys_paths_start_at_the_parent_of_data(put_audio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put_audio("data/dev/wav/a.wav")
    path = put_audio("other/data/dev/wav/a.wav")
    Path("other/data/dev/wav.scp").write_text("a data/dev/wav/a.wav\n")
    assert read_corpus("other/data/dev").utterances[0].path.samefile(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no segments"),
        ("u a1 0.5", "line 1: expected"),
        ("u a1 0 nan", "line 1: expected"),
        ("u a1 0 1 B", "line 1: expected"),
        ("u a1 2 1", "not after the start"),
        ("u gone 0 1", "no recording 'gone'"),
        ("../u a1 0 1", "may not hold a slash"),
    ],
)
def test_a_bad_segment_is_named(kaldi_dir, text, cause):
    (kaldi_dir / "segments").write_text(text)
    with pytest.raises(AnonkitError, match=f"segments.*{cause}"):
        read_kaldi(kaldi_dir, segments=True)


def test_a_benchmark_never_takes_whole_recordings_for_segments(kaldi_dir):
    (kaldi_dir / "trials").unlink()
    (kaldi_dir / "segments").write_text("a1 a1 0 0.5\n")
    with pytest.raises(AnonkitError, match="reads segments"):
        read_splits(kaldi_dir)
