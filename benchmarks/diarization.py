"""Measure the error rate of `anonkit diarize`, and print a Markdown table.

    python benchmarks/diarization.py MEETINGS campplus builtin
    python benchmarks/diarization.py CORPUS campplus --assemble 12

MEETINGS holds recordings, each beside an RTTM file of its name. With --assemble, conversations
of one to four people are put together from a corpus with known speakers instead.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from anonkit import Turn, load_model, read_audio, read_corpus, read_turns
from anonkit.audio import Recording
from anonkit.check.streams import normalized_blocks
from anonkit_models.embedders.builtin.augment import add_reverb_and_noise

RATE = 16000
Meeting = tuple[str, Recording, list[Turn]]


def labelled(folder: Path) -> Iterator[Meeting]:
    for utterance in read_corpus(folder).utterances:
        if (labels := utterance.path.with_suffix(".rttm")).exists():
            yield utterance.id, Recording.from_file(utterance.path), read_turns(labels)


def assembled(corpus: Path, count: int, seconds: float = 40) -> Iterator[Meeting]:
    """Everyone in a conversation shares one simulated room, and some turns overlap."""
    rng = np.random.default_rng(0)
    files = defaultdict(list)
    for utterance in read_corpus(corpus).utterances:
        files[utterance.speaker].append(utterance.path)
    talkative = [speaker for speaker, paths in files.items() if len(paths) >= 10]
    for number in range(count):
        people = rng.choice(talkative, number % 4 + 1, replace=False)
        mix, turns, at, who = np.zeros(round((seconds + 10) * RATE), np.float32), [], 0.5, 0
        while at < seconds:
            speech = read_audio(rng.choice(files[people[who]]), RATE)
            levels = speech[: len(speech) // 800 * 800].reshape(-1, 800).std(axis=1)
            first, last = 800 * np.flatnonzero(levels > levels.max() / 8)[[0, -1]]
            speech = speech[first : last + 800][: round(np.exp(rng.uniform(0, 2.2)) * RATE)]
            mix[round(at * RATE) :][: len(speech)] += 0.04 * speech / speech.std()
            turns.append(Turn(at, at + len(speech) / RATE, str(people[who])))
            at = max(at, turns[-1].end + rng.uniform(-0.2, 0.8))
            who = (who + rng.integers(1, max(2, len(people)))) % len(people)
        mix = add_reverb_and_noise(mix[: round((turns[-1].end + 0.5) * RATE)], rng)
        yield f"conversation{number}", Recording.from_array(mix, RATE), turns


def errors(truth: list[Turn], found: list[Turn]) -> np.ndarray:
    """Return missed speech, false alarms, confusion and all speech, in 10 ms frames."""
    frames = round(100 * max(turn.end for turn in truth + found))

    def table(turns: list[Turn]) -> np.ndarray:
        rows = defaultdict(lambda: np.zeros(frames, int))
        for turn in turns:
            rows[turn.speaker][round(100 * turn.start) : round(100 * turn.end)] = 1
        return np.array(list(rows.values()), int).reshape(-1, frames)

    real, guessed = table(truth), table(found)
    shared = real @ guessed.T
    right = shared[linear_sum_assignment(-shared)].sum()
    surplus = guessed.sum(0) - real.sum(0)
    paired = np.minimum(real.sum(0), guessed.sum(0)).sum()
    return np.array([(-surplus).clip(0).sum(), surplus.clip(0).sum(), paired - right, real.sum()])


def people(turns: list[Turn]) -> int:
    return len({turn.speaker for turn in turns})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--assemble", type=int, metavar="COUNT")
    settings = parser.parse_args()
    count = settings.assemble
    meetings = list(assembled(settings.data, count) if count else labelled(settings.data))
    truths = [truth for _, _, truth in meetings]
    print(f"True numbers of speakers: {', '.join(str(people(truth)) for truth in truths)}")
    alone = [[Turn(turn.start, turn.end, "anyone") for turn in truth] for truth in truths]
    overlap, *_, total = sum(map(errors, truths, alone))
    print(
        f"Missed by any diarizer that names one speaker at a time: {100 * overlap / total:.1f}%\n"
    )
    print("| Model | `--speakers` | Error % | Missed | False alarm | Confusion | Speakers found |")
    print("|---|---|---:|---:|---:|---:|---|")
    for model in settings.models:
        diarizer = load_model("diarizer", speaker_model=model)
        for counted in (False, True):
            found = [
                diarizer.diarize(normalized_blocks(recording), people(truth) if counted else None)
                for _, recording, truth in meetings
            ]
            *parts, total = sum(map(errors, truths, found))
            shares = " | ".join(f"{100 * part / total:.1f}" for part in (sum(parts), *parts))
            counts = ", ".join(str(people(turns)) for turns in found)
            name = Path(model).stem
            print(f"| {name} | {'given' if counted else 'no'} | {shares} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
