"""The mapper: frames in, articulation out, through the model of whoever is speaking, which it improves as they talk."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from tractd.dsp.frames import FRAME, Frames
from tractd.models.articulation.adaptation import Strangers, Voice
from tractd.models.articulation.reference import Reference
from tractd.models.articulation.result import Articulation, Layout
from tractd.models.articulation.vowel_space import VowelSpace
from tractd.models.contracts import Arrays, Guess, Person, Turn

DELAY_FRAMES = 30  # an event acts this long after its frame: time enough to arrive, so live and file runs agree
RECENT_FRAMES = 4000  # vowel frames that wait for a turn to say whose they were: over a minute of speech
# Vowel frames between refits. Batches double from the first, so a new voice fits at once. A stranger's stay short,
# because the next may be someone else's.
FIRST_BATCH_FRAMES, STRANGER_BATCH_FRAMES, BY_HAND_BATCH_FRAMES = 5, 40, 160
NEVER = 2**62


class Mapper:
    """A `Learner`. With `adapt` off nothing is learned, and each person's model is used as given."""

    def __init__(self, reference: Reference, *, adapt: bool = True, speaker: str | None = None) -> None:
        self.reference = reference
        self.adapt = adapt
        self.speaker = speaker  # who is talking, by hand: overrides the identifier, and needs no profile
        self._blank = Voice.of(reference)
        self._people: dict[str, Voice] = {}
        self._changed: set[str] = set()
        self._recent = np.zeros(RECENT_FRAMES, FRAME)  # a ring
        self._layout = Layout(reference)

        from tractd.models.articulation import (
            features,
            motion,  # they load numba
        )

        self._read_only, self._start, self._advance = features.read_only, motion.start, motion.advance
        self._begin()
        self.push(self._recent[:1])  # load the machine code now, not at the first frame
        self._begin()

    def _begin(self) -> None:
        self._motion = (*self._start(self.reference), self._recent)
        self._voice = self._blank  # as of the last frame
        self._strangers = Strangers(self._blank)
        self._events: deque[Guess | Turn] = deque()
        self._guessed: str | None = None  # the identifier's last word on speech
        self._by_hand = self.speaker  # as of the last block
        self._heard = self._batched = self._credited = 0  # vowel frames: in all, up to the last batch, the last turn
        self._batch = FIRST_BATCH_FRAMES

    def set_people(self, people: Mapping[str, Person | None]) -> None:
        for name, person in people.items():
            self._changed.discard(name)
            if person is not None:
                self._people[name] = Voice.of(self.reference, person)
            elif self._people.pop(name, None):
                self._strangers = Strangers(self._blank)  # one of them may have begun as a copy of this voice

    def take_learned(self) -> dict[str, Arrays]:
        changed, self._changed = self._changed, set()
        return {name: self._people[name].learned.arrays() for name in sorted(changed)}

    def hear(self, event: Guess | Turn) -> None:
        """Take the identifier's events in order. Each acts at its frame plus DELAY_FRAMES, or at once if late."""
        if isinstance(event, Turn):
            self._events.append(event)
        elif event.speech:  # a pause changes nothing: the same person usually goes on
            last = self._events[-1] if self._events else None
            if not (isinstance(last, Guess) and last.name == event.name):
                self._events.append(event)

    def push(self, frames: Frames) -> Articulation:
        """The block is cut wherever an event or a refit is due, and each stretch is one compiled call."""
        self._follow_hand()
        frames, table, start = self._read_only(frames), np.empty((len(frames), self._layout.width)), 0
        speakers: list[str | None] = []
        while start < len(frames):
            name, voice = self._speaking()
            batching = self.adapt and (name is None or self._by_hand is not None)
            until_index = int(self._events[0].frame) + DELAY_FRAMES if self._events else NEVER
            until_heard = self._batched + self._batch if batching else NEVER
            end, self._heard = self._advance(
                frames, start, until_index, self._heard, until_heard, voice is not self._voice, voice.scale,
                voice.model, *self._motion, table,
            )  # fmt: skip
            speakers += [name] * (end - start)
            self._voice, start = voice, end
            if not self.adapt:
                self._credited = self._heard
            if not batching:
                self._batched = self._heard
            if self._heard == until_heard:
                self._learn_batch()
            elif end < len(frames):
                self._apply(self._events.popleft())
        return Articulation(table, self._layout, speakers)

    def flush(self) -> None:
        """End the stream: apply the events that wait, and forget the strangers. People are kept."""
        self._follow_hand()
        while self._events:
            self._apply(self._events.popleft())
        self._learn_batch()
        self._begin()

    def _speaking(self) -> tuple[str | None, Voice]:
        if self._by_hand is not None:
            return self._by_hand, self._people.get(self._by_hand, self._blank)
        if self._guessed in self._people:
            return self._guessed, self._people[self._guessed]
        return None, self._strangers.present

    def _follow_hand(self) -> None:
        """Close the accounts when `speaker` has changed, so that no frame is credited across the change."""
        if self.speaker != self._by_hand:
            self._learn_batch()
            self._by_hand, self._batch, self._credited = self.speaker, FIRST_BATCH_FRAMES, self._heard

    def _apply(self, event: Guess | Turn) -> None:
        if isinstance(event, Guess):
            if event.name is None and self._guessed in self._people and self.adapt and self._by_hand is None:
                self._strangers.meet(self._people[self._guessed].anonymous())  # it may be a doubt, not a newcomer
            self._guessed = event.name
        elif self._by_hand is None:
            waiting = self._since(self._credited)
            first, end = waiting["index"].searchsorted([event.start, event.end])
            self._credited = self._heard - len(waiting) + int(end)
            if event.name in self._people:
                self._credit(event.name, waiting[first:end])

    def _learn_batch(self) -> None:
        batch, self._batched = self._since(self._batched), self._heard
        self._batch = min(2 * self._batch, STRANGER_BATCH_FRAMES if self._by_hand is None else BY_HAND_BATCH_FRAMES)
        if self._by_hand is not None:
            self._credit(self._by_hand, batch)
        elif self.adapt:
            self._strangers.hear(batch)

    def _credit(self, name: str, frames: Frames) -> None:
        speech = VowelSpace.of(frames)
        if self.adapt and speech.sums.any():
            self._people[name] = self._people.get(name, self._blank).hearing(speech)
            self._changed.add(name)

    def _since(self, count: int) -> Frames:
        """The vowel frames after the first `count`, as far as they are still kept."""
        return self._recent.take(np.arange(max(count, self._heard - RECENT_FRAMES), self._heard), mode="wrap")
