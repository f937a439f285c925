"""What a reader needs to repeat a run. It names no folder, user or secret."""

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
from anonkit.bench.sanitize import public_options, public_value
from anonkit.evaluation import Evaluator
from anonkit.registry import plugins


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
        protocol=_public_protocol(protocol),
        evaluators=tuple(
            EvaluatorInfo(
                name=evaluator.name,
                version=evaluator.version,
                options=public_options(evaluator.options_class, evaluator.options.model_dump()),
                judges=tuple(evaluator.judges),
            )
            for evaluator in evaluators
        ),
    )


def _public_protocol(protocol: Protocol) -> dict[str, Any]:
    public: dict[str, Any] = public_value(protocol.model_dump())
    for spec, system in zip(protocol.systems, public["systems"], strict=True):
        if spec.method:
            options_class = plugins().find("method", spec.method).options_class
            system["options"] = public_options(options_class, spec.options)
            system["sweep"] = {
                name: [public_options(options_class, {name: value})[name] for value in values]
                for name, values in spec.sweep.items()
            }
    for name, options in protocol.evaluators.items():
        options_class = plugins().find("evaluator", name).options_class
        public["evaluators"][name] = public_options(options_class, options)
    return public


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    match = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return match[1] if match else platform.processor() or platform.machine()


def _packages() -> dict[str, str]:
    """The installed version of anonkit and of its dependencies."""
    versions = {}
    for requirement in ["anonkit", *(metadata.requires("anonkit") or [])]:
        name = re.split(r"[^\w.-]", requirement)[0]
        if not re.search(r"extra == .dev", requirement):
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
    return versions
