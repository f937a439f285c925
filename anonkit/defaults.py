"""The default method and models, and where the bundled files are."""

from pathlib import Path

METHOD = "diffanon"
MODELS = {
    "vad": ("silero", None),
    "embedder": ("campplus", "builtin"),
    "recognizer": ("whisper", None),
    "diarizer": ("clustering", None),
}
"""For each kind of model, the default and what replaces it if it cannot be downloaded."""

_DATA = Path(__file__).with_name("data")
SAMPLE = _DATA / "sample" / "sample.flac"
DEMO = _DATA / "demo"
# A wheel carries the repository's top-level folder inside the package.
CONFIGS = _DATA / "configs" if (_DATA / "configs").is_dir() else _DATA.parents[1] / "configs"
