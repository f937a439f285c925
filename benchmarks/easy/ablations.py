"""Train EASY with every loss, and with each of three left out, for the same short time.

    python benchmarks/easy/ablations.py TRAINING_DATA OUTPUT

A few minutes would train no decoder, so it is the shipped one, frozen. The content stack and its
codebooks start from the shipped ones too, and go on learning. All else starts from nothing.
Give the printed weights to probes.py and rebuild.py.
"""

import argparse
from pathlib import Path

import yaml

from anonkit import read_corpus
from anonkit_easy.method import SHIPPED
from anonkit_easy.recipe import EasyRecipe, EasyTrainer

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
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--device", default="cpu")
    settings = parser.parse_args()
    recipe = yaml.safe_load((EasyTrainer.recipes / "compact.yaml").read_text())
    recipe["parts"] |= {"listener": None}
    recipe |= {
        "start_from": SHIPPED,
        "start_only": ["decoder.", "encoder.content.", "quantizer.1.", "quantizer.4."],
        "rates": {
            "codec.decoder": 0,
            "codec.encoder.content": 0.05,
            "codec.encoder.manner": 0.1,
            "codec.speaker_encoder": 0.3,
        },
    }
    recipe["schedule"] |= {"steps": settings.steps, "batch": 16, "crop_seconds": 0.64}
    recipe["schedule"] |= {"learning_rate": 0.004, "average": 0.95}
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
