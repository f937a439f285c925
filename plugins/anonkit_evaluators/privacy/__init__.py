"""The `privacy` evaluator and its options. Importing it does not import torch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from anonkit import Options
from anonkit.evaluation import Evaluator, Measure, NotRun
from anonkit_evaluators.hub import Unavailable, require_speechbrain
from anonkit_evaluators.speakers import CHOICES, load_speaker_model

if TYPE_CHECKING:
    from anonkit.evaluation import Evaluation, Study

LOWEST_EER = Measure(key="eer", label="Lowest EER %", better="higher")


class EcapaRecipe(Options):
    """The defaults are those of VoicePrivacy 2024."""

    channels: int = Field(512, ge=8, multiple_of=8)
    epochs: int = Field(10, ge=1)
    batch: int = Field(256, ge=2)
    crop_seconds: float = Field(3, ge=0.5)
    rising_steps: int = Field(65000, ge=1, description="Steps until the learning rate is 0.01.")


class PrivacyOptions(Options):
    models: tuple[str, ...] = Field(
        ("campplus", "builtin"), min_length=1, description=f"Speaker models: {CHOICES}."
    )
    one_voice: bool = Field(True, description="Also attack speech that is all in one voice.")
    train_ecapa: EcapaRecipe | None = Field(
        None, description="Also train SpeechBrain's ECAPA from scratch on anonymized speech."
    )


class Privacy(Evaluator[PrivacyOptions]):
    """Equal error rates of a panel of attacks on the speaker, and what the best one learns."""

    name = "privacy"
    options_class = PrivacyOptions
    headlines = (LOWEST_EER,)

    def __init__(self, options: PrivacyOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        if options.train_ecapa:
            require_speechbrain()
        self._models = []
        for name in dict.fromkeys(options.models):
            try:
                self._models.append(load_speaker_model(name, device))
            except Unavailable as error:
                # Only the default may be absent: a model that the user named is required.
                if "models" in options.model_fields_set or name == "builtin":
                    raise
                self.warnings.append(
                    f"The strong speaker model, CAM++, did not run: {error}. With only the weaker "
                    "built-in model attacking, every EER may be too high."
                )
        self.judges = [model.judge for model in self._models]

    def evaluate(self, study: Study) -> Evaluation:
        from anonkit_evaluators.privacy.attacks import Panel
        from anonkit_evaluators.privacy.findings import summarize

        if not study.data.trials:
            raise NotRun("needs two speakers of one sex with two utterances each")
        return summarize(study, Panel(study, self._models, self.options, self.device).run())
