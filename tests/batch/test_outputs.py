import hashlib
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import anonkit
from anonkit import AnonkitError, Pipeline


@pytest.fixture
def run(make_method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    method = make_method()
    return lambda *paths, **settings: anonkit.run(*paths, Pipeline(method), **settings)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("original", ["rec/a.wav", "rec/a.flac"])
def test_swapping_input_and_output_destroys_nothing(run, put_audio, original):
    put_audio(original)
    run("rec", "rel")
    before = contents()
    with pytest.raises(AnonkitError, match=original):
        run("rel", "rec")
    assert contents() == before


def test_only_force_replaces_a_file_that_anonkit_did_not_write(run, put_audio):
    put_audio("b.wav")
    original = put_audio("a.wav").read_bytes()
    with pytest.raises(AnonkitError, match=r"a\.wav: exists.*--force"):
        run("b.wav", "a.wav")
    assert Path("a.wav").read_bytes() == original
    run("b.wav", "a.wav", force=True)
    assert Path("a.wav").read_bytes() != original


def test_an_edited_output_is_kept_and_an_empty_file_is_not(run, put_audio):
    Path("out.wav").touch()
    run(put_audio("a.wav"), "out.wav")
    edited = put_audio("out.wav").read_bytes()
    with pytest.raises(AnonkitError, match="no record of writing it"):
        run("a.wav", "out.wav", mute="0-0.5")
    assert Path("out.wav").read_bytes() == edited


@pytest.mark.parametrize("name", ["old.flac", "deep/er/old.wav", "xvector.scp", "x/ann.npy"])
def test_a_folder_with_originals_or_features_is_refused(run, put_audio, name):
    put_audio("in/a.wav")
    put_audio(f"out/{name}", format="WAV")
    before = contents()
    with pytest.raises(AnonkitError, match=f"holds out/{name}"):
        run("in", "out")
    assert contents() == before
    assert name in run("in", "out", force=True).notices[0]
    assert contents().items() >= before.items()


@pytest.mark.parametrize("name", ["xvector.scp", "utt2dur", "text", "segments", "split2/1/text"])
def test_a_kaldi_directory_holds_only_what_anonkit_wrote(run, kaldi_dir, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("a1 something\n")
    with pytest.raises(AnonkitError, match=f"out/{name}"):
        run(kaldi_dir, "out")
    assert list(contents("out")) == [Path("out", name)]


def test_documents_and_earlier_outputs_may_stay(run, put_audio, kaldi_dir):
    run(put_audio("monday/a.wav").parent, "out")
    run(kaldi_dir, "kaldi")
    for folder in ("out", "kaldi"):
        Path(folder, "README.md").write_text("About this release")
    os.utime("out/a.wav")
    run(put_audio("tuesday/b.wav").parent, "out")
    assert sorted(path.name for path in contents("out")) == ["README.md", "a.wav", "b.wav"]
    assert len(run(kaldi_dir, "kaldi").skipped) == 3


@pytest.mark.parametrize("output", ["out", "out.wav", None])
def test_a_second_run_for_the_same_name_is_refused_at_once(run, make_method, put_audio, output):
    def start_another(samples, rng):
        with pytest.raises(AnonkitError, match="another run is writing it"):
            run("y/a.wav", output)
        return samples[::-1]

    put_audio("y/a.wav")
    assert anonkit.run(put_audio("x/a.wav"), output, Pipeline(make_method(start_another))).written


def test_a_file_that_appears_during_a_run_is_kept(run, make_method, put_audio, speech):
    method = make_method(lambda samples, rng: put_audio("out/a.wav", speech[:99]) and samples[::-1])
    with pytest.raises(AnonkitError, match="written by another run or program meanwhile"):
        anonkit.run(put_audio("in/a.wav"), "out", Pipeline(method))
    assert [len(anonkit.read_audio(path, 16000)) for path in contents("out")] == [99]


def test_runs_with_different_names_share_a_folder(run, make_method, put_audio):
    barrier = threading.Barrier(3, timeout=20)
    method = make_method(lambda samples, rng: (barrier.wait(), samples[::-1])[1])
    inputs = [put_audio(f"in/{name}.wav") for name in "abc"]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda path: anonkit.run(path, "out", Pipeline(method)), inputs))
    assert sorted(contents("out")) == [result.written[0] for result in results]


def test_a_kaldi_directory_with_the_same_ids_is_not_replaced(run, kaldi_dir, put_audio):
    run(kaldi_dir, "out")
    before = contents("out")
    for name in ("a1", "a2", "b1", "c1"):
        put_audio(f"other/{name}.wav")
    Path("other/wav.scp").write_text("a1 a1.wav\na2 a2.wav\nb1 b1.wav\nc1 c1.wav\n")
    with pytest.raises(AnonkitError, match="was made from"):
        run("other", "out")
    assert contents("out") == before


@pytest.mark.parametrize("failure", ["span", "method", "loading"])
def test_a_failed_rerun_leaves_nothing_unmuted(run, kaldi_dir, make_method, monkeypatch, failure):
    run(kaldi_dir, "out")
    method = make_method(lambda samples, rng: 1 / 0) if failure == "method" else make_method()
    if failure == "loading":
        monkeypatch.setattr(type(method), "__init__", lambda *_: 1 / 0)
    monkeypatch.setitem(anonkit.registry.plugins().classes["method"], "toy", type(method))
    with pytest.raises(AnonkitError):
        anonkit.run(kaldi_dir, "out", "toy", mute="90-91" if failure == "span" else "0.2-0.4")
    assert not contents("out")


def test_an_unmuted_output_in_another_format_is_noticed(run, put_audio):
    put_audio("in/a.wav")
    run("in", "out")
    with pytest.raises(AnonkitError, match=r"a\.wav, an earlier output .* lacks this muting"):
        run("in", "out", format="flac", mute="0.2-0.4")


def test_outputs_on_record_in_the_first_format_may_be_replaced(run, kaldi_dir):
    written = run(kaldi_dir, "out").files
    database = Path(os.environ["ANONKIT_STATE"], "finished-v1.sqlite")
    database.unlink()
    with closing(sqlite3.connect(database)) as old, old:
        columns = "target, source, source_digest, target_digest, settings, mark, voices"
        old.execute(f"CREATE TABLE finished ({columns}, PRIMARY KEY (target))")
        for file in written:
            paths = [os.fsencode(path.resolve()) for path in (file.target, file.source)]
            digests = [
                hashlib.sha256(p.read_bytes()).hexdigest() for p in (file.source, file.target)
            ]
            old.execute("INSERT INTO finished VALUES (?, ?, ?, ?, 's', 'm', '')", paths + digests)
    assert [file.status for file in run(kaldi_dir, "out").files] == ["done"] * 3
    assert len(run(kaldi_dir, "out").skipped) == 3


def test_a_file_system_without_hard_links(run, put_audio, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    monkeypatch.setattr(os, "link", refuse)
    run(put_audio("a.wav"), "out")
    assert list(contents("out")) == [Path("out/a.wav")]
