"""Runs the front end and the mapper over one speaker's vowels, and nothing else of the recording."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.analysis.vowels.alignment import Token, overlapped, spans_of
from tractd.analysis.vowels.corpus import Corpus, Recording
from tractd.config.settings import Settings
from tractd.dsp import formant_points, phone_network
from tractd.dsp.audiofile import mono_blocks
from tractd.dsp.formant_points import PERCENTS
from tractd.dsp.frames import HOP_SAMPLES, RATE, WINDOW_SAMPLES, Frames
from tractd.dsp.frontend import FrontEnd
from tractd.errors import TractdError
from tractd.models.articulation import Mapper, Reference
from tractd.models.contracts import Person
from tractd.models.selection import Models

_CONTEXT_SECONDS = 0.25  # on each side of a vowel: enough for the trackers to settle
_EXCERPT_SECONDS = 20.0  # vowels whose contexts meet are analysed together, up to this long
_SAMPLE_TOKENS = 400  # a speaker's norms are learned from their first so many: about two minutes of talk
_USUAL_TOKENS = 5  # a vowel's usual formants are the median of at least this many
_UNKNOWN = np.full((len(PERCENTS), 3), np.nan)


class SpeakerNorms(NamedTuple):
    """What a speaker's other tokens say about them."""

    usual_hz: dict[str, NDArray]  # (points, 3) for each category of token
    person: Person | None  # their adapted articulation model


class Measured(NamedTuple):
    """One speaker's tokens in one recording."""

    speaker: str
    channel: int | None
    tokens: list[Token]
    values: NDArray  # (tokens,) of `values_dtype`


@lru_cache(maxsize=1)
def models_of(settings: Settings) -> Models:
    """Each process loads them once."""
    return Models(settings)


def values_dtype(reference: Reference) -> np.dtype:
    points = len(PERCENTS)
    return np.dtype(
        [
            ("f0", np.float32, points),
            ("formants", np.float32, (points, 3)),
            ("bandwidths", np.float32, (points, 3)),
            ("voiced_share", np.float32),  # NaN for a token that lies outside the recording
            ("params", np.float32, (len(reference.outputs),)),
            ("overlap", np.bool_),
        ]
    )


def learn_norms(corpus: Corpus, settings: Settings, speaker: str, recordings: Sequence[Recording]) -> SpeakerNorms:
    """The first pass, over the speaker's first tokens that nobody talks over."""
    analyser = _VowelAnalyser(models_of(settings), speaker, None)
    tracks: dict[str, list[NDArray]] = {}
    wanted = _SAMPLE_TOKENS
    for recording in recordings:
        with suppress(TractdError):  # the second pass reports a file that cannot be read
            transcripts, n = corpus.transcripts(recording), recording.speakers.index(speaker)
            tokens = transcripts.pop(n).tokens
            tokens = [tokens[i] for i in np.flatnonzero(~overlapped(tokens, transcripts))[:wanted]]
            for token, hz in zip(tokens, analyser.measure(recording, n, tokens)["formants"], strict=True):
                if np.isfinite(hz).all():
                    tracks.setdefault(token.category, []).append(hz)
            wanted -= len(tokens)
        if wanted == 0:
            break
    usual_hz = {category: np.median(hz, axis=0) for category, hz in tracks.items() if len(hz) >= _USUAL_TOKENS}
    return SpeakerNorms(usual_hz, analyser.adapted_person())


def measure_recording(
    corpus: Corpus, settings: Settings, recording: Recording, norms: Sequence[SpeakerNorms]
) -> list[Measured]:
    """The second pass, given the norms of each of the recording's speakers."""
    transcripts, results = corpus.transcripts(recording), []
    for n, (speaker, transcript) in enumerate(zip(recording.speakers, transcripts, strict=True)):
        values = _VowelAnalyser(models_of(settings), speaker, norms[n]).measure(recording, n, transcript.tokens)
        values["overlap"] = overlapped(transcript.tokens, transcripts[:n] + transcripts[n + 1 :])
        results.append(Measured(speaker, recording.channels[n], transcript.tokens, values))
    return results


