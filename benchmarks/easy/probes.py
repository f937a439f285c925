"""Ask what EASY's speaker vector, its layer 1 and its layers 2 to 8 each tell, and print a table.

    python benchmarks/easy/probes.py DATA

Each probe is a logistic regression on the vector, or on how often a clip uses each code. The
speaker probe learns from enrolment and names the speaker of each trial. The others name the
sentence and the emotion of acted clips, learning from the actors of the other folds.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from study import load_speech, make_parser, name_of

from anonkit.bench.statistics import interval, speaker_counts
from anonkit.evaluation import RATE, Array, Clip
from anonkit_easy import Easy, EasyOptions
from anonkit_easy.recipe import EasyRecipe
from anonkit_neural.weights import read_weights

GROUPS = ("Speaker vector", "Layer 1", "Layers 2 to 8")


def describe(method: Easy, sizes: Sequence[int], clip: Clip) -> tuple[Array, ...]:
    codes = method.encode(clip.read()[: 30 * RATE])
    first, *rest = (
        np.sqrt(np.bincount(own, minlength=size) / len(own))
        for own, size in zip(codes.layers, sizes, strict=True)
    )
    return codes.speaker / np.linalg.norm(codes.speaker), first, np.concatenate(rest)


def accuracy(clips: Sequence[Clip], rows: Array, label: str, tests: Sequence[Array]) -> str:
    """Test on each of the masks in `tests`, learning from the other clips."""
    labels = np.array([getattr(clip, label) for clip in clips])
    right = np.zeros(len(clips))
    for test in tests:
        probe = LogisticRegression(C=30, class_weight="balanced", max_iter=500)
        right[test] = probe.fit(rows[~test], labels[~test]).predict(rows[test]) == labels[test]
    counts = speaker_counts(clips, 1000, 0)
    weights = np.stack([counts[clip.speaker] for clip in clips], 1) * np.any(tests, 0)
    draws = 100 * weights @ right / weights.sum(1)
    low, high = interval(draws)
    return f"{draws[0]:.1f} [{low:.1f}, {high:.1f}]"


def code_use(rows: Mapping[int, Array], sizes: Sequence[int]) -> str:
    shares = np.split(np.hstack([rows[1], rows[2]]) ** 2, np.cumsum(sizes)[:-1], axis=1)
    usage = [share.mean(0)[share.any(0)] for share in shares]
    return "; ".join(
        f"{len(used)} of {size} ({np.exp(-used @ np.log(used)):.0f})"
        for used, size in zip(usage, sizes, strict=True)
    )


def main() -> None:
    settings = make_parser(__doc__).parse_args()
    _, context, data = load_speech(settings)
    read, acted = [*data.enrolment, *data.tests], data.emotional
    trials = [np.arange(len(read)) >= len(data.enrolment)]
    folds = np.array([data.folds[clip.speaker] for clip in acted])
    by_fold = [folds == fold for fold in np.unique(folds)]
    print("| Weights | Probed | Speaker % | Sentence % | Emotion % |\n|---|---|---|---|---|")
    uses = []
    for weights in settings.weights:
        method = Easy(EasyOptions(checkpoint=weights))
        codebooks = read_weights(weights, "easy").parse_recipe(EasyRecipe).quantizer
        sizes = [codebook.size for codebook in codebooks]
        found = context.map("Encoding", lambda c: describe(method, sizes, c), [*read, *acted])  # noqa: B023
        rows = dict(enumerate(map(np.stack, zip(*found, strict=True))))
        for group, title in enumerate(GROUPS):
            figures = [accuracy(read, rows[group][: len(read)], "speaker", trials)]
            for label in ("text", "emotion"):
                figures.append(accuracy(acted, rows[group][len(read) :], label, by_fold))
            print("|", " | ".join([name_of(weights), title, *figures]), "|", flush=True)
        uses.append(f"- {name_of(weights)}: {code_use(rows, sizes)}")
    print("\nEntries in use in each layer, with the perplexity:\n", *uses, sep="\n")


if __name__ == "__main__":
    main()
