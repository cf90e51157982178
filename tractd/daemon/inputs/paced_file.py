"""A recording, played at the pace of speech."""

import time
from collections.abc import Iterator

from tractd.daemon.inputs import Chunk
from tractd.daemon.shared_state import InputPosition
from tractd.dsp.audiofile import AudioFile
from tractd.dsp.frames import FRAMES_PER_SECOND


class PacedFile:
    def __init__(self, path: str, position: InputPosition) -> None:
        self._file = AudioFile(path)
        self._position = position
        self.rate, self.channels = self._file.rate, self._file.channels

    def __iter__(self) -> Iterator[Chunk]:
        step, due = self.rate // FRAMES_PER_SECOND, time.monotonic()
        with self._file as file:
            for block in file.blocks(seconds=1, start_seconds=self._position.samples / self.rate):
                for start in range(0, len(block), step):
                    samples = block[start : start + step]
                    due += len(samples) / self.rate
                    time.sleep(max(0, due - time.monotonic()))
                    self._position.samples += len(samples)
                    yield Chunk(samples)
