"""What the formant network learns from: synthetic frames with known formants, and real ones with a bound on F3."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tractd.dsp import phone_network
from tractd.dsp.audiofile import read_mono
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.formant_network import CUES, TYPICAL_LOG_HZ, UNIT, WEIGHTS
from tractd.dsp.frames import HOP_SAMPLES, RATE, Frames, centre_seconds
from tractd.dsp.frontend import BATCH_FRAMES, FrontEnd
from tractd.dsp.phone_labels import parse_labels
from tractd.dsp.phones import VOWELS
from tractd.errors import TractdError
from tractd.models.contracts import Progress
from tractd.text.textgrid import read_tier, textgrid_of
from tractd.training.synthetic_speech import STEPS_PER_SECOND, babble, recorded, talker

_KEPT_SHARE = 0.6  # neighbouring frames teach much the same
_PACES = (1.5, 1.5, 1.2, 1.0, 0.8, 0.4, 0.1)  # running speech, careful words and held vowels

# F3 over the speaker's median in vowels. The first is usual for real /r/; nearly all else lies above the second.
_RHOTIC_AT_MOST, _PLAIN_AT_LEAST = 0.72, 0.82
_RHOTIC_ACCENT = 0.8  # a speaker whose ER is typically above this drops their /r/, so their labels teach nothing
_SHORTEST_R_SECONDS = 0.045  # a shorter one is the aligner's way to skip a phone
_COLOURED_SECONDS = 0.08  # F3 is on its way to or from /r/ this near to it
_PLAIN_KEPT_SHARE = 0.4
_LONGEST_SECONDS = 3600


class Examples(NamedTuple):
    cues: NDArray  # (frames, CUES) as the front end itself computes them
    targets: NDArray  # in the units of the network's outputs: F1-F4 (frames, 4), or a bound on F3 (frames,)


def synthetic_examples(rng: Generator, count: int, progress: Progress) -> Examples:
    cues, targets = np.empty((count, CUES), np.float16), np.empty((count, 4), np.float32)
    done = 0
    while done < count:
        front_end, first_step = _front_end(np.zeros(WEIGHTS, np.float32)), 0
        for _ in range(rng.integers(1, 3)):  # a second talker teaches it to let go of the first
            said = babble(rng, rng.uniform(1, 3), *talker(rng), pace=rng.choice(_PACES))
            samples = Conditioner(RATE, 1).push(recorded(rng, said.samples))
            for frames, heard in _frames_and_cues(front_end, samples):
                steps = np.round(centre_seconds(frames["index"]) * STEPS_PER_SECOND).astype(int) - first_step
                usable = frames["voiced"] & (steps >= 0) & np.isfinite(said.f0_hz[steps])
                kept = np.flatnonzero(usable & (rng.random(len(frames)) < _KEPT_SHARE))[: count - done]
                rows = slice(done, done + len(kept))
                cues[rows], targets[rows] = heard[kept], (np.log(said.formants_hz[steps[kept]]) - TYPICAL_LOG_HZ) / UNIT
                done += len(kept)
            first_step += len(said.f0_hz)
        progress("Synthesising voices", done, count)
    return Examples(cues, targets)


def real_examples(
    rng: Generator, recordings: Sequence[Path], weights: NDArray, progress: Progress
) -> tuple[Examples, Examples]:
    """Frames of /r/ with the most that F3 may be, and frames far from /r/ with the least.

    Each recording is one speaker's, beside a TextGrid of `phones`. A network of these `weights` finds their usual F3.
    """
    rhotic, plain = [], []
    for done, path in enumerate(recordings, 1):
        blocks = list(_frames_and_cues(_front_end(weights), read_mono(path, _LONGEST_SECONDS)))
        frames, cues = map(np.concatenate, zip(*blocks, strict=True))
        phones, f3 = _phones_of_frames(path, frames), frames["formants"][:, 2]
        in_r, elsewhere = np.isin(phones, ("R", "ER")), ~np.isin(phones, ("R", "ER", ""))
        usual_hz = np.median(f3[elsewhere & np.isin(phones, VOWELS)])
        if np.median(f3[phones == "ER"]) < _RHOTIC_ACCENT * usual_hz:
            rhotic.append(_bounded(cues[in_r], _RHOTIC_AT_MOST * usual_hz))
        plain.append(_bounded(cues[elsewhere & (rng.random(len(f3)) < _PLAIN_KEPT_SHARE)], _PLAIN_AT_LEAST * usual_hz))
        progress("Reading real speech", done, len(recordings))
    if not rhotic:
        raise TractdError("no recording has an ER with a low F3; give aligned speech in a rhotic accent of English")
    return _joined(rhotic), _joined(plain)


def _front_end(weights: NDArray) -> FrontEnd:
    return FrontEnd(formant_weights=weights, phone_weights=phone_network.OFF)


def _frames_and_cues(front_end: FrontEnd, samples: NDArray) -> Iterator[tuple[Frames, NDArray]]:
    for block in np.array_split(samples, 1 + len(samples) // ((BATCH_FRAMES - 1) * HOP_SAMPLES)):
        frames = front_end.push(block)
        yield frames, front_end.cues[: len(frames)].astype(np.float16)


def _phones_of_frames(path: Path, frames: Frames) -> NDArray:
    """(frames,): the phone of each voiced frame, but "" around /r/, of which only the middle half is kept."""
    intervals, times = read_tier(textgrid_of(path), "phones"), centre_seconds(frames["index"])
    labels, phones = parse_labels(interval.label for interval in intervals), np.full(len(frames), "", "U5")
    known = [(start, end, labels[label].phone or "") for start, end, label in intervals if label in labels]
    rhotics = [interval for interval in known if interval[2] in ("R", "ER")]
    coloured = [(start - _COLOURED_SECONDS, end + _COLOURED_SECONDS, "") for start, end, _ in rhotics]
    middles = [((3 * a + b) / 4, (a + 3 * b) / 4, phone) for a, b, phone in rhotics if b - a > _SHORTEST_R_SECONDS]
    for start, end, phone in known + coloured + middles:
        phones[slice(*times.searchsorted([start, end]))] = phone
    return np.where(frames["voiced"], phones, "")


def _bounded(cues: NDArray, f3_hz: float) -> Examples:
    return Examples(cues, np.full(len(cues), (np.log(f3_hz) - TYPICAL_LOG_HZ[2]) / UNIT[2], np.float32))


def _joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
