"""Cuts a stream into tries: stretches of speech, a word or a held sound each, with a pause on either side."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import phones
from tractd.dsp.audiofile import Sound, mono_blocks
from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, HOP_SAMPLES, Frames
from tractd.dsp.frontend import FrontEnd, frames_of
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.practice.hindsight import held_phones, held_sounds, phones_in_hindsight

PAUSE_FRAMES = 22  # longer than the closure of a stop, and shorter than the breath between two words
MARGIN_FRAMES = 20  # kept on each side, since a soft /f/ or a burst can lie outside what is heard as speech
LEAST_MARGIN_FRAMES = 10  # in which to measure the noise
LEAST_FRAMES = 9  # of speech; less is a click, or the release of a word's last stop
LONGEST_FRAMES = 10 * FRAMES_PER_SECOND  # a sound that goes on is cut here
# Speech this far below the talker's recent peak is an echo or a breath, unless it is a fricative.
RANGE_DB, PEAK_FALL_DB = 25.0, 0.1  # the fall is for each frame
_FRICATIVES = [phones.INDEX[phone] for phone in phones.FRICATIVES]
_SILENT = np.arange(len(phones.PHONES)) == phones.SILENCE


@dataclass(frozen=True, eq=False)
class Try:
    frames: Frames  # with the margins
    samples: NDArray[np.float32]  # under those frames
    span: tuple[int, int]  # the stream's index of the first frame of speech, and one past the last

    @cached_property
    def held(self) -> list[slice]:
        return held_sounds(self.frames)

    @cached_property
    def phones(self) -> NDArray[np.float32]:
        """Each frame's probabilities (frames, PHONES), with hindsight, and the same throughout a held sound."""
        found = phones_in_hindsight(self.frames)
        for held in self.held:
            mean = held_phones(found, self.frames["speech"], self.samples, held)
            found[held] = np.where(self.frames["speech"][held, None], mean, _SILENT)
        return found

    @property
    def background(self) -> NDArray[np.float32]:
        """The samples of the margin before the speech, which unlike the one after has no echo of it."""
        return self.samples[: max(0, self.span[0] - int(self.frames["index"][0])) * HOP_SAMPLES]

    @cached_property
    def noise_db(self) -> float:
        """The level on either side of the speech. A recording that was trimmed to the word shows none."""
        margins = self.frames["level_db"][
            (self.frames["index"] < self.span[0]) | (self.frames["index"] >= self.span[1])
        ]
        return float(np.percentile(margins, 20)) if len(margins) >= LEAST_MARGIN_FRAMES else -np.inf

    @property
    def snr_db(self) -> float:
        """Of the try's loudest tenth."""
        return float(np.percentile(self.frames["level_db"], 90)) - self.noise_db

    def probability(self, *names: str) -> NDArray[np.float32]:
        """That each frame (frames,) is one of these phones."""
        return self.phones[:, [phones.INDEX[name] for name in names]].sum(axis=1)


class TryCutter:
    """Gives each try PAUSE_FRAMES after it ends. How the input is cut makes no difference."""

    def __init__(self) -> None:
        self._front_end = FrontEnd()
        self._samples = RecentSamples()
        self.sample_count = 0
        self._before: deque[np.void] = deque(maxlen=MARGIN_FRAMES)  # the latest frames
        self._open: list[np.void] = []  # the try that is under way
        self._spoken: list[int] = []  # the indices of its frames of speech
        self._peak_db = -np.inf

    def push(self, samples: NDArray[np.float32]) -> list[Try]:
        """The tries that end in these conditioned samples (samples,)."""
        self._samples.append(self.sample_count, samples)
        self.sample_count += len(samples)
        return self._cut(self._front_end.push(samples))

    def flush(self) -> list[Try]:
        """End the stream."""
        return self._cut(self._front_end.flush()) + self._close()

    def latest(self, count: int) -> Try | None:
        """Up to that many of the last frames of the try that is under way."""
        if len(self._spoken) < LEAST_FRAMES:
            return None
        return self._try(np.array(self._open[-count:], FRAME))

    def _cut(self, frames: Frames) -> list[Try]:
        tries = []
        for frame, spoken in zip(frames, self._are_spoken(frames), strict=True):
            index = int(frame["index"])
            if spoken:
                self._open = self._open or list(self._before)
                self._spoken.append(index)
            if self._spoken:
                self._open.append(frame)
                if index - self._spoken[-1] == PAUSE_FRAMES or len(self._open) == LONGEST_FRAMES:
                    tries += self._close()
            self._before.append(frame)
        return tries

    def _are_spoken(self, frames: Frames) -> list[bool]:
        fricatives = frames["phones"][:, _FRICATIVES].sum(axis=1) > 0.5
        spoken = []
        for speech, level_db, fricative in zip(frames["speech"], frames["level_db"].tolist(), fricatives, strict=True):
            self._peak_db = max(self._peak_db - PEAK_FALL_DB, level_db if speech else -np.inf)
            spoken.append(speech and (fricative or level_db > self._peak_db - RANGE_DB))
        return spoken

    def _try(self, frames: Frames) -> Try:
        samples = self._samples.of_frames(frames["index"][0], frames["index"][-1] + 1)
        return Try(frames, samples, (self._spoken[0], self._spoken[-1] + 1))

    def _close(self) -> list[Try]:
        tries = []
        if len(self._spoken) >= LEAST_FRAMES:
            frames = np.array(self._open, FRAME)
            tries.append(self._try(frames[frames["index"] <= self._spoken[-1] + MARGIN_FRAMES]))
        self._open, self._spoken = [], []
        return tries


def whole_try(samples: NDArray[np.float32]) -> Try:
    """The try of which these samples (samples,) were kept."""
    frames = frames_of(samples)
    return Try(frames, samples, (0, len(frames)))


def tries_in(sound: Sound, channel: int | None = None) -> Iterator[Try]:
    """The tries of a recording, in flat memory."""
    cutter = TryCutter()
    for block in mono_blocks(sound, channel):
        yield from cutter.push(block)
    yield from cutter.flush()
