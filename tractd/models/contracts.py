"""The types that the identifier and the mapper exchange with each other and with their callers."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:  # the supervisor passes these types around, and starts sooner without numpy
    from numpy.typing import NDArray

type Arrays = dict[str, "NDArray[Any]"]  # plain numeric arrays, stored and sent without pickle
type Progress = Callable[[str, int, int], None]  # (step, done, total)


class Person(NamedTuple):
    """What one stage knows about one enrolled person."""

    given: Sequence[Arrays]  # the model's `describe` of each recording that the person gave on purpose
    learned: Arrays | None = None  # from overheard speech: bounded, without word order, valid after retraining


class Guess(NamedTuple):
    """Who is speaking now. The identifier makes one every ten frames."""

    frame: int  # the last frame heard when this was decided
    speech: bool
    name: str | None
    confidence: float  # the probability that `name` is right; without a name, that the best score's is
    scores: list[tuple[str, float]]  # the best five, best first; empty in silence
    voice: int | None = None  # a stranger's number within the stream, from 1, once it is known


class Turn(NamedTuple):
    """A finished stretch of one voice."""

    frame: int  # the last frame heard when this was decided
    start: int  # its first frame
    end: int  # one past its last frame
    name: str | None
    confidence: float
    voice: int | None = None  # a stranger's number within the stream, from 1; None if they said too little to tell
    teaches: str | None = None  # whose stored models may learn from it: the learning guard is stricter than naming


class Learner(Protocol):
    """A stage that keeps a model for each person."""

    def set_people(self, people: Mapping[str, Person | None]) -> None:
        """Add or replace these people, and remove those given as None. Others stay as they are."""

    def take_learned(self) -> dict[str, Arrays]:
        """The whole `Person.learned` of everyone for whom it changed since the last call."""