class _VowelAnalyser:
    """The stages for one speaker. They hear that speaker's excerpts end to end. Without `norms`, the mapper adapts."""

    def __init__(self, models: Models, speaker: str, norms: SpeakerNorms | None) -> None:
        self._speaker, self._dtype = speaker, values_dtype(models.reference)
        self._usual_hz = norms.usual_hz if norms else {}
        self._forward = FrontEnd(phone_weights=models.phone_weights)
        self._backward = FrontEnd(phone_weights=phone_network.OFF)
        self._mapper = Mapper(models.reference, adapt=norms is None, speaker=speaker)
        if norms and norms.person:
            self._mapper.set_people({speaker: norms.person})

    def measure(self, recording: Recording, n: int, tokens: Sequence[Token]) -> NDArray:
        """The values (tokens,) of the recording's nth speaker."""
        values, spans = np.zeros(len(tokens), self._dtype), spans_of(tokens)
        for field in ("f0", "formants", "bandwidths", "voiced_share", "params"):
            values[field] = np.nan
        groups = _groups(spans)
        bounds = [(spans[rows[0], 0] - _CONTEXT_SECONDS, spans[rows, 1].max() + _CONTEXT_SECONDS) for rows in groups]
        excerpts = _excerpts(mono_blocks(recording.path, recording.channels[n]), bounds)
        for rows, (start, samples) in zip(groups, excerpts, strict=True):
            middles = spans[rows].mean(axis=1) - start
            rows = rows[(middles >= 0) & (middles < len(samples) / RATE)]
            if len(rows):
                usual_hz = np.array([self._usual_hz.get(tokens[row].category, _UNKNOWN) for row in rows])
                values[rows] = self._measure_excerpt(samples, spans[rows] - start, usual_hz)
        return values

    def adapted_person(self) -> Person | None:
        self._mapper.flush()
        learned = self._mapper.take_learned().get(self._speaker)
        return Person([], learned) if learned else None

    def _measure_excerpt(self, samples: NDArray, spans: NDArray, usual_hz: NDArray) -> NDArray:
        count = -(-len(samples) // HOP_SAMPLES)
        samples = np.pad(samples, (0, (count - 1) * HOP_SAMPLES + WINDOW_SAMPLES - len(samples)))
        forward, backward = _frames(self._forward, samples, count), _frames(self._backward, samples[::-1], count)
        values = np.zeros(len(spans), self._dtype)
        points = formant_points.measure(samples, (forward, backward[::-1]), spans, usual_hz)
        for field, column in points._asdict().items():
            values[field] = column
        middle_halves = formant_points.frame_ranges(spans @ [[0.75, 0.25], [0.25, 0.75]], count)
        sums = np.cumsum(np.pad(self._mapper.push(forward).params, ((1, 0), (0, 0))), axis=0)
        means = (sums[middle_halves[:, 1] + 1] - sums[middle_halves[:, 0]]) / (np.diff(middle_halves) + 1)
        values["params"] = np.where(points.voiced_share[:, None] > 0, means, np.nan)
        return values


def _frames(front_end: FrontEnd, samples: NDArray, count: int) -> Frames:
    """The `count` frames that span the samples, from a front end that has heard other excerpts before."""
    return front_end.push(np.pad(samples, (0, -len(samples) % HOP_SAMPLES)))[-count:]


def _groups(spans: NDArray) -> list[NDArray]:
    """The rows of the spans (tokens, 2) that go in each excerpt."""
    firsts = [0]
    for row in range(1, len(spans)):
        apart = spans[row, 0] - spans[row - 1, 1] > 2 * _CONTEXT_SECONDS
        if apart or spans[row, 1] - spans[firsts[-1], 0] > _EXCERPT_SECONDS:
            firsts.append(row)
    return np.split(np.arange(len(spans)), firsts[1:]) if len(spans) else []


def _excerpts(blocks: Iterable[NDArray], bounds: Sequence[tuple[float, float]]) -> Iterator[tuple[float, NDArray]]:
    """(start in seconds, samples) for each pair of times, in order of start, as far as the blocks reach."""
    blocks, held, held_from = iter(blocks), np.zeros(0, np.float32), 0
    for start, end in bounds:
        first, last = max(0, round(start * RATE)), max(0, round(end * RATE))
        while held_from + len(held) < last and (block := next(blocks, None)) is not None:
            passed = min(first - held_from, len(held))
            held, held_from = np.concatenate([held[passed:], block]), held_from + passed
        yield first / RATE, held[first - held_from : last - held_from]
