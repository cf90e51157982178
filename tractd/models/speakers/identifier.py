"""Open-set speaker identification on a stream of frames: a guess every 100 ms, and a decision for each turn."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

import numpy as np

from tractd.dsp.frames import Frames
from tractd.models.contracts import Arrays, Guess, Person, Turn
from tractd.models.mixture import Floats
from tractd.models.speakers.change_detection import SUSPICION_STEPS
from tractd.models.speakers.confidence import DEFAULT_THRESHOLD
from tractd.models.speakers.diarisation import Diariser, is_change
from tractd.models.speakers.embeddings import EnrolledEmbeddings
from tractd.models.speakers.evidence import Evidence, TurnEvidence
from tractd.models.speakers.hearing import STEP_FRAMES, FeatureExtractor, Steps
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.models.speakers.recognition import Recogniser, Verdict
from tractd.models.speakers.system import EnrolledSpeakers, SpeakerSystem
from tractd.models.speakers.turns import LEAST_TURN_FRAMES, Moment, Segmenter
from tractd.models.speakers.utterance import Utterance

FIRST_WEIGHT = 25.0  # weighted frames before a first guess, about 0.35 s
# A little more speech cannot change the answer much, so a turn is scored again only when it has grown by this factor.
GROWTH = 1.6
FIRST_VOICE_WEIGHT = 60.0  # before a stranger's number is sought, about a second
HOLDING = 0.6  # of the threshold: within a turn a name stays until it falls this far, so that it does not flicker
# The log odds from which a change of voice is judged. The embedder can tell where the change detector hardly does.
GMM_SUSPICION_NATS, EMBEDDER_SUSPICION_NATS = 0.5, -1.0
BLOCK_FRAMES = 3000  # longer blocks are taken in parts, so that intermediate arrays stay in the processor's cache


class Identifier:
    """One stream's guesses and turns. It names a person when their probability reaches `threshold`.

    Streams that are given the same `people` and `embeddings` share them, and what each learns. Use them from one
    thread. With `embeddings`, append each block's samples to `samples` before pushing its frames.
    """

    def __init__(
        self,
        system: SpeakerSystem,
        people: EnrolledSpeakers | None = None,
        embeddings: EnrolledEmbeddings | None = None,
        *,
        adapt: bool = True,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> None:
        self.adapt = adapt
        self.threshold = threshold
        self.claimed: str | None = (
            None  # who is said to be talking; a turn teaches their mouth unless it is not like them
        )
        self.samples = RecentSamples()
        self._system = system
        self._recogniser = Recogniser(system.enrolled() if people is None else people, embeddings)
        self._revision = self._recogniser.revision  # as of the open turn's verdict
        self._begin_stream()

    def _begin_stream(self) -> None:
        self.samples.clear()
        self._diariser = Diariser(self._system)
        self._unlearnable_frame = -1  # the last that was pushed while `adapt` was off
        self._begin_run()

    def _begin_run(self) -> None:
        self._extractor = FeatureExtractor()
        self._segmenter = Segmenter(self._system.change_projection, self._is_change)
        self._evidence = TurnEvidence(self._system, self.samples)
        self._last_frame: int | None = None
        self._begin_turn()

    def _begin_turn(self) -> None:
        self._shown: str | None = None  # the last guess's name
        self._voice: int | None = None  # and its number
        self._verdict, self._due_weight = Verdict(), FIRST_WEIGHT

    def set_people(self, people: Mapping[str, Person | None]) -> None:
        self._recogniser.people.update(people)

    def take_learned(self) -> dict[str, Arrays]:
        return self._recogniser.people.take_learned()

    def set_embeddings(self, embeddings: EnrolledEmbeddings | None) -> None:
        """Begin or cease to use an embedder, at any point of a stream."""
        self._recogniser = self._recogniser._replace(embeddings=embeddings)

    def push(self, frames: Frames) -> list[Guess | Turn]:
        """A guess for every ten frames, after any turn that ended with them. Lost audio ends a turn."""
        events: list[Guess | Turn] = []
        for run in _runs(frames):
            if self._last_frame not in (None, run["index"][0] - 1):
                events += self._end_run()
            self._last_frame = int(run["index"][-1])
            if not self.adapt:
                self._unlearnable_frame = self._last_frame
            if self._revision != self._recogniser.revision:  # the verdict may name someone who has been forgotten
                self._revision, self._verdict, self._due_weight = self._recogniser.revision, Verdict(), FIRST_WEIGHT
            self._segmenter.least_nats = EMBEDDER_SUSPICION_NATS if self._recogniser.embedder else GMM_SUSPICION_NATS
            waiting: list[tuple[Moment, Evidence | None]] = []
            for moment in self._segmenter.push(self._extractor.push(run)):
                if moment.ended is not None:
                    events += self._guesses(waiting) + self._finish(moment)
                    waiting = []
                waiting.append((moment, self._evidence_if_due(moment)))
            events += self._guesses(waiting)
        return events

    def flush(self) -> list[Guess | Turn]:
        """End the open turn, forget the strangers, and be ready for a new stream."""
        events = self._end_run()
        self._begin_stream()
        return events

    def identify(self, blocks: Iterable[Frames]) -> Guess:
        """One answer for a whole recording, without learning. With an embedder, fill `samples` as blocks are drawn."""
        utterance = Utterance(self._system, *self._recogniser)
        utterance.samples = self.samples
        for frames in blocks:
            utterance.push(frames)
        return utterance.finish(self.threshold)

    def _end_run(self) -> list[Guess | Turn]:
        events: list[Guess | Turn] = []
        if (frame := self._last_frame) is not None:
            for moment in self._segmenter.push(self._extractor.flush()):
                events += self._finish(moment._replace(frame=frame))
            events += self._finish(self._segmenter.flush(frame))
        self._begin_run()
        return events

    def _evidence_if_due(self, moment: Moment) -> Evidence | None:
        embedder = self._recogniser.embedder
        if embedder and self._evidence.is_piece_due(moment.turn):
            return self._evidence.of_start(moment.turn, embedder)
        if moment.weight < self._due_weight:
            return None
        self._due_weight = GROWTH * moment.weight
        is_of_use = self._recogniser.people.names or moment.weight >= FIRST_VOICE_WEIGHT
        return self._evidence.so_far(moment.turn) if is_of_use else None

    def _guesses(self, moments: list[tuple[Moment, Evidence | None]]) -> list[Guess]:
        """Guesses for moments of one turn, or of the silence before it. Scoring them together is faster."""
        due = [evidence for _, evidence in moments if evidence]
        verdicts = iter(self._recogniser.judge(self._recogniser.score(due)) if due else [])
        guesses = []
        for moment, evidence in moments:
            verdict = self._verdict = next(verdicts) if evidence else self._verdict
            held = verdict.best == self._shown and verdict.confidence >= HOLDING * self.threshold
            self._shown = verdict.best if held else verdict.name(self.threshold)
            if self._shown is not None:
                self._voice = None
            elif evidence and moment.weight >= FIRST_VOICE_WEIGHT:
                self._voice = self._diariser.guess(evidence, moment.weight)
            speech, scores = len(moment.turn) > 0, list(verdict.scores)
            guesses.append(Guess(moment.frame, speech, self._shown, verdict.confidence, scores, self._voice))
        return guesses

    def _finish(self, moment: Moment) -> list[Turn]:
        """The turn that ended at this moment, if one did."""
        if (steps := moment.ended) is None:
            return []
        turns = []
        spoken = np.flatnonzero(steps["speech"])
        if len(spoken) >= LEAST_TURN_FRAMES:
            start, end = (int(steps["index"][0] + offset) for offset in (spoken[0], spoken[-1] + 1))
            turns.append(self._conclude(steps[: spoken[-1] // STEP_FRAMES + 1], moment.frame, start, end))
        self._evidence.begin_turn(int(moment.turn["index"][0]) if len(moment.turn) else moment.frame)
        self._diariser.end_turn()
        self._begin_turn()
        return turns

    def _conclude(self, steps: Steps, frame: int, start: int, end: int) -> Turn:
        """Judge a whole turn, and learn from it if the guard accepts it."""
        recogniser = self._recogniser
        evidence = self._evidence.of_start(steps, recogniser.embedder)
        scores = recogniser.score([evidence])
        [verdict] = recogniser.judge(scores)
        name = verdict.name(self.threshold)
        teaches = name if name is not None and recogniser.accepts(verdict, evidence) else None
        if teaches is not None and self.adapt and start > self._unlearnable_frame:
            recogniser.learn(teaches, evidence)
        if self.claimed is not None:
            teaches = self.claimed if self._may_be(self.claimed, name, scores[0]) else None
        voice = self._diariser.assign(evidence, float(steps["weights"].sum())) if name is None else None
        return Turn(frame, start, end, name, verdict.confidence, voice, teaches)

    def _may_be(self, claimed: str, name: str | None, scores: Floats) -> bool:
        """Whether a turn is nobody else's, and as like that person as like a stranger, if they have enrolled."""
        names = self._recogniser.people.names
        return name in (None, claimed) and (claimed not in names or scores[names.index(claimed)] >= 0)

    def _is_change(self, before: Steps, after: Steps, change_nats: float) -> bool:
        """The speaker models' opinion on a change of voice that the segmenter suspects."""
        embedder = self._recogniser.embedder if len(after) >= SUSPICION_STEPS else None
        sides = [self._evidence.of_start(before, embedder), self._evidence.of_rest(after, embedder)]
        first, second = (one.name(self.threshold) for one in self._recogniser.judge(self._recogniser.score(sides)))
        if first is not None and second is not None:
            return first != second
        return is_change(self._system, sides[0], sides[1], change_nats)


def _runs(frames: Frames) -> Iterator[Frames]:
    """The frames in parts that have no gaps and are not too long."""
    index = frames["index"]
    gaps = np.flatnonzero(index[1:] - index[:-1] != 1) + 1
    for start, stop in pairwise(sorted({*range(0, len(frames), BLOCK_FRAMES), *gaps.tolist(), len(frames)})):
        yield frames[start:stop]
