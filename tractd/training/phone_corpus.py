"""Reads recordings with the phones that their TextGrids give, or that a network finds in them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import phones, spectrum
from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import HOP_SAMPLES, RATE, WINDOW_SAMPLES
from tractd.dsp.frontend import frames_of
from tractd.dsp.jit import kernel
from tractd.dsp.phone_labels import parse_labels
from tractd.errors import TractdError
from tractd.models.contracts import Progress
from tractd.text.textgrid import Interval, Tier, read_tiers, textgrid_of

UNKNOWN = -1  # in place of a label: such frames teach nothing
MOST_HOURS = 20  # the corpus is held in memory, at 230 MB an hour
OVERRUN_SECONDS = 0.5  # phones that end further past their recording belong to another
# A pause this long and nearly as loud as the recording is speech that the aligner left out.
UNALIGNED_SAMPLES, UNALIGNED_SHARE = RATE // 2, 0.4
SURE, LEAST_FRAMES = 0.5, 3  # a phone that the network finds is kept if it is this likely and this long
FOUND_WEIGHT = 0.2  # such labels are worse than an aligner's


class Aligned(NamedTuple):
    """Conditioned samples, cut into phones from end to end."""

    samples: NDArray[np.float32]
    bounds: NDArray[np.int64]  # (intervals + 1,) in samples, from 0 to their number
    phones: NDArray[np.int64]  # (intervals,) into PHONES, or UNKNOWN
    weight: float = 1.0  # how often it is drawn, for its length

    def places(self, samples: NDArray) -> NDArray[np.intp]:
        """The interval in which each of these sample numbers lies."""
        return np.searchsorted(self.bounds[1:-1], samples, "right")

    def cut(self, start: int, end: int) -> Self:
        end = min(end, len(self.samples))
        first, last = np.searchsorted(self.bounds, start, "right") - 1, np.searchsorted(self.bounds, end)
        bounds = self.bounds[first : last + 1].clip(start, end) - start
        return self._replace(samples=self.samples[start:end], bounds=bounds, phones=self.phones[first:last])

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        lengths = np.concatenate([np.diff(piece.bounds) for piece in pieces])
        samples = np.concatenate([piece.samples for piece in pieces])
        return cls(samples, np.append(0, np.cumsum(lengths)), np.concatenate([piece.phones for piece in pieces]))


def read_corpus(folder: Path, progress: Progress) -> tuple[list[Aligned], list[NDArray[np.float32]]]:
    """The recordings in and below a folder that have a TextGrid, and the samples of those that have none."""
    paths = audio_files(folder)
    # Every label is checked before the first recording is decoded.
    labelled = {path: _read_phones(textgrid_of(path)) for path in paths if textgrid_of(path).exists()}
    if not any(labelled.values()):
        raise TractdError(f"no recording in {folder} has aligned phones; put each one's TextGrid beside it")
    aligned, bare, hours = [], [], 0.0
    for done, path in enumerate(paths, 1):
        samples = read_mono(path, MOST_HOURS * 3600)
        if (hours := hours + len(samples) / RATE / 3600) > MOST_HOURS:
            raise TractdError(f"{folder} holds over {MOST_HOURS} hours; train on a part of it, with many speakers")
        if labelled.get(path):
            aligned.append(_align(samples, labelled[path], path))
        elif len(samples) >= RATE:
            bare.append(samples)
        progress("reading phones", done, len(paths))
    return aligned, bare


def _read_phones(path: Path) -> list[tuple[Interval, int]]:
    """Each labelled interval of the phone tiers, with its index into PHONES or UNKNOWN."""
    intervals = sorted(interval for tier in _phone_tiers(path) for interval in tier.intervals)
    labels = parse_labels(interval.label for interval in intervals)
    for start, _, label in intervals:
        if label not in labels:
            raise TractdError(
                f"{path} has the label {label!r} at {start:.2f} s, which is not a phone in ARPAbet or IPA; "
                "write the nearest one, or `spn` to skip it"
            )
    return [(interval, phones.INDEX.get(labels[interval.label].phone or "", UNKNOWN)) for interval in intervals]


def _phone_tiers(path: Path) -> list[Tier]:
    """Those with "phon" in their names, as in "Ann - phones", or else the only tier."""
    tiers = read_tiers(path)
    named = [tier for tier in tiers if "phon" in tier.name.lower()]
    if not named and len(tiers) != 1:
        raise TractdError(
            f"{path} has the tiers {[tier.name for tier in tiers]}; call the one with the phones 'phones'"
        )
    return named or tiers


def _align(samples: NDArray[np.float32], labelled: list[tuple[Interval, int]], path: Path) -> Aligned:
    if labelled[-1][0].end > len(samples) / RATE + OVERRUN_SECONDS or not len(samples):
        raise TractdError(f"the phones in {textgrid_of(path)} go on after {path.name} ends; align it again")
    spans = np.rint(RATE * np.array([interval[:2] for interval, _ in labelled])).clip(0, len(samples)).astype(np.int64)
    bounds = np.unique([0, *spans.ravel(), len(samples)])
    labels = np.full(len(bounds) - 1, phones.SILENCE)
    for (first, end), (_, phone) in zip(np.searchsorted(bounds, spans), labelled, strict=True):
        if phone != phones.SILENCE:  # where two talkers' phones overlap, neither is known
            labels[first:end] = np.where(labels[first:end] == phones.SILENCE, phone, UNKNOWN)
    loud = UNALIGNED_SHARE * samples.std()
    for n in np.flatnonzero((labels == phones.SILENCE) & (np.diff(bounds) > UNALIGNED_SAMPLES)):
        if samples[bounds[n] : bounds[n + 1]].std() > loud:
            labels[n] = UNKNOWN
    return Aligned(samples, bounds, labels)


def find_phones(samples: NDArray[np.float32], weights: NDArray) -> Aligned:
    """A recording of speech, labelled by a network's hindsight wherever that is sure."""
    shares = frames_of(samples, weights)["phones_behind"][phones.BEHIND_FRAMES :]
    padded = np.pad(shares, ((1, 1), (0, 0)), "edge")
    best = (padded[:-2] + padded[1:-1] + padded[2:]).argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    lengths = np.diff(starts, append=len(best))
    likelihoods = np.add.reduceat(shares[np.arange(len(best)), best], starts) / lengths
    sure = (likelihoods >= SURE) & (lengths >= LEAST_FRAMES) & (best[starts] != phones.NOISE)
    bounds = np.array([0, *(starts[1:] * HOP_SAMPLES + (WINDOW_SAMPLES - HOP_SAMPLES) // 2), len(samples)])
    return Aligned(samples, bounds, np.where(sure, best[starts], UNKNOWN), FOUND_WEIGHT)


def log_energies(samples: NDArray, hop_samples: int = HOP_SAMPLES) -> NDArray[np.float32]:
    """The front end's log energies (frames, BANDS), at any spacing of the frames."""
    logs = np.empty((max(0, (len(samples) - WINDOW_SAMPLES) // hop_samples + 1), spectrum.BANDS), np.float32)
    _log_energies(np.append(0.0, samples), hop_samples, np.zeros(1, spectrum.SPECTRA), logs)
    return logs


@kernel
def _log_energies(signal: NDArray, hop_samples: int, spectra: NDArray, logs: NDArray) -> None:
    for i in range(len(logs)):
        spectrum.analyse(signal[i * hop_samples :], spectra[0])
        for k in range(spectrum.BANDS):
            logs[i, k] = spectra[0].logs[spectrum.MEL_FILTERS + k]
