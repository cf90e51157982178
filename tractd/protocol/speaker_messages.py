"""The identifier's guesses and turns as public messages, for the daemon and for `analyze` alike."""

from typing import Any

from msgspec import UNSET

from tractd.dsp.frames import FRAMES_PER_SECOND, centre_seconds
from tractd.models.contracts import Guess, Turn
from tractd.protocol import messages
from tractd.protocol.messages import VERSION


def scores(guess: Guess) -> list[messages.Score]:
    return [messages.Score(name, round(float(score), 3)) for name, score in guess.scores]


def edge_seconds(index: Any) -> Any:
    """Where a frame, or each of an array, begins: it stands for the 10 ms around its centre."""
    return centre_seconds(index) - 0.5 / FRAMES_PER_SECOND


def turn_seconds(turn: Turn) -> tuple[float, float]:
    return round(edge_seconds(int(turn.start)), 4), round(edge_seconds(int(turn.end)), 4)


def message(event: Guess | Turn, stream: str, origin: float | None = None) -> messages.Speaker | messages.Turn:
    confidence = round(float(event.confidence), 3)
    if isinstance(event, Turn):
        start, end = turn_seconds(event)
        time = origin + end if origin else UNSET
        return messages.Turn(VERSION, stream, start, end, event.name, confidence, time, event.voice)
    frame, speech = int(event.frame), bool(event.speech)
    t = centre_seconds(frame)
    time = origin + t if origin else UNSET
    return messages.Speaker(VERSION, stream, frame, t, speech, event.name, confidence, scores(event), time, event.voice)
