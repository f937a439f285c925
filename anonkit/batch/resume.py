"""Finding the outputs that an earlier run finished, so that a rerun can skip them."""

import hashlib
import json
import os
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from anonkit.batch.log import OutputLog, Record, canonical
from anonkit.batch.outputs import Outputs, mute_digest
from anonkit.batch.plan import Plan
from anonkit.pipeline.digest import value_digest
from anonkit.pipeline.jobs import Job, Outcome
from anonkit.pipeline.voices import Voices
from anonkit.utils.files import file_stamp


class Resume:
    """Compares the jobs of this run with the records of earlier ones."""

    def __init__(self, plan: Plan, outputs: Outputs, fingerprint: str, voices: Voices) -> None:
        self._plan, self._outputs = plan, outputs
        self._fingerprint, self._voices = fingerprint, voices
        self._source_stamps = {job.source: file_stamp(job.source) for job in plan.jobs}

    def finished(self, voices_persist: bool) -> dict[Job, Outcome]:
        """With `voices_persist`, this run's voices will be used later, so no others will do."""
        records = {
            job: record
            for job in self._plan.jobs
            if (record := self._outputs.previous.get(job.target))
            and record.settings == self._settings(job)
            and record.source_digest == (self._outputs.digest(job.source) or None)
        }
        key_ids = {job: record.key_id for job, record in records.items()}
        finished = {}
        for job in self._with_consistent_voices(key_ids, voices_persist):
            notices, muted = json.loads(records[job].outcome)
            finished[job] = Outcome(None, tuple(notices), tuple(map(tuple, muted)))
        return finished

    def warn_of_other_voices(self, jobs: Sequence[Job], log: OutputLog) -> None:
        """Point out earlier outputs, outside this run, that share speakers with `jobs`."""
        if not (voices := {voice for job in jobs for voice in self._shared(job)}):
            return
        targets = {canonical(job.target) for job in self._plan.jobs}
        for record in log.below(self._plan.folder):
            if (
                record.target not in targets
                and record.key_id != self._voices.key_id
                and voices.intersection(record.voices.split())
                and (path := Path(os.fsdecode(record.target))).exists()
            ):
                warnings.warn(
                    f"{self._plan.folder} holds earlier outputs, such as {path.name}, in which the "
                    "same speakers have other voices; one key for all runs keeps each voice",
                    stacklevel=2,
                )
                return

    def record(self, job: Job, outcome: Outcome) -> Record:
        digest = self._outputs.digest(job.source)
        return Record(
            canonical(job.target),
            canonical(job.source),
            source_digest=digest
            if file_stamp(job.source) == self._source_stamps[job.source]
            else "",
            settings=self._settings(job),
            key_id=self._voices.key_id,
            voices=" ".join(self._shared(job)),
            mute=mute_digest(job),
            outcome=json.dumps([outcome.notices, outcome.muted]),
        )

    def _with_consistent_voices(self, key_ids: dict[Job, str], voices_persist: bool) -> set[Job]:
        """Without a key no run can repeat another's voice, so a voice's files are done together."""
        jobs_by_voice = defaultdict(list)
        for job in self._plan.jobs:
            for voice in self._shared(job):
                jobs_by_voice[voice].append(job)
        current, finished = self._voices.key_id, len(key_ids)
        while stale := {
            job
            for group in jobs_by_voice.values()
            if voices_persist or len({key_ids.get(job, current) for job in group}) > 1
            for job in group
            if key_ids.get(job, current) != current
        }:
            key_ids = {job: key_id for job, key_id in key_ids.items() if job not in stale}
        if again := finished - len(key_ids):
            warnings.warn(
                f"doing {again} finished file{'s' * (again > 1)} again, so that each speaker keeps "
                "one voice; with a key, a rerun uses the same voices",
                stacklevel=2,
            )
        return set(key_ids)

    def _shared(self, job: Job) -> list[str]:
        names = self._voices.shared(job)
        return sorted(hashlib.sha256(json.dumps(name).encode()).hexdigest() for name in names)

    def _settings(self, job: Job) -> str:
        voices = self._voices
        key_id = voices.key_id if voices.keyed else None
        selection = job.rate, job.track, job.channel, job.segment, job.annotations
        return value_digest([self._fingerprint, voices.scope, key_id, self._shared(job), selection])
