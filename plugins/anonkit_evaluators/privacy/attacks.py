"""The panel of attackers. Each turns enrolment and trial speech into vectors."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from anonkit.evaluation import NotRun, unit
from anonkit_evaluators.privacy.backends import fit_projection, train_head
from anonkit_evaluators.speakers.prosody import ProsodyModel

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from anonkit.evaluation import Array, Clip, Study, VoicePer
    from anonkit_evaluators.privacy import PrivacyOptions
    from anonkit_evaluators.speakers.model import SpeakerModel


@dataclass(frozen=True)
class Attacker:
    """`vectors` has a row for each enrolment clip, and then for each trial clip."""

    name: str
    vectors: Array


@dataclass(frozen=True)
class Attack:
    """All who attack with the same knowledge, or the reason why nobody could."""

    kind: str
    attackers: Sequence[Attacker] = ()
    reason: str = ""


class Learner:
    """A speaker model with a back end and a head, both fitted to anonymized training speech."""

    def __init__(self, study: Study, model: SpeakerModel, training: Sequence[Clip]) -> None:
        self._study, self._model = study, model
        features, speakers = model.features(study, training), [clip.speaker for clip in training]
        self._project = fit_projection(features, speakers)
        self._head = train_head(self._project(features), speakers, study.seed)

    def attackers(self, clips: Sequence[Clip]) -> list[Attacker]:
        name, vectors = self._model.judge.name, self._model.features(self._study, clips)
        vectors = _centred(self._project(vectors))
        return [
            Attacker(f"{name} + back end", vectors),
            Attacker(f"{name} + head", _centred(self._head(vectors))),
        ]


class Panel:
    def __init__(
        self, study: Study, models: Sequence[SpeakerModel], options: PrivacyOptions, device: str
    ) -> None:
        self._study, self._models, self._options, self._device = study, models, options, device
        self._clips = [*study.data.enrolment, *study.data.tests]
        self._can_train = (
            sum(n > 1 for n in Counter(c.speaker for c in study.data.training).values()) > 1
        )

    def run(self) -> list[Attack]:
        attacks: dict[str, Callable[[], Iterator[Attacker]]] = {
            "ignorant": self._ignorant,
            "lazy-informed": lambda: self._untrained(self._anonymized("utterance")),
            "semi-informed": lambda: self._trained(self._anonymized("utterance")),
            "one-voice": self._one_voice,
            "prosody-only": self._prosody,
        }
        results = []
        for kind, attack in attacks.items():
            try:
                results.append(Attack(kind, list(attack())))
            except NotRun as reason:
                results.append(Attack(kind, reason=str(reason)))
        return results

    def _ignorant(self) -> Iterator[Attacker]:
        data = self._study.data
        clips = [*data.enrolment, *self._study.anonymized(data.tests)]
        return (self._pretrained(model, clips) for model in self._models)

    def _untrained(self, clips: Sequence[Clip]) -> Iterator[Attacker]:
        for model in self._models:
            yield (plain := self._pretrained(model, clips))
            yield Attacker(f"{plain.name}, centred", _centred(unit(plain.vectors)))

    def _trained(self, clips: Sequence[Clip]) -> Iterator[Attacker]:
        attackers = [attacker for each in self._learners for attacker in each.attackers(clips)]
        yield from attackers
        yield Attacker("fusion", np.hstack([unit(attacker.vectors) for attacker in attackers]))
        if self._ecapa:
            yield self._pretrained(self._ecapa, clips)

    def _one_voice(self) -> Iterator[Attacker]:
        if self._study.is_original:
            raise NotRun("applies only to anonymized speech")
        if not self._options.one_voice:
            raise NotRun("switched off in the protocol")
        clips = self._anonymized("all")
        yield from self._untrained(clips)
        if self._can_train:
            yield from self._trained(clips)

    def _prosody(self) -> Iterator[Attacker]:
        learner = Learner(self._study, ProsodyModel(), self._training)
        yield from learner.attackers(self._anonymized("utterance"))

    def _anonymized(self, voice_per: VoicePer) -> list[Clip]:
        return self._study.anonymized(self._clips, voice_per)

    def _pretrained(self, model: SpeakerModel, clips: Sequence[Clip]) -> Attacker:
        return Attacker(model.judge.name, model.embed(model.features(self._study, clips)))

    @cached_property
    def _training(self) -> list[Clip]:
        if not self._can_train:
            raise NotRun("needs training speech of other speakers; give --train-data")
        return self._study.anonymized(self._study.data.training)

    @cached_property
    def _learners(self) -> list[Learner]:
        return [Learner(self._study, model, self._training) for model in self._models]

    @cached_property
    def _ecapa(self) -> SpeakerModel | None:
        if not self._options.train_ecapa:
            return None
        from anonkit_evaluators.speechbrain_models.training import train_ecapa

        return train_ecapa(self._study, self._training, self._options.train_ecapa, self._device)


def _centred(vectors: Array) -> Array:
    """Remove what all the attacked speech has in common, which needs no labels."""
    return np.asarray(vectors - vectors.mean(0))
