"""A CSV manifest: one row for each recording."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from anonkit.corpus.model import Utterance
from anonkit.corpus.split import Split, safe_id
from anonkit.corpus.spreadsheet import read_sheet
from anonkit.errors import AnonkitError

SEXES = {"": None, "f": "f", "female": "f", "m": "m", "male": "m"}

_COLUMNS = {
    "path": ("file", "filename", "filepath", "audio", "wav"),
    "speaker": ("speakerid", "spk"),
    "id": ("utterance", "utteranceid", "utt"),
    "sex": ("gender",),
    "text": ("transcript", "transcription", "sentence"),
    "emotion": (),
    "role": (),
    "fold": (),
}
_ROLES = {
    "": "pool",
    "enrol": "enrolment",
    "enroll": "enrolment",
    "trial": "tests",
    "train": "training",
}
_EMOTIONS = {
    **dict.fromkeys(("angry", "anger"), "ang"),
    **dict.fromkeys(("happy", "happiness"), "hap"),
    "neutral": "neu",
    "sadness": "sad",
}


def read_manifest(path: Path) -> Split:
    """Paths are relative to the manifest. An id is a file's stem or, if that repeats, path."""
    rows = list(read_sheet(path, _COLUMNS, ("path", "speaker")))
    if not rows:
        raise AnonkitError(f"{path}: lists no recordings")
    files = [Path(row["path"].replace("\\", "/")) for _, row in rows]
    stems = Counter(file.stem for file in files)
    sexes, folds = _by_speaker(rows, "sex", SEXES), _by_speaker(rows, "fold")
    parts: dict[str, list[Utterance]] = defaultdict(list)
    seen: dict[object, str] = {}
    for (place, row), file in zip(rows, files, strict=True):
        audio = path.parent / file
        if not audio.is_file():
            raise AnonkitError(f"{place}: there is no audio file {audio}")
        stem = file.stem if stems[file.stem] == 1 else str(file.with_suffix(""))
        name = safe_id(row["id"] or stem)
        for key, what in ((audio.resolve(), f"the file {file}"), (name, f"the id '{name}'")):
            if seen.setdefault(key, place) != place:
                raise AnonkitError(f"{place}: {what} is also on {seen[key].rpartition(', ')[2]}")
        emotion = safe_id(row["emotion"].lower())
        utterance = Utterance(
            id=name,
            path=audio,
            speaker=row["speaker"],
            sex=sexes.get(row["speaker"]),
            text=" ".join(row["text"].split()) or None,
            emotion=_EMOTIONS.get(emotion, emotion) or None,
        )
        parts[str(_choose(place, row, "role", _ROLES))].append(utterance)
    if parts["pool"] and (parts["enrolment"] or parts["tests"]):
        raise AnonkitError(
            f"{seen[parts['pool'][0].id]}: the role is missing, but other rows are enrol or trial"
        )
    measured = [*parts["pool"], *parts["enrolment"], *parts["tests"]]
    return Split(
        path.stem,
        pool=parts["pool"],
        enrolment=parts["enrolment"],
        tests=parts["tests"],
        training=parts["training"],
        emotional=[utterance for utterance in measured if utterance.emotion],
        folds=folds,
    )


def _choose(
    place: str, row: dict[str, str], column: str, choices: Mapping[str, str | None]
) -> str | None:
    if row[column].lower() not in choices:
        known = ", ".join(filter(None, choices))
        raise AnonkitError(f"{place}: the {column} '{row[column]}' is not one of {known}")
    return choices[row[column].lower()]


def _by_speaker(
    rows: list[tuple[str, dict[str, str]]],
    column: str,
    choices: Mapping[str, str | None] | None = None,
) -> dict[str, str]:
    values: dict[str, str] = {}
    for place, row in rows:
        value = _choose(place, row, column, choices) if choices else row[column]
        if value and values.setdefault(row["speaker"], value) != value:
            raise AnonkitError(f"{place}: an earlier row gives '{row['speaker']}' another {column}")
    return values
