"""The interface between the identifier and a speaker recognition system."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, Self

import numpy as np

from tractd.dsp.frames import Frames
from tractd.errors import TractdError
from tractd.models.contracts import Arrays, Person
from tractd.models.mixture import Floats
from tractd.models.speakers.change_detection import ChangeProjection
from tractd.models.speakers.hearing import Steps, pieces, steps_of

PIECE_SECONDS = 4.0  # enrolments are cut to about the length of a turn, which is what the models were trained on
LARGEST_VALUE = 1e12  # no real statistic comes near, and its square is still finite in single precision


class EnrolledSpeakers(Protocol):
    """The enrolled people's models, which any number of streams may share. `statistics` are from `accumulate`."""

    names: list[str]
    revision: int  # raised by each update that changes anyone

    def update(self, people: Mapping[str, Person | None]) -> None:
        """Add or replace these people, and remove those given as None. Nobody else's model is touched."""

    def copy(self) -> Self:
        """The same people, who learn apart from these."""

    def score(self, turns: Sequence[Any]) -> Floats:
        """The calibrated log of p(statistics | person) / p(statistics | a stranger): (turns, people)."""

    def accepts(self, name: str, statistics: Any) -> bool:
        """Whether a turn is surely enough this person's to learn from, which asks for more than naming does."""

    def learn(self, name: str, statistics: Any, *, confirmed: bool = False) -> bool:
        """Adapt to a turn if it is accepted, or `confirmed` by other evidence, and say whether it was."""

    def take_learned(self) -> dict[str, Arrays]: ...


class SpeakerSystem(Protocol):
    """An immutable model, loaded once in a process."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever `describe` would."""

    @property
    def change_projection(self) -> ChangeProjection: ...

    def describe(self, frames: Frames) -> Arrays:
        """Extract the statistics of one enrolment recording."""

    def check(self, given: Sequence[Arrays], learned: Arrays | None) -> None:
        """Raise TractdError unless these could have come from `describe` and `take_learned`."""

    def accumulate(self, steps: Steps, earlier: Any = None) -> Any:
        """The statistics of a turn, given that of its earlier steps, which is left as it is."""

    def enrolled(self) -> EnrolledSpeakers:
        """A new one, with nobody in it."""

    def voice(self, statistics: Any) -> Any:
        """A turn's voice, of bounded size and ready to be compared. Nobody need be enrolled."""

    def merge_voices(self, voices: Sequence[Any]) -> Any:
        """One voice from several of the same person."""

    def scorer(self, known: Sequence[Any]) -> Callable[[Sequence[Any]], Floats]:
        """From turns' voices to the calibrated log of p(both | one person) / p(both | two people): (turns, known)."""


def enrolment_pieces(frames: Frames) -> list[Steps]:
    found = pieces(steps_of(frames), PIECE_SECONDS)
    if not found:
        raise TractdError("the recording holds no speech; record a few seconds of talking")
    return found


def check_arrays(arrays: Arrays, shapes: Mapping[str, tuple[int, ...]], positive: Sequence[str]) -> None:
    """Raise TractdError unless there are just these arrays of numbers, and those named last are not negative."""
    if {key: array.shape for key, array in arrays.items()} != shapes:
        raise damaged("arrays of the wrong names or shapes")
    if not all(
        array.dtype.kind in "fiu" and (np.abs(array, dtype=float) < LARGEST_VALUE).all() for array in arrays.values()
    ):
        raise damaged("values that are not finite numbers")
    if any((arrays[key] < 0).any() for key in positive):
        raise damaged("negative counts")


def damaged(fault: str) -> TractdError:
    return TractdError(f"a stored voice has {fault}; export it again, or enrol that person afresh")
