"""The attacks. In each, several attackers turn enrolment and trial speech into embeddings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from anonkit import Options, SpeakerEmbedder
from anonkit.evaluation import Array, Clip, NotRun, Study, VoicePer, unit
from anonkit_evaluators.judges import SpeakerJudge
from anonkit_evaluators.privacy.backends import train_head
from anonkit_evaluators.privacy.options import PrivacyOptions
from anonkit_evaluators.privacy.prosody import ProsodyEmbedder
from anonkit_models.embedders.projection import fit_projection

EmbedderTrainer: TypeAlias = Callable[[Study, Sequence[Clip]], SpeakerEmbedder[Any]]
"""Trains or fine-tunes a whole network on anonymized clips. The result's `version` must identify
its weights, since embeddings are cached under it. It may raise `NotRun` or `Failed`."""


@dataclass(frozen=True)
class Attacker:
    """`embeddings` has a row for each enrolment clip, and then for each trial clip."""

    name: str
    embeddings: Array


@dataclass(frozen=True)
class Attack:
    """The attackers who have the same knowledge, or the reason why none could run."""

    kind: str
    attackers: Sequence[Attacker] = ()
    reason: str = ""


class TrainedBackend:
    """A projection and a head on a frozen embedder, both fitted to anonymized training speech."""

    def __init__(self, study: Study, model: SpeakerJudge, training: Sequence[Clip]) -> None:
        self._study, self._model = study, model
        features, speakers = model.features(study, training), [clip.speaker for clip in training]
        self._project = fit_projection(features, speakers)
        self._head = train_head(self._project(features), speakers, study.seed)

    def attackers(self, clips: Sequence[Clip]) -> list[Attacker]:
        name = self._model.judge.name
        projected = _centred(self._project(self._model.features(self._study, clips)))
        return [
            Attacker(f"{name} + back end", projected),
            Attacker(f"{name} + head", _centred(self._head(projected))),
        ]


class AttackSuite:
    """Every attack on one system. What is trained is trained once, when it is first needed."""

    def __init__(
        self,
        study: Study,
        models: Sequence[SpeakerJudge],
        trainers: Sequence[EmbedderTrainer],
        options: PrivacyOptions,
    ) -> None:
        self._study, self._models, self._trainers = study, models, trainers
        self._kinds = {*options.attacks} - (set() if options.one_voice else {"one-voice"})
        self._clips = [*study.data.enrolment, *study.data.tests]
        self._can_train = (
            sum(n > 1 for n in Counter(c.speaker for c in study.data.training).values()) > 1
        )
        self.training_error: NotRun | None = None
        """Why a whole network could not be trained, once `run` has tried."""

    def run(self) -> list[Attack]:
        attacks: dict[str, Callable[[], Iterator[Attacker]]] = {
            "ignorant": self._ignorant,
            "lazy-informed": lambda: self._cosine(self._models, self._anonymized("utterance")),
            "semi-informed": lambda: self._trained(self._anonymized("utterance")),
            "one-voice": self._one_voice,
            "prosody-only": self._prosody,
        }
        results = []
        for kind, attack in attacks.items():
            try:
                # The original's row needs no anonymization, and shows how good each attacker is.
                if kind not in self._kinds and not self._study.is_original:
                    raise NotRun("switched off in the protocol")
                results.append(Attack(kind, list(attack())))
            except NotRun as reason:
                results.append(Attack(kind, reason=str(reason)))
        return results

    def _ignorant(self) -> Iterator[Attacker]:
        data = self._study.data
        clips = [*data.enrolment, *self._study.anonymized(data.tests)]
        return (self._attacker(model, clips) for model in self._models)

    def _cosine(self, models: Sequence[SpeakerJudge], clips: Sequence[Clip]) -> Iterator[Attacker]:
        for model in models:
            yield (plain := self._attacker(model, clips))
            yield Attacker(f"{plain.name}, centred", _centred(unit(plain.embeddings)))

    def _trained(self, clips: Sequence[Clip]) -> Iterator[Attacker]:
        attackers = [attacker for each in self._backends for attacker in each.attackers(clips)]
        yield from attackers
        yield (fusion := _fused("fusion", attackers))
        for model in self._trained_models:
            plain, centred = self._cosine([model], clips)
            yield from (plain, centred, _fused(f"{plain.name} + fusion", [centred, fusion]))

    def _one_voice(self) -> Iterator[Attacker]:
        if self._study.is_original:
            raise NotRun("applies only to anonymized speech")
        clips = self._anonymized("all")
        yield from self._cosine(self._models, clips)
        if self._can_train:
            yield from self._trained(clips)

    def _prosody(self) -> Iterator[Attacker]:
        model = SpeakerJudge(ProsodyEmbedder(Options()))
        backend = TrainedBackend(self._study, model, self._training)
        yield from backend.attackers(self._anonymized("utterance"))

    def _anonymized(self, voice_per: VoicePer) -> list[Clip]:
        return self._study.anonymized(self._clips, voice_per)

    def _attacker(self, model: SpeakerJudge, clips: Sequence[Clip]) -> Attacker:
        return Attacker(model.judge.name, model.embeddings(self._study, clips))

    @cached_property
    def _training(self) -> list[Clip]:
        try:
            if not self._can_train:
                raise NotRun("needs training speech of other speakers; give --train-data")
            return self._study.anonymized(self._study.data.training)
        except NotRun as error:
            self.training_error = error
            raise

    @cached_property
    def _backends(self) -> list[TrainedBackend]:
        return [TrainedBackend(self._study, model, self._training) for model in self._models]

    @cached_property
    def _trained_models(self) -> list[SpeakerJudge]:
        models = []
        for train in self._trainers:
            try:
                models.append(SpeakerJudge(train(self._study, self._training)))
            except NotRun as error:
                self.training_error = error
        return models


def _fused(name: str, attackers: Sequence[Attacker]) -> Attacker:
    return Attacker(name, np.hstack([unit(attacker.embeddings) for attacker in attackers]))


def _centred(embeddings: Array) -> Array:
    """Remove what all the attacked speech has in common, which needs no labels."""
    return np.asarray(embeddings - embeddings.mean(0))
