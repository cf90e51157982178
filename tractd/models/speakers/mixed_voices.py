"""Measures whether some speech holds more than one voice, by splitting it in two and comparing the halves."""

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from tractd.dsp.frames import HOP_SAMPLES, Frames
from tractd.models.mixture import Floats
from tractd.models.speakers import embeddings
from tractd.models.speakers.diarisation import Sample, merged, same_voice, scorer
from tractd.models.speakers.evidence import Evidence
from tractd.models.speakers.hearing import pieces, steps_of
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.models.speakers.system import SpeakerSystem

if TYPE_CHECKING:
    from tractd.models.speakers.embedder import Embedder

PIECE_SECONDS = 1.5  # of speech: short enough to hold one voice, and long enough to tell which
MOST_PIECES = 24  # spread over a long recording; they find a second voice that has a tenth of it


def sample_pieces(
    system: SpeakerSystem, embedder: Embedder | None, frames: Frames, samples: Floats
) -> tuple[list[Sample], Evidence]:
    """Short pieces of a recording that holds speech, and the evidence of them all together."""
    held, parts = RecentSamples(), pieces(steps_of(frames), PIECE_SECONDS)
    held.append(int(frames["index"][0]) * HOP_SAMPLES, samples)
    parts = parts[:: -(-len(parts) // MOST_PIECES)]
    embedded = [embedder.embed(part, held) if embedder else embeddings.nothing() for part in parts]
    voices = [Sample(system.voice(system.accumulate(part)), own) for part, own in zip(parts, embedded, strict=True)]
    return voices, Evidence(system.accumulate(np.concatenate(parts)), np.sum(embedded, axis=0))


def one_voice_nats(system: SpeakerSystem, parts: Sequence[Sample]) -> float:
    """The log likelihood ratio for one voice against two, of the two clusters into which the parts best divide."""
    if len(parts) < 2:
        return np.inf
    to_parts = scorer(system, parts)
    to_outlier = to_parts(parts[int(to_parts(merged(system, parts)).argmin())])
    opposite = parts[int(to_outlier.argmin())]
    near = to_outlier > to_parts(opposite)
    if near.all() or not near.any():  # the parts cannot be told apart at all
        return np.inf
    one, other = (merged(system, list(compress(parts, side))) for side in (near, ~near))
    return same_voice(system, one, other)
