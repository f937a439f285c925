from pathlib import Path

import pytest

import anonkit
from anonkit.check.pairs import find_pairs


@pytest.mark.slow
def test_files_pair_up_as_run_names_them(command, put_audio, kaldi_dir):
    for name in ("a.wav", "a.flac", "x/a.wav", "b.v2.WAV"):
        put_audio(f"in/{name}")
    put_audio("in/call.0001", format="WAV")
    for source, count in (("in", 5), ("data", 3)):
        command("run", source, "-o", f"{source}-out", "-m", "mcadams")
        pairs = find_pairs(Path(source), Path(f"{source}-out"))
        assert len({pair.output for pair in pairs if pair.original} - {None}) == len(pairs) == count
        assert all(pair.output.name.startswith(pair.original.stem) for pair in pairs)
    put_audio("data-out/wav/forgotten.bak", format="WAV")
    assert find_pairs(Path("data"), Path("data-out"))[-1].original is None
    (single,) = find_pairs(Path("in/b.v2.WAV"), Path("in-out"))
    assert single.output == Path("in-out/b.v2.wav")


def test_kaldi_segments_are_refused_by_name(kaldi_dir):
    (kaldi_dir / "segments").write_text("a1 a1 0 0.5\n")
    with pytest.raises(anonkit.AnonkitError, match="reads segments"):
        find_pairs(kaldi_dir, kaldi_dir)
