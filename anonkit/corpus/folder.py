"""A plain folder of recordings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from anonkit.audio.container import has_audio
from anonkit.corpus.model import Corpus, Utterance
from anonkit.errors import AnonkitError

AUDIO_SUFFIXES = frozenset(
    """.3gp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .bwf .caf .dss .flac .flv .gsm .m2ts .m4a
    .m4b .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .qta .sph .spx
    .w64 .wav .wave .webm .wma .wmv .wv""".split()  # noqa: SIM905
)


def scan_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the audio files at any depth, and the other files, which are skipped.

    A file with a usual suffix counts as audio unopened, so that a broken one fails by name later.
    """
    audio: list[Path] = []
    skipped: list[Path] = []
    for path in list_files(folder):
        usual = path.suffix.lower() in AUDIO_SUFFIXES
        if not path.name.startswith("."):
            (audio if usual or has_audio(path) else skipped).append(path)
        elif usual and not path.name.startswith("._"):  # macOS keeps attributes in `._a.wav`.
            skipped.append(path)
    return audio, skipped


def list_files(folder: Path) -> list[Path]:
    """Return the files at any depth, outside hidden folders. Links are followed, but not loops."""
    try:
        return list(_walk(folder, frozenset()))
    except OSError as error:
        raise AnonkitError(f"{error.filename}: {error.strerror}") from None


def read_folder(folder: Path) -> Corpus:
    return corpus_from_files(folder, scan_folder(folder)[0])


def corpus_from_files(folder: Path, files: Sequence[Path]) -> Corpus:
    """An id is the path below `folder` without its suffix, and a speaker is a first subfolder."""
    if not (names := [path.relative_to(folder) for path in files]):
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
    if (real := folder.resolve()) in above:
        return
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif not path.name.startswith("."):
            yield from _walk(path, above | {real})
