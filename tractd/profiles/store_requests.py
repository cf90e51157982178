"""The typed requests that change the profile store, with their limits."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from tractd.profiles.practice_records import OwnTarget, PracticeRecord, TryRecord, UnixTime

MOST_RECORDINGS = 1000  # for one person
MOST_PROFILE_BYTES = 200_000_000  # one person's audio; about an hour and a half
TOO_LARGE = (
    f"a profile holds at most {MOST_RECORDINGS} recordings and {MOST_PROFILE_BYTES // 10**6} MB of audio, "
    "about 90 minutes; a minute of speech is plenty"
)

type Stage = Literal["identifier", "embedder", "mapper"]
type Packed = Annotated[bytes, Meta(max_length=20_000_000)]  # arrays, as `serialisation.pack` leaves them


class Derived(Struct):
    """Statistics or learning, with the model that made them."""

    stage: Stage
    model: Annotated[str, Meta(max_length=200)]
    arrays: Packed


class Recording(Struct):
    """Sound that a person gave on purpose."""

    prompt: Annotated[str, Meta(max_length=255)] | None  # what a calibration recording says; None for an enrolment
    flac: bytes
    added: UnixTime | None = None  # if it is known
    statistics: list[Derived] = []  # can always be extracted again


class Profile(Struct):
    name: str
    recordings: Annotated[list[Recording], Meta(min_length=1, max_length=MOST_RECORDINGS)]
    learning: Annotated[list[Derived], Meta(max_length=100)] = []  # oldest first
    practice: PracticeRecord = field(default_factory=PracticeRecord)


class Add(Struct, tag=True):
    """Add recordings to a person, who may be new. A recording replaces the earlier one of the same prompt."""

    profile: Profile
    must_be_new: bool = False
    token: str | None = None  # if given, only this person will do, under whatever name they have by now


class Rename(Struct, tag=True):
    name: str
    new_name: str


class Forget(Struct, tag=True):
    name: str


class Remove(Struct, tag=True):
    """Erase one recording. With an enrolment goes the learning, which it may have misled."""

    name: str
    recording: Annotated[int, Meta(ge=0, le=2**62)]


class Reset(Struct, tag=True):
    """Drop what was learned from overheard speech, and the calibration recordings too if asked."""

    name: str
    calibration: bool = False


class Learn(Struct, tag=True):
    """Save a model's learning. People are named by token, so that none of it lands after a reset."""

    by_token: dict[str, Derived]


class SaveStatistics(Struct, tag=True):
    """Keep the statistics that a new model has extracted from stored recordings, for its next start."""

    by_recording: dict[int, Derived]


class AddPractice(Struct, tag=True):
    """Add tries and own targets. A try replaces one of the same time, and a target one of the same label."""

    token: str
    tries: list[TryRecord] = []
    targets: list[OwnTarget] = []


class ErasePractice(Struct, tag=True):
    """Erase one own target, the kept sound of one try, some tries, or every try and target."""

    name: str
    target: str | None = None  # its label
    sound: Annotated[int, Meta(ge=0, le=2**62)] | None = None  # the try's number
    tries: list[UnixTime] = []  # by their times
    everything: bool = False


type Change = Add | Rename | Forget | Remove | Reset | Learn | SaveStatistics | AddPractice | ErasePractice
