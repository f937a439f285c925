import random

import pytest

from anonkit import AnonkitError, Corpus, read_corpus
from anonkit.corpus.folder import scan_folder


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


def test_audio_is_found_whatever_its_suffix_and_the_rest_is_listed(tmp_path, put_audio):
    audio = [put_audio(name, format="FLAC") for name in ("a.dat", "b", "c.txt", "d.wav")]
    (tmp_path / "e.wav").write_text("broken, and reported when it is read")
    skipped = [put_audio(".hidden.wav")]
    for name, content in [
        ("list.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nd.wav\n#EXT-X-ENDLIST\n"),
        ("noise.bin", random.Random(0).randbytes(100000)),
        ("notes.txt", b"minutes\n" * 100),
    ]:
        skipped.append(tmp_path / name)
        skipped[-1].write_bytes(content)
    (tmp_path / ".DS_Store").touch()
    assert scan_folder(tmp_path) == ([*audio, tmp_path / "e.wav"], skipped)


def test_a_folder_without_audio_is_refused(tmp_path):
    with pytest.raises(AnonkitError, match="no audio files"):
        read_corpus(tmp_path)


def test_merging_drops_repeats_and_refuses_one_id_for_two_files(put_audio):
    one, two = (read_corpus(put_audio(f"{name}/a.wav").parent) for name in ("one", "two"))
    assert Corpus.merge([one, one]) == one
    with pytest.raises(AnonkitError, match="'a' names both"):
        Corpus.merge([one, two])
