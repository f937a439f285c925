from pathlib import Path

import pytest

from anonkit import AnonkitError
from anonkit.bench.cache import Cache
from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import prepare
from anonkit.bench.protocol import Protocol, load_protocol


@pytest.fixture
def corpora(put_audio, tmp_path):
    """Return the name and size of each emotion corpus, for manifests named by their paths."""

    def write(name, prefix):
        rows = [f"{prefix}{s}{n},{s}{n}.wav,{s},{e}" for s in "ab" for n, e in enumerate("xyx")]
        for row in rows:
            put_audio(f"{name}/{row.split(',')[1]}")
        (tmp_path / name / "manifest.csv").write_text("\n".join(["id,path,speaker,emotion", *rows]))

    for name, prefix in {"main": "m", "one": "o", "other/one": "p", "copy": "m"}.items():
        write(name, prefix)

    def run(*names, **limits):
        paths = [tmp_path / name for name in names]
        protocol = Protocol(data=tmp_path / "main", emotion_data=paths, limits=limits)
        data = prepare(protocol, BenchContext(Cache(tmp_path / "cache")))[0].dataset
        assert data.emotional == data.emotion_corpora[0].clips
        assert all(corpus.folds.keys() == {"a", "b"} for corpus in data.emotion_corpora)
        return [(corpus.name, len(corpus.clips)) for corpus in data.emotion_corpora]

    return run


def test_given_emotion_corpora_come_first_and_each_counts_once(corpora):
    assert corpora() == [("main", 6)]
    assert corpora("one", clips_per_emotion=1) == [("one", 4), ("main", 4)]
    assert corpora("main", "one", "one", "other/one") == [("main", 6), ("one", 6), ("one (3)", 6)]


def test_different_files_with_one_id_are_refused(corpora):
    with pytest.raises(AnonkitError, match="names both"):
        corpora("one", "copy")


@pytest.mark.parametrize(("text", "names"), [("", ""), ("a", "a"), ("[a, b]", "ab")])
def test_a_protocol_takes_one_emotion_corpus_or_a_list(tmp_path, text, names):
    (path := tmp_path / "protocol.yaml").write_text(f"emotion_data: {text}\n")
    assert load_protocol(path).emotion_data == tuple(Path(tmp_path, name) for name in names)
