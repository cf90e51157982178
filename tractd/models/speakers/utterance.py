"""One verdict for a whole recording, such as a spoken command, which may arrive block by block."""

import numpy as np

from tractd.dsp.frames import Frames
from tractd.models.contracts import Guess
from tractd.models.speakers import embeddings
from tractd.models.speakers.confidence import DEFAULT_THRESHOLD
from tractd.models.speakers.embeddings import EnrolledEmbeddings
from tractd.models.speakers.evidence import Evidence
from tractd.models.speakers.hearing import STEP, STEP_FRAMES, FeatureExtractor, Steps
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.models.speakers.recognition import Recogniser, Verdict
from tractd.models.speakers.system import EnrolledSpeakers, SpeakerSystem
from tractd.models.speakers.turns import LEAST_TURN_FRAMES, LONGEST_STEPS

# The embedder hears speech once it has gone on this long, so the verdict at the end never waits for more than this.
PIECE_STEPS = 50


class Utterance:
    """It learns nothing, so utterances on any number of threads may share people that nothing changes meanwhile.

    Speech longer than a turn is scored in parts, which are averaged.
    """

    def __init__(
        self, system: SpeakerSystem, people: EnrolledSpeakers, embeddings: EnrolledEmbeddings | None = None
    ) -> None:
        self.samples = RecentSamples()  # for the embedder; the caller fills it before pushing their frames
        self._system, self._recogniser = system, Recogniser(people, embeddings)
        self._extractor = FeatureExtractor()
        self._scores = np.zeros((1, len(people.names)))  # the finished parts', each times its weight
        self._weight, self._frame = 0.0, 0
        self._begin_part()

    def _begin_part(self) -> None:
        self._part = np.empty(0, STEP)  # steps with speech
        self._embedding, self._embedded = embeddings.nothing(), 0  # of its first so many steps

    def push(self, frames: Frames) -> None:
        self._add(self._extractor.push(frames))

    def finish(self, threshold: float = DEFAULT_THRESHOLD) -> Guess:
        """The verdict. It names a person if their probability reaches `threshold`."""
        self._add(self._extractor.flush())
        self._end_part()
        verdict = self._recogniser.judge(self._scores / self._weight)[0] if self._weight else Verdict()
        return Guess(self._frame, self._weight > 0, verdict.name(threshold), verdict.confidence, list(verdict.scores))

    def _add(self, steps: Steps) -> None:
        spoken = steps[steps["speech"].any(axis=1)]
        while len(spoken):
            room = LONGEST_STEPS - len(self._part)
            self._part, spoken = np.concatenate([self._part, spoken[:room]], dtype=STEP), spoken[room:]
            if len(self._part) == LONGEST_STEPS:
                self._end_part()
        if len(steps):
            self._embed(until_frame=int(steps["index"][-1]))

    def _embed(self, until_frame: float) -> None:
        """Embed each piece that has come to its end by that frame."""
        embedder, index = self._recogniser.embedder, self._part["index"]
        while embedder and self._recogniser.people.names and self._embedded < len(index):
            end_frame = index[self._embedded] + PIECE_STEPS * STEP_FRAMES
            if end_frame > until_frame:
                break
            end = int(index.searchsorted(end_frame))
            self._embedding = self._embedding + embedder.embed(self._part[self._embedded : end], self.samples)
            self._embedded = end

    def _end_part(self) -> None:
        if len(self._part):
            self._frame = int(self._part["index"][-1]) + STEP_FRAMES - 1
        if self._part["speech"].sum() >= LEAST_TURN_FRAMES:
            self._embed(until_frame=np.inf)
            weight = float(self._part["weights"].sum())
            self._scores += weight * self._recogniser.score(
                [Evidence(self._system.accumulate(self._part), self._embedding)]
            )
            self._weight += weight
        self._begin_part()
