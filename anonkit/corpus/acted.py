"""CREMA-D, RAVDESS and IEMOCAP in their own layouts.

Only VoicePrivacy's four emotions become labels. Other utterances still serve as trials.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from anonkit.corpus.manifest import SEXES
from anonkit.corpus.model import Utterance
from anonkit.corpus.split import Split
from anonkit.corpus.spreadsheet import read_sheet
from anonkit.errors import AnonkitError
from anonkit.utils.files import read_text

_CREMA_SENTENCES = {
    "DFA": "Don't forget a jacket",
    "IEO": "It's eleven o'clock",
    "IOM": "I'm on my way to the meeting",
    "ITH": "I think I have a doctor's appointment",
    "ITS": "I think I've seen this before",
    "IWL": "I would like a new alarm clock",
    "IWW": "I wonder what this is about",
    "MTI": "Maybe tomorrow it will be cold",
    "TAI": "The airplane is almost full",
    "TIE": "That is exactly what happened",
    "TSI": "The surface is slick",
    "WSI": "We'll stop in a couple of minutes",
}
_RAVDESS_SENTENCES = {"1": "Kids are talking by the door", "2": "Dogs are sitting by the door"}
_RAVDESS_EMOTIONS = {"1": "neu", "3": "hap", "4": "sad", "5": "ang"}
_EMOTIONS = {"ang": "ang", "exc": "hap", "hap": "hap", "neu": "neu", "sad": "sad"}


def read_crema(folder: Path, files: Sequence[Path]) -> list[Split]:
    """Files such as 1001_DFA_ANG_XX.wav. The sexes are in VideoDemographics.csv."""
    found = list(_matches(files, r"(\d{4})_([A-Z]{3})_([A-Z]{3})_[A-Z]{1,2}"))
    if not found:
        return []
    sexes: dict[str, str | None] = {}
    for place in (folder, folder.resolve().parent):
        if (table := place / "VideoDemographics.csv").exists():
            rows = read_sheet(table, {"actorid": (), "sex": ()}, ("actorid", "sex"))
            sexes |= {row["actorid"]: SEXES.get(row["sex"].lower()) for _, row in rows}
    utterances = [
        Utterance(
            file.stem,
            file,
            actor,
            sexes.get(actor),
            _CREMA_SENTENCES.get(line),
            _EMOTIONS.get(emotion.lower()),
        )
        for file, (actor, line, emotion) in found
    ]
    return [Split.unassigned("CREMA-D", utterances)]


def read_ravdess(folder: Path, files: Sequence[Path]) -> list[Split]:
    """Audio-only speech such as 03-01-05-01-02-01-12.wav. Actors with even numbers are female."""
    utterances = [
        Utterance(
            file.stem,
            file,
            f"Actor_{actor}",
            "fm"[int(actor) % 2],
            _RAVDESS_SENTENCES[line],
            _RAVDESS_EMOTIONS.get(emotion),
        )
        for file, (emotion, line, actor) in _matches(files, r"03-01-0(\d)-0\d-0([12])-0\d-(\d\d)")
    ]
    return [Split.unassigned("RAVDESS", utterances)] if utterances else []


def read_iemocap(folder: Path, files: Sequence[Path]) -> list[Split]:
    """SessionN/sentences/wav/DIALOG/, labelled in SessionN/dialog/. Each session is a fold."""
    found = {
        file.stem: (file, parts) for file, parts in _matches(files, r"(Ses\d\d)[FM]_\w+_([FM])\d+")
    }
    labels: dict[str, str] = {}
    texts: dict[str, str] = {}
    for dialog in sorted({file.absolute().parent for file, _ in found.values()}):
        annotations = dialog.parent.parent.parent / "dialog"
        evaluation = annotations / "EmoEvaluation" / f"{dialog.name}.txt"
        labels |= re.findall(r"^\[.*?\]\s+(\w+)\s+(\w+)", read_text(evaluation), re.MULTILINE)
        if missing := labels.keys() - found.keys():
            raise AnonkitError(
                f"{evaluation}: there is no audio for the utterance '{min(missing)}'"
            )
        if (transcript := annotations / "transcriptions" / evaluation.name).exists():
            texts |= re.findall(r"^(\w+) \[.*?\]: *(.*)", read_text(transcript), re.MULTILINE)
    utterances = [
        Utterance(
            name,
            file,
            f"{session}{sex}",
            sex.lower(),
            " ".join(re.sub(r"\[.*?\]", "", texts[name]).split()) if name in texts else None,
            _EMOTIONS.get(labels.get(name, "")),
        )
        for name, (file, (session, sex)) in found.items()
    ]
    folds = {f"{session}{sex}": session for _, (session, sex) in found.values()}
    return [Split.unassigned("IEMOCAP", utterances, folds)] if utterances else []


def _matches(files: Sequence[Path], pattern: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Downloads hold the same takes in several folders and formats; one WAV of each is used."""
    best = {f.stem: f for f in sorted(files, key=lambda f: f.suffix.lower() == ".wav")}
    for stem in sorted(best):
        if match := re.fullmatch(pattern, stem):
            yield best[stem], match.groups()
