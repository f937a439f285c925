"""What a run uses when nothing else is named."""

from pathlib import Path

METHOD = "diffanon"
SAMPLE = Path(__file__).parent / "sample" / "sample.flac"
