"""Reads one speaker's recordings and their articulatory tracks into frames and matching rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import RATE, Frames, centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.contracts import Progress
from tractd.models.mixture import Floats
from tractd.text import read_text
from tractd.training import tracks

LONGEST_SECONDS, MOST_HOURS = 1800, 3
SLACK_SECONDS, SLACK = 0.5, 0.15  # by more than both of these, a track's length means a wrong rate
# With no clock to confirm the rate, most tracks must fit better than this: a phone's length, and a share.
FIT_SECONDS, FIT = 0.06, 0.01
CLOCK_TOLERANCE = 0.01  # a clock may be rounded to 10 ms over a short sentence
LONGEST_TEXT = 300


class Sentence(NamedTuple):
    key: str
    text: str
    frames: Frames
    track: Floats  # (frames, channels), NaN in dropouts


def read_corpus(
    folder: Path, track_rate: float, offset_seconds: float, channels: Sequence[str] | None, progress: Progress
) -> tuple[list[str], list[Sentence]]:
    """The channels' names and the sentences. A track's first sample was taken `offset_seconds` into its recording."""
    if not (1 <= track_rate <= 100_000 and abs(offset_seconds) <= LONGEST_SECONDS):
        raise TractdError("the track rate must be 1 to 100000 samples a second, and the offset within the recording")
    beside = {(path.parent, path.stem, path.suffix.lower()): path for path in folder.rglob("*")}
    recordings, sentences, total = audio_files(folder), [], 0.0
    unconfirmed = []  # the lengths of each track that has no clock, and of its recording
    if not recordings:
        raise TractdError(f"{folder} holds no recordings; give a folder of audio files, each beside its track")
    for done, path in enumerate(recordings):
        progress("reading", done, len(recordings))
        found = [beside[key] for suffix in tracks.SUFFIXES if (key := (path.parent, path.stem, suffix)) in beside]
        if not found:
            raise TractdError(f"{path} has no track; put {path.stem}.csv or {path.stem}.npy beside it, or remove it")
        channels, values, clock_steps = tracks.read_track(found[0], channels)
        samples = read_mono(path, LONGEST_SECONDS)
        seconds, ends = len(samples) / RATE, offset_seconds + len(values) / track_rate
        if abs(ends - seconds) > max(SLACK_SECONDS, SLACK * seconds) + abs(offset_seconds):
            lengths = f"{found[0]} lasts {len(values) / track_rate:.1f} s and its recording {seconds:.1f} s"
            raise TractdError(f"at {track_rate:g} samples a second {lengths}; check --track-rate and --offset")
        if not _clock_confirms(track_rate, clock_steps, found[0]):
            unconfirmed.append((len(values) / track_rate, seconds))
        if (total := total + seconds) > 3600 * MOST_HOURS:
            raise TractdError(f"{folder} holds over {MOST_HOURS} hours; train on a part of it")
        frames = frames_of(samples)
        track = tracks.at_times(values, track_rate, centre_seconds(frames["index"]) - offset_seconds)
        text = beside.get((path.parent, path.stem, ".txt"))
        words = _prompt(text) if text else ""
        sentences.append(Sentence(path.stem, words or path.stem, frames, track))
    progress("reading", len(recordings), len(recordings))
    if unconfirmed:
        _check_lengths(np.array(unconfirmed), track_rate, offset_seconds)
    return list(channels or ()), sentences


def _prompt(path: Path) -> str:
    try:
        return " ".join(read_text(path).split())[:LONGEST_TEXT]
    except ValueError as error:
        raise TractdError(f"cannot read the prompt {path}; save it as UTF-8") from error


def _clock_confirms(rate: float, steps: list[float], path: Path) -> bool:
    """Whether a clock in seconds or a part of one agrees with the rate. One in seconds that does not is an error."""
    for step in steps:
        if step != 1 and any(abs(step * rate / unit - 1) < CLOCK_TOLERANCE for unit in (1, 1e3, 1e6, 1e9)):
            return True
    for step in steps:
        if 0.1 < step * rate < 10 and step < 0.1:
            found = f"the clock in {path} gives {1 / step:.4g} samples a second, not {rate:g}"
            raise TractdError(f"{found}; check --track-rate, and that no rows are missing")
    return False


def _check_lengths(lengths: Floats, rate: float, offset_seconds: float) -> None:
    """Refuse a rate at which tracks and recordings (sentences, 2) differ in length, unless by a steady margin."""
    track, audio = lengths.T
    misfit = min(abs(np.median(track - audio + shift)) for shift in (0, offset_seconds))
    ratio = np.median(track / np.maximum(audio - offset_seconds, FIT_SECONDS))
    steady_margin = np.std(track - audio) < 0.5 * np.std(track - ratio * audio) - 1 / rate
    if misfit > max(FIT_SECONDS, FIT * np.median(audio)) and not steady_margin:
        found = f"at {rate:g} samples a second the tracks and their recordings differ in length by {misfit:.2f} s"
        remedy = "check --track-rate and --offset, or give each track a column of seconds"
        raise TractdError(f"{found}, and {rate * ratio:.4g} would fit; {remedy}")
