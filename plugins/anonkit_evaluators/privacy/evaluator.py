"""The `privacy` evaluator. Importing it does not import torch."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import anonkit
from anonkit.evaluation import Evaluator, NotRun
from anonkit_evaluators.judges import SpeakerJudge
from anonkit_evaluators.privacy.options import LOWEST_EER, POOLED_EER, PrivacyOptions
from anonkit_models.embedders.onnx import OnnxEmbedder
from anonkit_models.speechbrain_models import require_speechbrain

if TYPE_CHECKING:
    from collections.abc import Sequence

    from anonkit.evaluation import Clip, Evaluation, Study
    from anonkit_evaluators.privacy.attacks import EmbedderTrainer


class Privacy(Evaluator[PrivacyOptions]):
    """Equal error rates of several attacks on the speaker, and what the best one learns."""

    name = "privacy"
    options_class = PrivacyOptions
    version = "2"
    headlines = (LOWEST_EER, POOLED_EER)

    def __init__(self, options: PrivacyOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        self._trainers = self._embedder_trainers()
        self._models = [SpeakerJudge(embedder) for embedder in self._load_embedders()]
        self.judges = [model.judge for model in self._models]

    def evaluate(self, study: Study) -> Evaluation:
        from anonkit_evaluators.privacy.attacks import AttackSuite
        from anonkit_evaluators.privacy.figures import summarize

        if not study.data.trials:
            raise NotRun("needs two speakers of one sex with two utterances each")
        suite = AttackSuite(study, self._models, self._trainers, self.options)
        return summarize(study, suite.run(), suite.training_error)

    def _load_embedders(self) -> list[anonkit.SpeakerEmbedder[Any]]:
        """Only the default may be absent: a model that the user named is required."""

        def load(name: str | None = None) -> anonkit.SpeakerEmbedder[Any]:
            return anonkit.load_model("embedder", name, self.device)

        if "models" in self.options.model_fields_set:
            embedders = [load(name) for name in dict.fromkeys(self.options.models)]
        elif (default := load()).name != "builtin":
            embedders = [default, load("builtin")]
        else:
            embedders = [default]
            default.warnings = [f"{text} Every EER may be too high." for text in default.warnings]
        self.warnings += [text for embedder in embedders for text in embedder.warnings]
        return embedders

    def _embedder_trainers(self) -> list[EmbedderTrainer]:
        """One for each attacker that trains a whole network on anonymized speech."""
        trainers: list[EmbedderTrainer] = [self._fine_tune]
        if recipe := self.options.train_ecapa:
            require_speechbrain()
            from anonkit_evaluators.privacy.ecapa_training import train_ecapa

            trainers.append(partial(train_ecapa, recipe=recipe, device=self.device))
        return trainers

    def _fine_tune(self, study: Study, clips: Sequence[Clip]) -> anonkit.SpeakerEmbedder[Any]:
        if not self.options.fine_tune_steps:
            raise NotRun("switched off in the protocol")
        for model in self._models:
            if isinstance(model.embedder, OnnxEmbedder):
                from anonkit_evaluators.privacy.fine_tuning import fine_tune

                return fine_tune(study, clips, model.embedder, self.options.fine_tune_steps)
        raise NotRun("needs CAM++ among the speaker models")
