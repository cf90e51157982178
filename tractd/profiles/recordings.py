"""Lists a person's stored recordings, and which of them are damaged."""

from typing import NamedTuple

from tractd.dsp.frames import RATE
from tractd.errors import TractdError
from tractd.profiles.serialisation import from_flac
from tractd.profiles.store import Store


class Summary(NamedTuple):
    number: int  # by which it is removed
    prompt: str | None  # None for an enrolment
    added: float | None  # Unix time, if it is known
    seconds: float | None  # None if it is damaged


def summaries(store: Store, name: str) -> list[Summary]:
    """Oldest first. Each recording is decoded, so that damage shows."""
    recordings = store.recordings(name).items()
    return [Summary(number, one.prompt, one.added, _seconds(one.flac)) for number, one in recordings]


def _seconds(flac: bytes) -> float | None:
    try:
        return round(len(from_flac(flac)) / RATE, 1)
    except TractdError:
        return None
