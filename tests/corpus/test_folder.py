import pytest

from anonkit import AnonkitError, Corpus, read_corpus


def test_speakers_are_first_level_subfolders(tmp_path, put_audio):
    for name in ("ann/2024/a.WAV", "bob/b.flac", "bob/b.wav", "bob/._b.wav", "loose.wav"):
        put_audio(name)
    (tmp_path / "notes.txt").touch()
    (tmp_path / "bob/loop").symlink_to(tmp_path)
    assert [(u.id, u.speaker) for u in read_corpus(tmp_path).utterances] == [
        ("ann/2024/a", "ann"),
        ("bob/b.flac", "bob"),
        ("bob/b.wav", "bob"),
        ("loose", None),
    ]


def test_a_folder_without_audio_is_refused(tmp_path):
    with pytest.raises(AnonkitError, match="no audio files"):
        read_corpus(tmp_path)


def test_merging_drops_repeats_and_refuses_one_id_for_two_files(put_audio):
    one, two = (read_corpus(put_audio(f"{name}/a.wav").parent) for name in ("one", "two"))
    assert Corpus.merge([one, one]) == one
    with pytest.raises(AnonkitError, match="'a' names both"):
        Corpus.merge([one, two])
