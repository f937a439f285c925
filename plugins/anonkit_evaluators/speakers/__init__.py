"""Speaker models, by the names that protocols use for them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from anonkit import AnonkitError

if TYPE_CHECKING:
    from anonkit_evaluators.speakers.model import SpeakerModel

CAMPPLUS = (
    "csukuangfj/speaker-embedding-models/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)
ECAPA = "speechbrain/spkrec-ecapa-voxceleb"
CHOICES = (
    "campplus, ecapa, builtin, an .onnx file (on disk, or owner/repository/file on the hub), "
    "a .safetensors file from `anonkit train speaker-model`, or speechbrain:FOLDER"
)


def load_speaker_model(name: str, device: str) -> SpeakerModel:
    if name == "builtin" or name.endswith(".safetensors"):
        from anonkit_evaluators.speakers.builtin import BuiltinModel
        from anonkit_evaluators.speakers.recipe import SHIPPED

        return BuiltinModel(SHIPPED if name == "builtin" else Path(name).expanduser(), device)
    if name == "campplus" or name.endswith(".onnx"):
        from anonkit_evaluators.speakers.filterbank import FilterbankModel

        return FilterbankModel(CAMPPLUS, "CAM++") if name == "campplus" else FilterbankModel(name)
    if name == "ecapa" or name.startswith("speechbrain:"):
        from anonkit_evaluators.hub import require_speechbrain

        require_speechbrain()
        from anonkit_evaluators.speechbrain_models.ecapa import load_ecapa

        return load_ecapa(ECAPA if name == "ecapa" else name.removeprefix("speechbrain:"), device)
    raise AnonkitError(f"unknown speaker model '{name}'; use {CHOICES}")
