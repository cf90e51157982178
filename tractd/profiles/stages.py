"""Each stage's model as the store sees it: the keys of its rows, and how it extracts and validates them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tractd.dsp.frames import FRONT_END_VERSION, Frames
from tractd.errors import TractdError
from tractd.models.contracts import Arrays
from tractd.models.selection import Models
from tractd.profiles.serialisation import pack, unpack
from tractd.profiles.store_requests import Derived, Stage

# These learn in the front end's own units, so a new model can start from what an earlier one learned.
INHERITING_STAGES = ("identifier", "mapper")


@dataclass(frozen=True)
class StageModel:
    stage: Stage
    model: Any  # has `fingerprint`, `describe` and `check`

    @property
    def statistics_key(self) -> str:
        return f"front end {FRONT_END_VERSION}, model {self.model.fingerprint}"

    @property
    def learning_key(self) -> str:
        """Learning cannot be made again, so it outlives a change of front end."""
        return f"model {self.model.fingerprint}"

    def extract(self, samples: np.ndarray, frames: Frames, prompt: str | None) -> Derived:
        """The statistics of one recording. A calibration tells only the mapper anything."""
        if self.stage == "mapper":
            known = any(prompt == candidate.key for candidate in self.model.prompts)
            return self.statistics(self.model.describe(frames, prompt if known else None))
        if prompt is not None:
            return self.statistics({})
        inputs = (frames, samples) if self.stage == "embedder" else (frames,)
        return self.statistics(self.model.describe(*inputs))

    def extract_if_usable(self, samples: np.ndarray, frames: Frames, prompt: str | None) -> Derived:
        """As `extract`, but empty for a stored recording that this model cannot use, which is kept for others."""
        try:
            return self.extract(samples, frames, prompt)
        except TractdError:
            return self.statistics({})

    def statistics(self, arrays: Arrays) -> Derived:
        return Derived(self.stage, self.statistics_key, pack(arrays))

    def learning(self, arrays: Arrays) -> Derived:
        return Derived(self.stage, self.learning_key, pack(arrays))

    def checked_statistics(self, packed: bytes) -> Arrays:
        """Empty for a recording that is of no use to this model. Malformed arrays raise TractdError."""
        if arrays := unpack(packed):
            self.model.check([arrays], None)
        return arrays

    def checked_learning(self, packed: bytes) -> Arrays:
        self.model.check([], arrays := unpack(packed))
        return arrays


def stage_model(models: Models, stage: Stage) -> StageModel:
    return StageModel(stage, models.reference if stage == "mapper" else models.speakers)


def stage_models(models: Models) -> list[StageModel]:
    """Of every stage that is in use."""
    optional = [StageModel("embedder", models.embedder)] if models.embedder else []
    return [stage_model(models, "identifier"), stage_model(models, "mapper"), *optional]
