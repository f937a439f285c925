"""Hide who is speaking, keep the words and the emotion.

Public names load on first use, so importing anonkit costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anonkit.annotations.model import Turn as Turn
    from anonkit.annotations.turns import read_turns as read_turns
    from anonkit.annotations.turns import write_turns as write_turns
    from anonkit.api import anonymize as anonymize
    from anonkit.api import run as run
    from anonkit.audio import read_audio as read_audio
    from anonkit.batch.result import Result as Result
    from anonkit.bench.api import BenchmarkResults as BenchmarkResults
    from anonkit.bench.api import benchmark as benchmark
    from anonkit.check.calibration import SimilarityCalibration as SimilarityCalibration
    from anonkit.check.diarization import DiarizationResult as DiarizationResult
    from anonkit.check.diarization import diarize as diarize
    from anonkit.check.findings import CheckReport as CheckReport
    from anonkit.check.release import check_release as check_release
    from anonkit.check.streams import split_at_pauses as split_at_pauses
    from anonkit.corpus import Corpus as Corpus
    from anonkit.corpus import Utterance as Utterance
    from anonkit.corpus import read_corpus as read_corpus
    from anonkit.defaults import CONFIGS as CONFIGS
    from anonkit.errors import AnonkitError as AnonkitError
    from anonkit.evaluation import Evaluator as Evaluator
    from anonkit.interfaces import Anonymizer as Anonymizer
    from anonkit.interfaces import Diarizer as Diarizer
    from anonkit.interfaces import Options as Options
    from anonkit.interfaces import Recognizer as Recognizer
    from anonkit.interfaces import Samples as Samples
    from anonkit.interfaces import SpeakerEmbedder as SpeakerEmbedder
    from anonkit.interfaces import Stream as Stream
    from anonkit.interfaces import Trainer as Trainer
    from anonkit.interfaces import Transcript as Transcript
    from anonkit.interfaces import VoiceActivityDetector as VoiceActivityDetector
    from anonkit.interfaces import Word as Word
    from anonkit.pipeline.digest import code_digest as code_digest
    from anonkit.pipeline.live import LiveStream as LiveStream
    from anonkit.pipeline.pipeline import Pipeline as Pipeline
    from anonkit.registry import hookimpl as hookimpl
    from anonkit.registry import load_model as load_model
    from anonkit.templates.configs import copy_config as copy_config
    from anonkit.templates.configs import list_configs as list_configs
    from anonkit.utils.files import atomic_path as atomic_path


_MODULES = {
    "AnonkitError": "errors",
    "Anonymizer": "interfaces",
    "BenchmarkResults": "bench.api",
    "CONFIGS": "defaults",
    "CheckReport": "check.findings",
    "Corpus": "corpus",
    "DiarizationResult": "check.diarization",
    "Diarizer": "interfaces",
    "Evaluator": "evaluation",
    "LiveStream": "pipeline.live",
    "Options": "interfaces",
    "Pipeline": "pipeline.pipeline",
    "Recognizer": "interfaces",
    "Result": "batch.result",
    "Samples": "interfaces",
    "SimilarityCalibration": "check.calibration",
    "SpeakerEmbedder": "interfaces",
    "Stream": "interfaces",
    "Trainer": "interfaces",
    "Transcript": "interfaces",
    "Turn": "annotations.model",
    "Utterance": "corpus",
    "VoiceActivityDetector": "interfaces",
    "Word": "interfaces",
    "anonymize": "api",
    "atomic_path": "utils.files",
    "benchmark": "bench.api",
    "check_release": "check.release",
    "code_digest": "pipeline.digest",
    "copy_config": "templates.configs",
    "diarize": "check.diarization",
    "hookimpl": "registry",
    "list_configs": "templates.configs",
    "load_model": "registry",
    "read_audio": "audio",
    "read_corpus": "corpus",
    "read_turns": "annotations.turns",
    "run": "api",
    "split_at_pauses": "check.streams",
    "write_turns": "annotations.turns",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'anonkit' has no attribute {name!r}")
        return getattr(import_module(f"anonkit.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
