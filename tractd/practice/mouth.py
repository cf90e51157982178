"""The mouth's movement through a whole try, from the same evidence as its verdict.

Live, the picture cannot wait for the burst that tells /k/ from /t/. Afterwards it can, so that the two agree.
"""

from collections.abc import Mapping

from tractd.dsp.phones import INDEX
from tractd.models.articulation import Articulation, EnrolledVoices, Mapper, Reference, gestures, tract
from tractd.models.contracts import Person
from tractd.practice.hindsight import frames_in_hindsight
from tractd.practice.tries import Try
from tractd.practice.verdicts import Judgement

CLOSURE_REACH_FRAMES = 6  # from the middle of a consonant to its closure


class Mouth:
    """One person's articulation model, or with no name a guest's. No try changes it."""

    def __init__(self, reference: Reference, people: Mapping[str, Person], name: str | None) -> None:
        self._reference, self._name = reference, name
        self._voices = EnrolledVoices(reference)
        self._voices.update(people)
        self._mapper()  # load the machine code now, not at the first try

    def follow(self, attempt: Try) -> Articulation:
        return self._mapper().push(frames_in_hindsight(attempt.frames, attempt.phones))

    def _mapper(self) -> Mapper:
        return Mapper(self._reference, self._voices, adapt=self._name is None, speaker=self._name)


def place_to_show(mouth: Articulation, found: Judgement) -> int:
    """The frame that best shows the judged sound: the closure of the one that was heard, or else its middle."""
    middle = len(mouth.table) // 2 if found.place is None else found.place
    phone = INDEX[found.measures.heard or "SIL"]
    if gestures.GAPS[phone] == gestures.NO_GAP or gestures.WIDTHS_CM[phone] > 0 or mouth.measures is None:
        return middle
    near = range(max(0, middle - CLOSURE_REACH_FRAMES), min(len(mouth.table), middle + CLOSURE_REACH_FRAMES + 1))
    shapes = mouth.params[:, : len(tract.PARAMS)]
    return min(near, key=lambda place: tract.gap_cm(shapes[place], gestures.GAPS[phone]))
