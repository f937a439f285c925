"""LibriSpeech as it unpacks: SUBSET/SPEAKER/CHAPTER/, with SPEAKERS.TXT above."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from anonkit.corpus.kaldi import read_rows
from anonkit.corpus.model import Utterance
from anonkit.corpus.split import Split
from anonkit.errors import AnonkitError
from anonkit.utils.files import read_text


def read_librispeech(folder: Path, files: Sequence[Path]) -> list[Split]:
    """One split for each subset, with the train-* subsets as their training speech."""
    audio = {f.stem: f for f in files if re.fullmatch(r"\d+-\d+-\d+", f.stem)}
    chapters = {f.with_name(f"{name.rpartition('-')[0]}.trans.txt") for name, f in audio.items()}
    if not any(chapter.exists() for chapter in chapters):
        return []
    subsets = defaultdict(list)
    sexes = _sexes(folder)
    for chapter in sorted(chapters):
        subset = chapter.absolute().parent.parent.parent.name
        for place, name, text in read_rows(chapter):
            if name not in audio:
                raise AnonkitError(f"{place}: there is no audio for the utterance '{name}'")
            speaker = name.partition("-")[0]
            subsets[subset].append(Utterance(name, audio[name], speaker, sexes.get(speaker), text))
    measured = [name for name in subsets if not name.startswith("train")]
    training = [u for name in subsets if name not in measured for u in subsets[name]]
    if not measured:
        return [Split("+".join(subsets), pool=training)]
    return [Split(name, pool=subsets[name], training=training) for name in measured]


def _sexes(folder: Path) -> dict[str, str]:
    for place in (folder, folder / "LibriSpeech", folder.resolve().parent):
        if (table := place / "SPEAKERS.TXT").exists():
            rows = re.findall(r"^(\d+)\s*\|\s*([FM])\s*\|", read_text(table), re.MULTILINE)
            return {speaker: sex.lower() for speaker, sex in rows}
    return {}
