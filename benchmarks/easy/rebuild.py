"""Rebuild speech from parts of EASY's code, and score it with the benchmark's judges.

    python benchmarks/easy/rebuild.py DATA OUTPUT --parts speaker first rest 1 4 8

A number is the method at that `--layers`. The other parts have no guidance or emphasis:
`first` is layer 1, `rest` layers 2 to 8 and `swap` all eight, in a pseudo-voice; `speaker` is the
source's vector with no layer, and `own` is it with all eight.
Enrolment and trials share a pseudo-voice, so the lazy-informed EER is the one-voice attack's.
"""

import functools
import secrets
import tempfile
from pathlib import Path

import numpy as np
from study import load_speech, make_parser, name_of

from anonkit import Pipeline, Samples
from anonkit.audio.encode import write_audio
from anonkit.bench.context import BenchContext
from anonkit.bench.protocol import SystemSpec
from anonkit.bench.reports.folder import write_reports
from anonkit.bench.runner import BenchmarkRunner
from anonkit.evaluation import RATE, Clip, Dataset
from anonkit_easy import Easy, EasyOptions

GROUPS = {"speaker": [], "first": [1], "rest": range(2, 9), "swap": range(1, 9), "own": range(1, 9)}


class Group(Easy):
    def __init__(self, weights: Path, group: str) -> None:
        super().__init__(EasyOptions(checkpoint=weights, w_src=0, emphasis=1))
        self.group = group

    def anonymize(self, samples: Samples, rng: np.random.Generator) -> Samples:
        codes = self.encode(samples)
        own = codes.speaker if self.group in ("speaker", "own") else None
        return self.decode(codes, rng, own, GROUPS[self.group])


def rebuild(method: Easy, data: Dataset, folder: Path, context: BenchContext, key: str) -> None:
    def write(pipeline: Pipeline, clip: Clip) -> None:
        write_audio(folder / f"{clip.id}.wav", [pipeline.anonymize(clip.read(), RATE)], RATE)

    for voices, clips in ("one", [*data.enrolment, *data.tests]), ("utterance", data.emotional):
        pipeline = Pipeline(method, voices=voices, key=key, workers=context.workers)
        context.map("Rebuilding", functools.partial(write, pipeline), clips)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("output", type=Path, help="a folder for the reports")
    parser.add_argument("--parts", nargs="+", choices=[*GROUPS, *"12345678"], required=True)
    settings = parser.parse_args()
    protocol, context, data = load_speech(settings)
    key = secrets.token_hex(16)
    settings.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        systems = []
        for weights in settings.weights:
            for part in settings.parts:
                if part in GROUPS:
                    name, method = part, Group(weights, part)
                else:
                    name, method = (
                        f"layers={part}",
                        Easy(EasyOptions(checkpoint=weights, layers=part)),
                    )
                name, folder = f"{name_of(weights)} {name}", Path(scratch, str(len(systems)))
                rebuild(method, data, folder, context, key)
                systems.append(SystemSpec(name=name, folder=folder))
        protocol = protocol.model_copy(update={"systems": tuple(systems)})
        write_reports(BenchmarkRunner(protocol, context).run(), settings.output, ())


if __name__ == "__main__":
    main()
