"""The findings as one HTML page, for readers who do not know the field."""

import base64
import io
import wave
from collections.abc import Sequence
from datetime import date
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import jinja2
import numpy as np

from anonkit.audio import Recording
from anonkit.check import similarity
from anonkit.check.findings import LEAKS, CheckReport, Passage, format_time
from anonkit.check.pairs import Pair
from anonkit.check.streams import StreamReader, mute_like, normalized_blocks
from anonkit.evaluation import RATE
from anonkit.interfaces import Samples

_MAX_PLAYERS, _LONGEST_EXCERPT = 20, 12

Excerpts = dict[tuple[str, Passage], list[str]]
"""For passages of named outputs, the original and the output as WAV files in base 64."""


def render_page(
    report: CheckReport, transcript: bool = False, excerpts: Excerpts | None = None
) -> str:
    """The page holds words of the original only with `transcript`, and audio only in `excerpts`."""
    template = Path(__file__).with_name("page.html.jinja").read_text(encoding="utf-8")
    page: jinja2.Template = jinja2.Template(
        template, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return page.render(
        report=report,
        transcript=transcript,
        excerpts=excerpts or {},
        format_time=format_time,
        leaks=LEAKS,
        similarity=similarity,
        generator=f"anonkit {version('anonkit')} on {date.today()}",
    )


def is_check_page(path: Path) -> bool:
    """Tell whether a file is a page that `check` wrote."""
    with path.open("rb") as file:
        return b"<title>Voice anonymization check</title>" in file.read(1000)


def cut_excerpts(report: CheckReport, pairs: Sequence[Pair]) -> Excerpts:
    """Return the most urgent passages. What was muted stays muted, in the original too."""
    wanted = [
        (number, passage)
        for number, finding in enumerate(report.findings)
        for passage in finding.passages
        if passage.kind not in ("silenced", "unmuted")
    ]
    wanted = sorted(wanted, key=lambda item: item[1].urgency)[:_MAX_PLAYERS]
    wanted.sort(key=lambda item: (item[0], item[1].start))
    excerpts: Excerpts = {}
    for number, items in groupby(wanted, lambda item: item[0]):
        pair = pairs[number]
        assert pair.original and pair.output
        original = Recording.from_file(pair.original, pair.track, pair.channel)
        recordings = original, Recording.from_file(pair.output)
        readers = [StreamReader(normalized_blocks(each)) for each in recordings]
        for _, passage in items:
            length = round(min(passage.end - passage.start, _LONGEST_EXCERPT) * RATE)
            before, after = (each.read(round(passage.start * RATE), length) for each in readers)
            name = report.findings[number].name
            excerpts[name, passage] = [_wav(mute_like(before, after)), _wav(after)]
    return excerpts


def _wav(samples: Samples) -> str:
    """In memory, so that no copy of an original touches the disk."""
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return base64.b64encode(buffer.getvalue()).decode()
