"""The built-in speech detector, speaker embedders, recognizers and diarizer.

Every run of anonkit calls these hooks, so the modules that they import load no heavy library.
"""

from typing import Any

import anonkit


@anonkit.hookimpl
def anonkit_vads() -> list[type[anonkit.VoiceActivityDetector[Any]]]:
    from anonkit_models.vad import SileroVad

    return [SileroVad]


@anonkit.hookimpl
def anonkit_embedders() -> list[type[anonkit.SpeakerEmbedder[Any]]]:
    from anonkit_models.embedders.builtin.embedder import BuiltinEmbedder
    from anonkit_models.embedders.ecapa import EcapaEmbedder, SpeechBrainEmbedder
    from anonkit_models.embedders.onnx import CamPlusPlus, OnnxEmbedder

    return [CamPlusPlus, OnnxEmbedder, BuiltinEmbedder, EcapaEmbedder, SpeechBrainEmbedder]


@anonkit.hookimpl
def anonkit_recognizers() -> list[type[anonkit.Recognizer[Any]]]:
    from anonkit_models.recognizers.ctc import SpeechBrainRecognizer, Wav2Vec2Recognizer
    from anonkit_models.recognizers.whisper import WhisperRecognizer

    return [WhisperRecognizer, Wav2Vec2Recognizer, SpeechBrainRecognizer]


@anonkit.hookimpl
def anonkit_diarizers() -> list[type[anonkit.Diarizer[Any]]]:
    from anonkit_models.diarization import ClusteringDiarizer

    return [ClusteringDiarizer]


@anonkit.hookimpl
def anonkit_trainers() -> list[type[anonkit.Trainer[Any]]]:
    from anonkit_models.embedders.builtin.trainer import SpeakerTrainer

    return [SpeakerTrainer]
