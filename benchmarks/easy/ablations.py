"""Train EASY with every loss, and with each of three left out, for the same short time.

    python benchmarks/easy/ablations.py TRAINING_DATA OUTPUT

Give the printed weights to probes.py and rebuild.py.
"""

import argparse
from pathlib import Path

import yaml

from anonkit import read_corpus
from anonkit_easy.recipe import EasyRecipe
from anonkit_easy.trainer import EasyTrainer

LOSSES = {
    "all-losses": {},
    "no-speaker-loss": {"speaker": 0},
    "no-semantic-loss": {"semantic": 0},
    "no-emotion-loss": {"emotion": 0},
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--device", default="cpu")
    settings = parser.parse_args()
    recipe = yaml.safe_load((EasyTrainer.recipes / "compact.yaml").read_text())
    recipe["schedule"]["steps"] = settings.steps
    corpus, features = read_corpus(settings.data), settings.output / "features"
    features.mkdir(parents=True, exist_ok=True)
    for name, losses in LOSSES.items():
        folder = settings.output / name
        folder.mkdir(exist_ok=True)
        (folder / "features").unlink(missing_ok=True)
        (folder / "features").symlink_to(features.resolve())
        trainer = EasyTrainer(EasyRecipe(**recipe | {"losses": recipe.get("losses", {}) | losses}))
        print(trainer.train(corpus, folder, settings.device), flush=True)


if __name__ == "__main__":
    main()
