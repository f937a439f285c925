"""One call for an array and one for paths. To load a model once for many calls, use `Pipeline`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from anonkit import defaults
from anonkit.errors import AnonkitError
from anonkit.interfaces import Samples
from anonkit.pipeline import Pipeline
from anonkit.plan import Result, make_plan


def anonymize(
    samples: ArrayLike, rate: int, method: str = defaults.METHOD, **settings: Any
) -> Samples:
    """Return mono samples of the same length and rate, in a pseudo-voice.

    `settings` are `voices`, `key`, `workers` and the method's own options.
    """
    return Pipeline(method, **settings).anonymize(samples, rate)


def run(
    inputs: str | Path | Iterable[str | Path],
    output: str | Path | None = None,
    method: str | Pipeline = defaults.METHOD,
    **settings: Any,
) -> Result:
    """Anonymize files, folders or Kaldi directories, as `anonkit run` does.

    `settings` are as for `anonymize`. Raises if no file could be done; when only some fail, they
    are in the result's `failures`.
    """
    paths = [inputs] if isinstance(inputs, str | Path) else inputs
    plan = make_plan([Path(path) for path in paths], None if output is None else Path(output))
    if isinstance(method, Pipeline) and settings:
        raise AnonkitError("settings go with a method's name, not with a pipeline")
    result = plan.carry_out(Pipeline(method, **settings) if isinstance(method, str) else method)
    if not result.written:
        raise AnonkitError(next(iter(result.failures.values())))
    return result
