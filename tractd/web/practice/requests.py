"""The page's requests about practice."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

type Number = Annotated[int, Meta(ge=0, le=2**62)]


class ChooseTarget(Struct, tag=True):
    """Choose the target and the learner, who is a guest if None."""

    target: str | None = None
    person: str | None = None
    listen: bool = False  # cut tries even with no target, so that a teacher's sound can be kept as one


class KeepTry(Struct, tag=True):
    """Make a recent try into one of the learner's own targets."""

    attempt: Number
    label: str
    audio: bool = False


class DropTry(Struct, tag=True):
    """Take a recent try out of the record."""

    attempt: Number


class DropTarget(Struct, tag=True):
    key: str


class KeepAudio(Struct, tag=True):
    attempt: Number


class DropAudio(Struct, tag=True):
    kept: Number


class Replay(Struct, tag=True):
    """The sound and the articulation of a recent try, an own target or a kept sound."""

    attempt: Number | None = None
    target: str | None = None
    kept: Number | None = None


class Progress(Struct, tag=True):
    person: str


class Csv(Struct, tag=True):
    person: str | None  # None for whoever is practising
    table: Literal["tries", "progress", "session"]


type PracticeRequest = ChooseTarget | KeepTry | DropTry | DropTarget | KeepAudio | DropAudio | Replay | Progress | Csv
