"""What a reader needs to repeat a run. It names no folder, user or key."""

import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from anonkit.bench.protocol import Protocol
from anonkit.bench.results import EvaluatorInfo, Provenance
from anonkit.evaluation import Evaluator


def describe_run(
    protocol: Protocol,
    evaluators: Sequence[Evaluator[Any]],
    seconds: float,
    workers: int,
    device: str,
) -> Provenance:
    return Provenance(
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 1),
        hardware=f"{_processor()}, {platform.system()}, workers: {workers}, judges on: {device}",
        packages={"python": platform.python_version(), **_packages()},
        protocol=protocol.model_dump(mode="json"),
        evaluators=tuple(
            EvaluatorInfo(
                name=evaluator.name,
                version=evaluator.version,
                options=evaluator.options.model_dump(mode="json"),
                judges=tuple(evaluator.judges),
            )
            for evaluator in evaluators
        ),
    )


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.+)", listing.read_text())
    return named[1] if named else platform.processor() or platform.machine()


def _packages() -> dict[str, str]:
    """The installed version of anonkit and of everything that it asks for."""
    versions = {}
    for requirement in ["anonkit", *(metadata.requires("anonkit") or [])]:
        name = re.split(r"[^\w.-]", requirement)[0]
        if not re.search(r"extra == .dev", requirement):
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
    return versions
