"""WavLM and emotion2vec, built by their libraries. Each hears (1, samples) of normalized audio."""

import contextlib
import sys
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_easy.recipe import EmotionTeacherSize
from anonkit_neural import pretrained
from anonkit_neural.settings import PretrainedPart

_MARGIN = 40
"""Samples at each end, which give both models one frame for each step."""


def _prepared(samples: Tensor) -> Tensor:
    return F.pad(F.layer_norm(samples, samples.shape[1:]), (_MARGIN, _MARGIN))


class SemanticTeacher(nn.Module):
    def __init__(self, part: PretrainedPart, layer: int) -> None:
        from transformers import WavLMModel

        super().__init__()
        pretrained.locate(part, part.config or "config.json")
        weights = pretrained.locate(part, part.weights)
        try:
            loaded: Any = WavLMModel.from_pretrained(weights.parent, output_loading_info=True)
        except Exception as error:
            raise AnonkitError(f"{weights}: not a readable WavLM model: {error}") from error
        model, report = loaded
        if report["missing_keys"] or layer > model.config.num_hidden_layers:
            raise AnonkitError(f"{weights}: not a whole WavLM model with {layer} or more layers")
        self.model, self.layer = model.eval(), layer

    def forward(self, samples: Tensor) -> Tensor:
        states: list[Tensor] = self.model(
            _prepared(samples), output_hidden_states=True
        ).hidden_states
        return states[self.layer]


def build_emotion2vec(size: EmotionTeacherSize) -> nn.Module:
    """FunASR evaluates strings in a model's config as Python, so none is read from a download."""
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Standard output is for the weights' path.
            from funasr.models.emotion2vec.model import Emotion2vec
    except ImportError as error:
        raise AnonkitError(f"emotion2vec needs FunASR ({error}): pip install funasr") from error
    never = ("start_drop_path_rate", "end_drop_path_rate")
    audio = dict.fromkeys((*never, "prenet_layerdrop", "prenet_dropout"), 0.0) | {
        "feature_encoder_spec": "[(512, 10, 5)] + [(512, 3, 2)] * 4 + [(512, 2, 2)] * 2",
        "extractor_mode": "layer_norm",
        "conv_pos_width": 95,
        "conv_pos_groups": 16,
        "conv_pos_depth": 5,
        "conv_pos_pre_ln": False,
        "prenet_depth": size.prenet_depth,
        "model_depth": size.depth,
        "num_extra_tokens": 10,
        "init_extra_token_zero": True,
        "local_grad_mult": 1.0,
        "use_alibi_encoder": True,
        "num_alibi_heads": size.heads,
        "alibi_scale": 1.0,
        "learned_alibi": False,
        "learned_alibi_scale": True,
        "learned_alibi_scale_per_head": True,
        "learned_alibi_scale_per_layer": False,
        "decoder": None,
    }
    dropouts = ("encoder_dropout", "attention_dropout", "activation_dropout", "post_mlp_drop")
    config = dict.fromkeys((*never, *dropouts, "dropout_input"), 0.0) | {
        "embed_dim": size.width,
        "num_heads": size.heads,
        "depth": size.depth,
        "mlp_ratio": 4.0,
        "norm_eps": 1e-5,
        "norm_affine": True,
        "layer_norm_first": False,
        "modalities": {"audio": audio},
    }
    model: nn.Module = Emotion2vec(model_conf=config, vocab_size=size.classes)
    return model


class EmotionTeacher(nn.Module):
    """Gives the classifier's logits at each step."""

    def __init__(self, part: PretrainedPart, size: EmotionTeacherSize) -> None:
        super().__init__()
        self.model = pretrained.load_into(build_emotion2vec(size), part, "model", "d2v_model.")

    def forward(self, samples: Tensor) -> Tensor:
        states = self.model(_prepared(samples), mask=False, features_only=True)["x"]
        logits: Tensor = self.model.get_submodule("proj")(states)
        return logits
