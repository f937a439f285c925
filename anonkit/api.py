"""One call for an array and one for paths. To load a model once for many calls, use `Pipeline`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from numpy.typing import ArrayLike

from anonkit import defaults
from anonkit.annotations.matching import Mute, Turns
from anonkit.annotations.model import Channels
from anonkit.batch.plan import make_plan
from anonkit.batch.result import Result
from anonkit.batch.runner import run_batch
from anonkit.errors import AnonkitError
from anonkit.interfaces import Samples
from anonkit.pipeline.pipeline import Pipeline, PipelineConfig
from anonkit.pipeline.voices import Voices

if TYPE_CHECKING:
    from torch import Tensor


@overload
def anonymize(samples: "Tensor", rate: int, method: str = ..., **settings: Any) -> "Tensor": ...


@overload
def anonymize(samples: ArrayLike, rate: int, method: str = ..., **settings: Any) -> Samples: ...


def anonymize(
    samples: "ArrayLike | Tensor",
    rate: int,
    method: str = defaults.METHOD,
    *,
    turns: Turns | None = None,
    mute: Mute = (),
    channels: Channels = "mix",
    **settings: Any,
) -> "Samples | Tensor":
    """Return samples of the same length and rate in pseudo-voices, mono unless split.

    An array is shaped (time,) or (time, channel), and gives a float32 array. A torch tensor is
    shaped (time,) or (channels, time), and gives a tensor of its float type and device.
    `settings` are `voices`, `key`, `workers` and the method's own options.
    """
    with Pipeline(method, **settings) as pipeline:
        return pipeline.anonymize(samples, rate, turns=turns, mute=mute, channels=channels)


def run(
    inputs: str | Path | Iterable[str | Path],
    output: str | Path | None = None,
    method: str | Pipeline = defaults.METHOD,
    *,
    format: str | None = None,
    turns: Turns | None = None,
    mute: Mute = (),
    channels: Channels = "mix",
    track: int | None = None,
    channel: int | None = None,
    force: bool = False,
    ray: str | None = None,
    **settings: Any,
) -> Result:
    """Anonymize files, folders or Kaldi directories, as `anonkit run` does.

    `settings` are as for `anonymize`. Raises if no file could be done; when only some fail, they
    are in the result's `failures`.
    """
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | Path) else inputs)]
    plan = make_plan(paths, None if output is None else Path(output), format)
    plan.annotate(turns, mute, channels, track, channel)
    pipeline: Pipeline | PipelineConfig
    if isinstance(method, str):
        voices = Voices(settings.pop("voices", "auto"), settings.pop("key", None))
        workers = settings.pop("workers", None)
        pipeline = PipelineConfig.of(method, settings, voices, workers)
    elif settings or ray:
        raise AnonkitError("settings go with a method's name, not with a pipeline")
    else:
        pipeline = method
    result = run_batch(plan, pipeline, force=force, ray=ray)
    if not result.written:
        raise AnonkitError(next(iter(result.failures.values())))
    return result
