"""Kaldi data directories, as VoicePrivacy uses them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from anonkit.corpus.model import Corpus, Segment, Utterance
from anonkit.errors import AnonkitError
from anonkit.utils.files import atomic_path, read_text

RATE = 16000

_PROTOCOL_TABLES = ("enrolls", "spk2fold", "trials")
TABLES = (*_PROTOCOL_TABLES, "utt2spk", "spk2utt", "spk2gender", "text", "utt2emo", "wav.scp")
"""The tables that anonkit writes, in order. wav.scp comes last, as it marks a whole directory."""
_SECONDS = r"(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:[eE][-+]?0?\d)?"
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


def read_kaldi(folder: Path, segments: bool = False) -> Corpus:
    """Read wav.scp and, where they exist, utt2spk, spk2gender, text and utt2emo.

    A `segments` table is refused unless the caller says that it heeds `Utterance.segment`.
    """
    recordings = _table(folder / "wav.scp", r".+", "an utterance id and a path")
    if not recordings:
        raise AnonkitError(f"{folder / 'wav.scp'}: lists no recordings")
    entries: dict[str, Segment | None] = dict.fromkeys(recordings)
    if (table := folder / "segments").exists():
        if not segments:
            raise AnonkitError(
                f"{table}: only `anonkit run` reads segments; give each utterance its own file, "
                "as Kaldi's utils/data/extract_wav_segments_data_dir.sh does"
            )
        entries = dict(_read_segments(table, recordings))
    for name in entries:
        if re.search(r"[/\\]", name):
            listing = table if table.exists() else folder / "wav.scp"
            raise AnonkitError(
                f"{listing}, '{name}': an utterance id is a file name and may not hold a slash"
            )
    paths = {name: _audio_path(folder, name, entry) for name, entry in recordings.items()}
    speakers = _table(folder / "utt2spk", r"\S+", "an utterance id and a speaker id", entries)
    sexes = _table(folder / "spk2gender", r"[fmFM]", "a speaker id and f or m")
    texts = _table(folder / "text", r".*", "an utterance id and its words")
    emotions = _table(folder / "utt2emo", r"\S+", "an utterance id and one label")
    return Corpus(
        tuple(
            Utterance(
                id=name,
                path=paths[segment.recording if segment else name],
                speaker=speakers.get(name),
                sex=sexes.get(speakers.get(name, ""), "").lower() or None,
                text=" ".join(texts[name].split()) if name in texts else None,
                emotion=emotions.get(name),
                segment=segment,
            )
            for name, segment in sorted(entries.items())
        )
    )


def _read_segments(path: Path, recordings: Collection[str]) -> Iterator[tuple[str, Segment]]:
    pattern = rf"\S+\s+{_SECONDS}\s+(?:{_SECONDS}|-1(?:\.0*)?)"
    rows = _table(path, pattern, "an utterance id, a recording id, a start and an end in seconds")
    if not rows:
        raise AnonkitError(f"{path}: lists no segments")
    for name, row in rows.items():
        recording, start, end = row.split()
        if recording not in recordings:
            raise AnonkitError(f"{path}, '{name}': wav.scp has no recording '{recording}'")
        if 0 <= float(end) <= float(start):
            raise AnonkitError(f"{path}, '{name}': the end, {end}, is not after the start, {start}")
        yield name, Segment(recording, float(start), float(end) if float(end) > 0 else None)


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
    if entry.endswith("|"):
        if not (command := _PLAIN_DECODE.fullmatch(entry)):
            raise AnonkitError(f"{place}: commands are never run; give the audio file's path")
        entry = "".join(command.groups(""))
    places = [folder / entry, Path(entry)]
    if Path(entry).parts[:1] == ((parent := folder.absolute().parent).name,):
        places.insert(1, parent.parent / entry)  # VoicePrivacy writes data/SET/wav/ID.wav.
    return next(filter(Path.exists, places), places[0])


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
    for name, text in format_tables(utterances, protocol).items():
        with atomic_path(folder / name) as partial:
            partial.write_bytes(text.encode())


def format_tables(
    utterances: Iterable[Utterance], protocol: dict[str, list[str]]
) -> dict[str, str]:
    """Return each table that is not empty, for utterances whose audio lies at `audio_name`."""
    ordered = sorted(utterances, key=lambda utterance: utterance.id)
    by_speaker = defaultdict(list)
    for utterance in ordered:
        if utterance.speaker:
            by_speaker[utterance.speaker].append(utterance.id)
    tables = {name: protocol.get(name, []) for name in _PROTOCOL_TABLES} | {
        "utt2spk": [f"{u.id} {u.speaker}" for u in ordered if u.speaker],
        "spk2utt": [" ".join([speaker, *by_speaker[speaker]]) for speaker in sorted(by_speaker)],
        "spk2gender": sorted({f"{u.speaker} {u.sex}" for u in ordered if u.speaker and u.sex}),
        "text": [f"{u.id} {u.text}" for u in ordered if u.text is not None],
        "utt2emo": [f"{u.id} {u.emotion}" for u in ordered if u.emotion],
        "wav.scp": [f"{u.id} {audio_name(u.id)}" for u in ordered],
    }
    return {name: "\n".join(tables[name]) + "\n" for name in TABLES if tables[name]}
