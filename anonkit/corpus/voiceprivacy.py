"""VoicePrivacy's data folder: Kaldi directories whose names give their parts."""

import re
from collections.abc import Sequence
from pathlib import Path

from anonkit.corpus.kaldi import is_kaldi, read_kaldi, read_rows
from anonkit.corpus.model import Corpus, Utterance
from anonkit.corpus.split import Split
from anonkit.corpus.trials import read_trials
from anonkit.errors import AnonkitError


def read_voiceprivacy(folder: Path) -> list[Split]:
    """Read CORPUS_SPLIT_enrolls with CORPUS_SPLIT_trials*, for each split.

    Emotions come from a set with utt2emo whose name ends in _SPLIT or is CORPUS_SPLIT_emotion,
    and training speech from train-clean-360 or CORPUS_train.
    """
    sets = sorted(path for path in folder.iterdir() if is_kaldi(path))

    def named(pattern: str) -> list[Path]:
        return [path for path in sets if re.fullmatch(pattern, path.name)]

    splits = []
    for enrolls in named(r".+_enrolls"):
        name = enrolls.name.removesuffix("_enrolls")
        corpus, part = re.escape(name.rsplit("_", 1)[0]), re.escape(name.rpartition("_")[2])
        tests = named(rf"{re.escape(name)}_trials(_f|_m|_mixed)?")
        if not tests:
            raise AnonkitError(f"{enrolls}: has no {name}_trials_f or {name}_trials_m beside it")
        training = named("train-clean-360") or named(f"({corpus}|{re.escape(name)})_train")
        emotional = [
            path
            for path in named(rf".+_{part}|{re.escape(name)}_emotion")
            if (path / "utt2emo").exists()
        ]
        splits.append(_split(name, enrolls, tests, training, emotional))
    return splits


def read_single(folder: Path) -> Split:
    """Read one Kaldi directory. Its own `trials` are used if it has them."""
    name = folder.resolve().name
    if not (folder / "trials").exists():
        return Split.unassigned(name, _utterances([folder]), _folds([folder]))
    if not (folder / "enrolls").exists():
        raise AnonkitError(
            f"{folder}: has trials but no enrolls; give the folder that holds all the sets"
        )
    return _split(name, folder, [folder], [], [folder])


def _split(
    name: str, enrolls: Path, tests: list[Path], training: list[Path], emotional: list[Path]
) -> Split:
    enrolment = {u.id: u for u in _utterances([enrolls])}
    if (enrolls / "enrolls").exists():
        listed = {key: place for place, key, _ in read_rows(enrolls / "enrolls")}
        for key in sorted(listed.keys() - enrolment.keys()):
            raise AnonkitError(f"{listed[key]}: there is no audio for the utterance '{key}'")
        enrolment = {key: enrolment[key] for key in listed}
    candidates = _utterances(tests)
    enrolled = {str(u.speaker) for u in enrolment.values()}
    speakers = {u.id: u.speaker for u in candidates}
    trials = {trial for path in tests for trial in read_trials(path / "trials", enrolled, speakers)}
    return Split(
        name,
        enrolment=list(enrolment.values()),
        tests=[u for u in candidates if u.id not in enrolment or enrolls not in tests],
        trials=sorted(trials),
        training=_utterances(training),
        emotional=[u for u in _utterances(emotional) if u.emotion],
        folds=_folds(emotional),
        kaldi_folders=list(dict.fromkeys([enrolls, *tests, *emotional, *training])),
    )


def _utterances(folders: Sequence[Path]) -> Sequence[Utterance]:
    for folder in folders:
        if not (folder / "utt2spk").exists():
            raise AnonkitError(f"{folder}: has no utt2spk, and a benchmark must know who speaks")
    return Corpus.merge(map(read_kaldi, folders)).utterances


def _folds(folders: Sequence[Path]) -> dict[str, str]:
    tables = [folder / "spk2fold" for folder in folders if (folder / "spk2fold").exists()]
    return {speaker: fold for table in tables for _, speaker, fold in read_rows(table)}
