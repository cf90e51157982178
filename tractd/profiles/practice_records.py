"""What is kept of a person's practice: their tries and their own targets, with the limits on both."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

MOST_TRIES = 100_000  # for one person: a hundred a day for nearly three years
MOST_TARGETS = 100
MOST_KEPT_SOUNDS, MOST_KEPT_BYTES = 500, 30_000_000
LONGEST_KEPT_SECONDS = 15

type UnixTime = Annotated[float, Meta(ge=0, le=1e10)]
type Hertz = Annotated[float, Meta(ge=10, le=20_000)]
type Small = Annotated[float, Meta(ge=-1000, le=1000)]
type Key = Annotated[str, Meta(min_length=1, max_length=120)]
type Verdict = Literal["match", "near", "miss", "unsure"]


class Measures(Struct, frozen=True):
    """The judged sound within a try. None is a measure that does not apply, or could not be made."""

    front_end: Annotated[int, Meta(ge=0, le=1000)]  # the version that measured it
    seconds: Small | None = None
    f0: Hertz | None = None
    f1: Hertz | None = None
    f2: Hertz | None = None
    f3: Hertz | None = None
    centroid: Hertz | None = None
    peak: Hertz | None = None
    gauge: Small | None = None  # where the needle came to rest, from 0 to 1
    heard: Key | None = None  # the phone that it was most like


class TryRecord(Struct):
    time: UnixTime
    target: Key
    verdict: Verdict
    measures: Measures
    flac: bytes | None = None  # only if the person kept it


class TargetModel(Struct, frozen=True):
    """A kept try, as far as judging and drawing need it. No word can be recovered from it."""

    phone: Key  # the vowel that it was most like, or the consonant that was being practised
    measures: Measures
    log_scale: Small  # of the voice that made it
    vowel: tuple[Small, Small, Small, Small, Small] | None  # log F1 to F3 early in it, and the glide in F1 and F2
    params: Annotated[dict[Key, Small], Meta(max_length=100)] = {}  # the mouth's shape
    visemes: Annotated[dict[Key, Small], Meta(max_length=100)] = {}


class OwnTarget(Struct):
    label: Key
    model: TargetModel
    flac: bytes | None = None  # only if the person kept it


class PracticeRecord(Struct):
    tries: Annotated[list[TryRecord], Meta(max_length=MOST_TRIES)] = []  # oldest first
    targets: Annotated[list[OwnTarget], Meta(max_length=MOST_TARGETS)] = []


class KeptSound(NamedTuple):
    number: int
    time: float
    target: str
    verdict: str
