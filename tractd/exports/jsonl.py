"""JSON lines: the daemon's own messages, in order of time."""

from bisect import bisect_right
from io import BytesIO
from pathlib import Path
from typing import IO

import msgspec

from tractd.analysis import Analyser, Sound
from tractd.protocol import encoding, speaker_messages
from tractd.protocol.messages import Features, json_line


def write(analyser: Analyser, sound: Sound, label: str, out: IO[bytes]) -> None:
    for frames, shapes, events in analyser.results(sound):
        pairs = [b""] * (2 * len(frames))
        pairs[::2] = BytesIO(encoding.features(frames, label)).readlines()
        pairs[1::2] = BytesIO(encoding.articulation(shapes, label)).readlines()
        indices, done = frames["index"].tolist(), 0
        lines: list[bytes] = []
        for event in events:
            due = max(done, 2 * bisect_right(indices, event.frame))
            lines += pairs[done:due]
            lines.append(json_line(speaker_messages.message(event, label)))
            done = due
        out.write(b"".join(lines + pairs[done:]))


def is_analysis_of(path: Path, source: str) -> bool:
    """Whether a file holds earlier messages about this recording, and so nothing that cannot be made again."""
    with path.open("rb") as file:
        first = file.readline(10_000)
    try:
        return Path(msgspec.json.decode(first, type=Features).stream).samefile(source)
    except msgspec.DecodeError, ValueError, OSError:
        return False
