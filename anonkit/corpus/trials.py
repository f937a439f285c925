"""Speaker-verification trial lists."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from anonkit.corpus.kaldi import read_rows
from anonkit.errors import AnonkitError

_LABELS = {"target": True, "nontarget": False}


@dataclass(frozen=True, order=True)
class Trial:
    """The question whether an enrolled speaker spoke an utterance."""

    speaker: str
    utterance: str
    is_target: bool

    def __str__(self) -> str:
        return f"{self.speaker} {self.utterance} {'target' if self.is_target else 'nontarget'}"


def read_trials(
    path: Path, enrolled: Collection[str], speakers: Mapping[str, str | None]
) -> set[Trial]:
    """Read a list, given the enrolled speakers and who speaks in each utterance that has audio."""
    trials = set()
    for place, *parts in read_rows(path):
        fields = re.findall(r"[^\s,;]+", " ".join(parts))
        if not fields:
            continue
        if len(fields) != 3 or fields[2].lower() not in _LABELS:
            raise AnonkitError(
                f"{place}: expected a speaker, an utterance, and target or nontarget"
            )
        trial = Trial(fields[0], fields[1], _LABELS[fields[2].lower()])
        if trial.utterance not in speakers:
            raise AnonkitError(f"{place}: there is no audio for the utterance '{trial.utterance}'")
        if trial.speaker not in enrolled:
            raise AnonkitError(f"{place}: the speaker '{trial.speaker}' has no enrolment speech")
        if trial.is_target != (speakers[trial.utterance] == trial.speaker):
            raise AnonkitError(
                f"{place}: marked {fields[2]}, but utt2spk gives '{trial.utterance}' to "
                f"'{speakers[trial.utterance]}'"
            )
        trials.add(trial)
    if not trials:
        raise AnonkitError(f"{path}: lists no trials")
    return trials
