"""Batches frames that nobody waits for, since waking the processes costs far more than their arithmetic."""

import numpy as np

from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, HOP_SAMPLES

BATCH_AFTER_FRAMES = 2 * FRAMES_PER_SECOND  # longer than a pause within speech
SILENT_BATCH_SAMPLES = 8 * HOP_SAMPLES
IDENTIFIER_BATCH_FRAMES = 10  # it decides no more often
ONSET_RATIO = 2.0  # of power; speech is only ever found further above the background than this
SMOOTHING = 0.05  # of each block in the background's power

_SPEECH_FLAGS = slice(FRAME.fields["speech"][1], None, FRAME.itemsize)  # type: ignore[index]
_NOTHING = np.zeros(0, np.float32)


class Batcher:
    """Holds samples back while nobody subscribes to single frames, and in a long silence.

    Silence is released as soon as a block is louder, so that a subscriber never waits for speech.
    """

    def __init__(self) -> None:
        self._held: list[np.ndarray] = []
        self._held_samples = 0
        self._silent_frames = 0
        self._background = 0.0

    def push(self, samples: np.ndarray, frames_wanted: bool) -> np.ndarray | None:
        """The samples to analyse now, if any."""
        if frames_wanted and self._silent_frames < BATCH_AFTER_FRAMES:
            return np.concatenate((self.flush(), samples)) if self._held else samples
        self._held.append(samples)
        self._held_samples += len(samples)
        if not frames_wanted:
            return self.flush() if self._held_samples >= IDENTIFIER_BATCH_FRAMES * HOP_SAMPLES else None
        power = float(samples.dot(samples)) / (len(samples) or 1)
        onset = power > ONSET_RATIO * self._background
        self._background += SMOOTHING * (power - self._background)
        return self.flush() if onset or self._held_samples >= SILENT_BATCH_SAMPLES else None

    def flush(self) -> np.ndarray:
        held, self._held, self._held_samples = self._held, [], 0
        return np.concatenate(held) if held else _NOTHING

    def note(self, frames: bytes) -> None:
        """Count the silent frames, from the speech flags in the frames' bytes."""
        flags = frames[_SPEECH_FLAGS]
        self._silent_frames = 0 if any(flags) else self._silent_frames + len(flags)
