"""Reads one speaker's recordings and their articulatory tracks into frames and matching rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import RATE, Frames, centre_seconds
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.contracts import Progress
from tractd.models.mixture import Floats
from tractd.training import tracks

LONGEST_SECONDS, MOST_HOURS = 1800, 3
SLACK_SECONDS, SLACK = 0.5, 0.15  # by more than both of these, a track's length means a wrong rate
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
    if not recordings:
        raise TractdError(f"{folder} holds no recordings; give a folder of audio files, each beside its track")
    for done, path in enumerate(recordings):
        progress("reading", done, len(recordings))
        found = [beside[key] for suffix in tracks.SUFFIXES if (key := (path.parent, path.stem, suffix)) in beside]
        if not found:
            raise TractdError(f"{path} has no track; put {path.stem}.csv or {path.stem}.npy beside it, or remove it")
        channels, values = tracks.read_track(found[0], channels)
        samples = read_mono(path, LONGEST_SECONDS)
        seconds, ends = len(samples) / RATE, offset_seconds + len(values) / track_rate
        if abs(ends - seconds) > max(SLACK_SECONDS, SLACK * seconds) + abs(offset_seconds):
            lengths = f"{found[0]} lasts {len(values) / track_rate:.1f} s and its recording {seconds:.1f} s"
            raise TractdError(f"at {track_rate:g} samples a second {lengths}; check --track-rate and --offset")
        if (total := total + seconds) > 3600 * MOST_HOURS:
            raise TractdError(f"{folder} holds over {MOST_HOURS} hours; train on a part of it")
        frames = frames_of(samples)
        track = tracks.at_times(values, track_rate, centre_seconds(frames["index"]) - offset_seconds)
        text = beside.get((path.parent, path.stem, ".txt"))
        words = " ".join(text.read_text("utf-8-sig", "replace").split())[:LONGEST_TEXT] if text else ""
        sentences.append(Sentence(path.stem, words or path.stem, frames, track))
    progress("reading", len(recordings), len(recordings))
    return list(channels or ()), sentences
