"""A plain folder of recordings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from anonkit.corpus.model import Corpus, Utterance
from anonkit.errors import AnonkitError

AUDIO_SUFFIXES = frozenset(
    """.3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .bwf .caf .dss .flac .flv .m4a .m4b .m4v
    .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .oga .ogg .ogv .opus .sph .spx .w64 .wav .wave
    .webm .wma .wmv .wv""".split()  # noqa: SIM905
)


def read_folder(folder: Path) -> Corpus:
    """Find recordings at any depth, by suffix. An id is a relative path without the suffix."""
    try:
        names = [path.relative_to(folder) for path in _walk(folder, frozenset())]
    except OSError as error:
        raise AnonkitError(f"{error.filename}: {error.strerror}") from None
    if not names:
        raise AnonkitError(f"{folder}: holds no audio files")
    return Corpus(
        tuple(
            Utterance(stem, folder / name, name.parts[0] if len(name.parts) > 1 else None)
            for name, stem in zip(names, distinct_stems(names), strict=True)
        )
    )


def distinct_stems(names: Sequence[Path]) -> list[str]:
    """Drop each suffix, except where it is all that tells two names apart."""
    stems = [name.with_suffix("").as_posix() for name in names]
    uses = Counter(stem.casefold() for stem in stems)
    return [
        stem if uses[stem.casefold()] == 1 else name.as_posix()
        for name, stem in zip(names, stems, strict=True)
    ]


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Follow links, but not in circles. Hidden files, such as macOS's `._a.wav`, are left out."""
    if (real := folder.resolve()) in above:
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _walk(path, above | {real})
        elif path.suffix.lower() in AUDIO_SUFFIXES:
            yield path
