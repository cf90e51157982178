"""JSON lines: the daemon's own messages, in order of time."""

from bisect import bisect_right
from pathlib import Path
from typing import IO

import msgspec

from tractd.analysis import Analyser, Sound
from tractd.protocol import encoding, speaker_messages
from tractd.protocol.messages import Features, Message


def write(analyser: Analyser, sound: Sound, label: str, out: IO[bytes]) -> None:
    encode_lines = msgspec.json.Encoder().encode_lines
    articulation = encoding.ArticulationEncoder(analyser.models.reference)
    for frames, shapes, events in analyser.results(sound):
        pairs: list[Message] = [Message(0)] * (2 * len(frames))
        pairs[::2], pairs[1::2] = encoding.features(frames, label), articulation(shapes, label)
        indices, done = frames["index"].tolist(), 0
        messages: list[Message] = []
        for event in events:
            due = max(done, 2 * bisect_right(indices, event.frame))
            messages += pairs[done:due]
            messages.append(speaker_messages.message(event, label))
            done = due
        out.write(encode_lines(messages + pairs[done:]))


def is_analysis_of(path: Path, source: str) -> bool:
    """Whether a file holds earlier messages about this recording, and so nothing that cannot be made again."""
    with path.open("rb") as file:
        first = file.readline(10_000)
    try:
        return Path(msgspec.json.decode(first, type=Features).stream).samefile(source)
    except msgspec.DecodeError, ValueError, OSError:
        return False
