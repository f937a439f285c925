"""Kaldi data directories, as VoicePrivacy uses them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from anonkit.corpus.model import Corpus, Utterance
from anonkit.errors import AnonkitError
from anonkit.utils.files import atomic_path, read_text

RATE = 16000

_PROTOCOL_TABLES = ("enrolls", "spk2fold", "trials")
_PLAIN_DECODE = re.compile(
    r"""(?:cat|flac(?:\s+(?:-[cds]+|--decode|--stdout|--silent))+)
    \s+(?:"([^"$`]+)"|'([^']+)'|([^\s|;&<>$`"']+))\s*\|""",
    re.VERBOSE,
)


def is_kaldi(folder: Path) -> bool:
    return (folder / "wav.scp").exists()


def audio_name(utterance_id: str) -> str:
    """Return where a written directory keeps an utterance."""
    return f"wav/{utterance_id}.wav"


def read_rows(path: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each row's place for messages, its first field and the rest."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if fields := line.strip().split(maxsplit=1):
            yield f"{path}, line {number}", fields[0], "".join(fields[1:])


def read_kaldi(folder: Path) -> Corpus:
    """Read wav.scp and, where they exist, utt2spk, spk2gender, text and utt2emo."""
    if (folder / "segments").exists():
        raise AnonkitError(
            f"{folder / 'segments'}: segments are not supported; give each utterance its own file"
        )
    entries = _table(folder / "wav.scp", r".+", "an utterance id and a path")
    if not entries:
        raise AnonkitError(f"{folder / 'wav.scp'}: lists no recordings")
    speakers = _table(folder / "utt2spk", r"\S+", "an utterance id and a speaker id", entries)
    sexes = _table(folder / "spk2gender", r"[fmFM]", "a speaker id and f or m")
    texts = _table(folder / "text", r".*", "an utterance id and its words")
    emotions = _table(folder / "utt2emo", r"\S+", "an utterance id and one label")
    return Corpus(
        tuple(
            Utterance(
                id=name,
                path=_audio_path(folder, name, entries[name]),
                speaker=speakers.get(name),
                sex=sexes.get(speakers.get(name, ""), "").lower() or None,
                text=" ".join(texts[name].split()) if name in texts else None,
                emotion=emotions.get(name),
            )
            for name in sorted(entries)
        )
    )


def _table(path: Path, pattern: str, expected: str, needed: Collection[str] = ()) -> dict[str, str]:
    table: dict[str, str] = {}
    if not path.exists():
        return table
    for place, key, value in read_rows(path):
        if not re.fullmatch(pattern, value) or not key.isprintable():
            raise AnonkitError(f"{place}: expected {expected}, separated by a space")
        if table.setdefault(key, value) != value:
            raise AnonkitError(f"{place}: '{key}' is listed twice")
    for key in needed:
        if key not in table:
            raise AnonkitError(f"{path}: has no line for '{key}'")
    return table


def _audio_path(folder: Path, name: str, entry: str) -> Path:
    place = f"{folder / 'wav.scp'}, '{name}'"
    if re.search(r"[/\\]", name):
        raise AnonkitError(f"{place}: an utterance id is a file name and may not hold a slash")
    if entry.endswith("|"):
        if not (command := _PLAIN_DECODE.fullmatch(entry)):
            raise AnonkitError(f"{place}: commands are never run; give the audio file's path")
        entry = "".join(command.groups(""))
    inside, here = folder / entry, Path(entry)
    return here if not inside.exists() and here.exists() else inside


def read_protocol(folder: Path) -> dict[str, list[str]]:
    """Return the lines of the tables that define an evaluation and say nothing of a voice."""
    return {
        name: [" ".join([key, *rest.split()]) for _, key, rest in read_rows(folder / name)]
        for name in _PROTOCOL_TABLES
        if (folder / name).is_file()
    }


def write_kaldi(
    folder: Path, utterances: Iterable[Utterance], protocol: dict[str, list[str]]
) -> None:
    """Write the tables for utterances whose audio lies at `audio_name`, wav.scp last."""
    ordered = sorted(utterances, key=lambda utterance: utterance.id)
    spoken = defaultdict(list)
    for utterance in ordered:
        if utterance.speaker:
            spoken[utterance.speaker].append(utterance.id)
    tables = {name: protocol.get(name, []) for name in _PROTOCOL_TABLES} | {
        "utt2spk": [f"{u.id} {u.speaker}" for u in ordered if u.speaker],
        "spk2utt": [" ".join([speaker, *spoken[speaker]]) for speaker in sorted(spoken)],
        "spk2gender": sorted({f"{u.speaker} {u.sex}" for u in ordered if u.speaker and u.sex}),
        "text": [f"{u.id} {u.text}" for u in ordered if u.text is not None],
        "utt2emo": [f"{u.id} {u.emotion}" for u in ordered if u.emotion],
        "wav.scp": [f"{u.id} {audio_name(u.id)}" for u in ordered],
    }
    for name, lines in tables.items():
        if lines:
            with atomic_path(folder / name) as partial:
                partial.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
