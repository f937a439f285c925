"""The sizes of the compact model, and where its shipped weights are. No torch is imported."""

from pathlib import Path

from pydantic import Field

from anonkit import Options
from anonkit_neural.settings import HubModel, Positive, Schedule, StackSize, Weight

SHIPPED = Path(__file__).parents[1] / "compact.safetensors"
ENCODERS = ("openai/whisper-base", "anonkit_neural.pitch")
"""What the model is built on, so that the benchmark can flag a judge that shares it."""

PHONES = (  # noqa: SIM905
    "_ p b t d k ɡ ʔ tʃ dʒ ts f v θ ð s z ʃ ʒ ɕ x ɣ h m n ŋ ɲ l ɹ r ɾ ʁ w j "
    "i ɪ e ɛ æ a ɑ ɔ o ʊ u ʌ ə ɚ ɜ y ø ɨ eɪ aɪ ɔɪ aʊ oʊ ɑ̃ ɛ̃ ɔ̃"
).split()
"""One inventory for all languages. The first class is silence."""
EMOTIONS = ("neu", "ang", "hap", "sad", "fea", "dis", "sur")

PHONE_WIDTH = 56
DETAIL_WIDTH = 8
STYLE_WIDTH = 6
CONTOUR_WIDTH = 4
"""Intonation and loudness, for each of a step's two frames."""
SPEAKER_WIDTH = 64


class ModelSize(Options):
    encoder: StackSize = StackSize(width=512, depth=6)
    trunk: StackSize = StackSize(width=320, depth=6)
    f0_denoiser: StackSize = StackSize(width=128, depth=4)
    mel_denoiser: StackSize = StackSize(width=320, depth=6)
    speakers: Positive = 2
    """Rows in the table of speaker embeddings. Training fills this in."""


class EncoderRecipe(Options):
    whisper: HubModel = HubModel()
    languages: dict[str, str] = Field(default_factory=lambda: {"": "en-us"})
    """The espeak-ng voice for the utterances whose ids start with each prefix."""
    alignment_steps: Positive
    distillation_weight: Weight
    schedule: Schedule
