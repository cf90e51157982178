"""The typed requests that change the profile store, with their limits."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

MOST_RECORDINGS = 1000  # for one person
MOST_PROFILE_BYTES = 200_000_000  # one person's audio; about an hour and a half

Stage: TypeAlias = Literal["identifier", "mapper"]
Packed: TypeAlias = Annotated[bytes, Meta(max_length=20_000_000)]  # arrays, as `packing.pack` leaves them


class Derived(Struct):
    """Arrays, and the versions that made them."""

    source: Annotated[str, Meta(max_length=200)]
    arrays: Packed


class Recording(Struct):
    """Sound that a person gave on purpose."""

    prompt: Annotated[str, Meta(max_length=255)] | None  # what a calibration recording says; None for an enrolment
    flac: bytes
    evidence: dict[Stage, Derived] = {}  # what each stage's model made of it; can always be made again


class Profile(Struct):
    name: str
    recordings: Annotated[list[Recording], Meta(min_length=1, max_length=MOST_RECORDINGS)]
    learned: dict[Stage, Derived] = {}


class Add(Struct, tag=True):
    """Add recordings to a person, who may be new. A recording replaces the earlier one of the same prompt."""

    profile: Profile
    must_be_new: bool = False


class Rename(Struct, tag=True):
    name: str
    new_name: str


class Forget(Struct, tag=True):
    name: str


class Reset(Struct, tag=True):
    """Drop what was learned from overheard speech, and the calibration recordings too if asked."""

    name: str
    calibration: bool = False


class Learn(Struct, tag=True):
    """Save a stage's learning. People are named by token, so that none of it lands after a reset."""

    stage: Stage
    by_token: dict[str, Derived]


class Rederive(Struct, tag=True):
    """Replace a person's evidence, by recording, after a model changed."""

    token: str
    stage: Stage
    by_recording: dict[int, Derived]


Change: TypeAlias = Add | Rename | Forget | Reset | Learn | Rederive
