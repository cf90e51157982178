"""Maps frames to articulation through the model of whoever is speaking, and adapts that model as they talk."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from tractd.dsp.frames import FRAME, Frames
from tractd.models.articulation import features, motion
from tractd.models.articulation.adaptation import EnrolledVoices, Strangers, Voice
from tractd.models.articulation.reference import Reference
from tractd.models.articulation.result import Articulation
from tractd.models.articulation.vowel_space import VOWEL_FRAME, VowelSpace
from tractd.models.contracts import Arrays, Guess, Person, Turn

DELAY_FRAMES = 30  # an event acts this long after its frame: time enough to arrive, so live and file runs agree
RECENT_FRAMES = 4000  # vowel frames that wait for a turn to say whose they were: over a minute of speech
# Vowel frames between refits. Batches double from the first, so a new voice fits at once. A stranger's stay short,
# because the next may be someone else's.
FIRST_BATCH_FRAMES, STRANGER_BATCH_FRAMES, BY_HAND_BATCH_FRAMES = 5, 40, 160
NEVER = 2**62


class Mapper:
    """One stream's articulation. With `adapt` off nothing is learned, and each person's model is used as given.

    Streams that are given the same `people` share them, and what each learns. Use them from one thread. People learn
    only from a turn that `teaches` them. A speaker chosen by hand is followed at once, but in this stream alone.
    """

    def __init__(
        self,
        reference: Reference,
        people: EnrolledVoices | None = None,
        *,
        adapt: bool = True,
        speaker: str | None = None,
    ) -> None:
        self.reference = reference
        self.adapt = adapt
        self.speaker = speaker  # who is talking, by hand: overrides the identifier, and needs no profile
        self._people = EnrolledVoices(reference) if people is None else people
        self._vowels = np.empty(RECENT_FRAMES, VOWEL_FRAME)  # a ring
        self._begin_stream()
        self.push(np.zeros(1, FRAME))  # load the machine code now, not at the first frame
        self._begin_stream()

    def _begin_stream(self) -> None:
        self._state = motion.new_state(self.reference)
        self._voice: Voice | None = None  # as of the last frame
        self._forget_strangers()
        self._events: deque[Guess | Turn] = deque()
        self._guessed: str | None = None  # the identifier's last name for speech
        self._guessed_voice: int | None = None  # and its last number for a stranger
        self._followed: tuple[Voice, Voice] | None = None  # the chosen speaker's shared model, and this stream's of it
        self._by_hand = self.speaker  # as of the last block
        self._vowel_count = self._batched = self._credited = 0  # vowel frames: in all, to the last batch, the last turn
        self._batch_frames = FIRST_BATCH_FRAMES

    def _forget_strangers(self) -> None:
        self._strangers, self._removals = Strangers(self._people.unadapted), self._people.removals

    def set_people(self, people: Mapping[str, Person | None]) -> None:
        self._people.update(people)

    def take_learned(self) -> dict[str, Arrays]:
        return self._people.take_learned()

    def push_event(self, event: Guess | Turn) -> None:
        """Queue the identifier's events, in order. Each acts at its frame plus DELAY_FRAMES, or at once if late."""
        if isinstance(event, Turn):
            self._events.append(event)
        elif event.speech:  # a pause changes nothing: the same person usually goes on
            last = self._events[-1] if self._events else None
            if not (isinstance(last, Guess) and (last.name, last.voice) == (event.name, event.voice)):
                self._events.append(event)

    def push(self, frames: Frames) -> Articulation:
        """The frames' articulation. The block is cut wherever an event or a refit is due."""
        self._follow_changes()
        frames, table = features.read_only(frames), np.empty((len(frames), self.reference.layout.width))
        speakers: list[str | None] = []
        while (start := len(speakers)) < len(frames):
            name, voice = self._speaking()
            if voice is not self._voice:
                self._switch_to(voice)
            batching = self.adapt and (self._by_hand is not None or not self._is_identified())
            stop_index = int(self._events[0].frame) + DELAY_FRAMES if self._events else NEVER
            stop_count = self._batched + self._batch_frames if batching else NEVER
            done, self._vowel_count = motion.advance(
                frames[start:], voice.model, self._state, self._vowels, table[start:], stop_index, stop_count
            )
            speakers += [name] * done
            if not self.adapt:
                self._credited = self._vowel_count
            if not batching:
                self._batched = self._vowel_count
            if self._vowel_count == stop_count:
                self._learn_batch()
            elif len(speakers) < len(frames):
                self._apply(self._events.popleft())
        return Articulation(table, self.reference.layout, speakers)

    def flush(self) -> None:
        """End the stream: apply the events that wait, and forget the strangers. People are kept."""
        self._follow_changes()
        while self._events:
            self._apply(self._events.popleft())
        self._learn_batch()
        self._begin_stream()

    def _speaking(self) -> tuple[str | None, Voice]:
        voices = self._people.voices
        if self._by_hand is not None:
            return self._by_hand, self._following(self._by_hand)[1]
        if self._guessed in voices:
            return self._guessed, voices[self._guessed]
        return None, self._strangers.numbered.get(self._guessed_voice or 0, self._strangers.present)

    def _following(self, name: str) -> tuple[Voice, Voice]:
        """Following begins again from the shared model whenever that changes."""
        shared = self._people.voices.get(name, self._people.unadapted)
        return self._followed if self._followed and self._followed[0] is shared else (shared, shared)

    def _switch_to(self, voice: Voice) -> None:
        self._voice, self._state["scale"] = voice, voice.scale
        self._state["model_changed"] = self._state["features"]["last"] >= 0  # else there is nothing to fade from

    def _follow_changes(self) -> None:
        if self._removals != self._people.removals:  # a stranger may have begun as a copy of the removed person
            self._forget_strangers()
        if self.speaker != self._by_hand:  # no frame is credited across the change
            self._learn_batch()
            self._by_hand, self._batch_frames, self._credited = self.speaker, FIRST_BATCH_FRAMES, self._vowel_count
            self._followed = None

    def _is_identified(self) -> bool:
        return self._guessed in self._people.voices or self._guessed_voice in self._strangers.numbered

    def _apply(self, event: Guess | Turn) -> None:
        if isinstance(event, Turn):
            self._credit(event)
            return
        before = self._speaking()[1] if self._is_identified() else None
        self._guessed, self._guessed_voice = event.name, event.voice
        if before and not self._is_identified() and self.adapt and self._by_hand is None:
            self._strangers.select(before.anonymous())  # it may be a doubt, not a newcomer

    def _credit(self, turn: Turn) -> None:
        """Adapt the model of whoever spoke a turn to its vowels."""
        waiting = self._vowels_since(self._credited)
        first, end = waiting["index"].searchsorted([turn.start, turn.end])
        self._credited = self._vowel_count - len(waiting) + int(end)
        if not self.adapt:
            return
        learners = self._people.voices if self._by_hand is None else [self._by_hand]
        if turn.teaches is not None and turn.teaches in learners:
            self._people.learn(turn.teaches, waiting[first:end])
        elif turn.voice is not None and self._by_hand is None:
            self._strangers.learn_numbered(turn.voice, waiting[first:end])

    def _learn_batch(self) -> None:
        batch, self._batched = self._vowels_since(self._batched), self._vowel_count
        longest = STRANGER_BATCH_FRAMES if self._by_hand is None else BY_HAND_BATCH_FRAMES
        self._batch_frames = min(2 * self._batch_frames, longest)
        if self.adapt and self._by_hand is not None:
            shared, followed = self._following(self._by_hand)
            speech = VowelSpace.of(batch)
            self._followed = shared, followed.adapted(speech) if speech.sums.any() else followed
        elif self.adapt:
            self._strangers.learn(batch)

    def _vowels_since(self, count: int) -> Frames:
        """The vowel frames after the first `count`, as far as they are still kept."""
        first = max(count, self._vowel_count - RECENT_FRAMES)
        return self._vowels.take(np.arange(first, self._vowel_count) % RECENT_FRAMES)  # mode="wrap" slows as they grow
