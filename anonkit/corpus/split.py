"""Utterances with their roles in a benchmark."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from anonkit.corpus.model import Utterance
from anonkit.corpus.trials import Trial


@dataclass(frozen=True)
class Split:
    """What one table is measured on, as far as the files say. The benchmark fills in the rest."""

    name: str
    pool: Sequence[Utterance] = ()
    """Utterances that have no role yet."""
    enrolment: Sequence[Utterance] = ()
    tests: Sequence[Utterance] = ()
    trials: Sequence[Trial] = ()
    training: Sequence[Utterance] = ()
    emotional: Sequence[Utterance] = ()
    folds: Mapping[str, str] = field(default_factory=dict)
    kaldi_folders: Sequence[Path] = ()
    """The VoicePrivacy sets that it was read from, which an export mirrors."""

    @classmethod
    def unassigned(
        cls, name: str, utterances: Sequence[Utterance], folds: Mapping[str, str] | None = None
    ) -> "Split":
        labelled = [utterance for utterance in utterances if utterance.emotion]
        return cls(name, pool=utterances, emotional=labelled, folds=folds or {})

    def everything(self) -> list[Utterance]:
        parts = self.pool, self.enrolment, self.tests, self.training, self.emotional
        return list(dict.fromkeys(utterance for part in parts for utterance in part))


def safe_id(name: str) -> str:
    """Make a name fit to be a field of a Kaldi table and a file name."""
    return re.sub(r"[\s/\\]+", "_", name)
