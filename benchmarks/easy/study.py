"""What the studies of EASY share: their arguments, their speech, and the weights they compare."""

import argparse
from pathlib import Path

from platformdirs import user_cache_path

from anonkit.bench.cache import Cache
from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import prepare
from anonkit.bench.protocol import Protocol, load_protocol, override
from anonkit.evaluation import Dataset
from anonkit_easy.recipe import SHIPPED


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, help="as for `anonkit bench --data`")
    parser.add_argument("--set", action="append", default=[], help="as for `anonkit bench`")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument(
        "--weights", type=Path, nargs="+", default=[SHIPPED], help="each is named by its folder"
    )
    return parser


def load_speech(settings: argparse.Namespace) -> tuple[Protocol, BenchContext, Dataset]:
    protocol = load_protocol("standard").model_copy(update={"data": settings.data})
    protocol = override(protocol, settings.set)
    context = BenchContext(Cache(user_cache_path("anonkit") / "bench"), settings.jobs)
    return protocol, context, prepare(protocol, context)[0].dataset


def name_of(weights: Path) -> str:
    return "easy" if weights == SHIPPED else weights.parent.name
