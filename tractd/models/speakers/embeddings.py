"""Scoring speaker embeddings against each other and against the enrolled people.

An embedding here is a row of sums over pieces of speech, so embeddings add up: the seconds, then weighted by those the
conditions of hearing and the network's unit vector. `benchmarks/speakers/embedder.py` measures the constants' effect.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from tractd.models.contracts import Arrays, Person
from tractd.models.mixture import Floats
from tractd.models.speakers.system import check_arrays, damaged

if TYPE_CHECKING:
    from tractd.models.speakers.embedder import Embedder

EMBEDDING_SIZE = 192
SECONDS, CONDITIONS, BAND, VECTOR = 0, slice(1, 4), slice(1, 3), slice(4, 4 + EMBEDDING_SIZE)  # of a row
BANDS = 4  # whole, without the top, without the bottom, without both
KEY = "embeddings"

REFERENCE_HZ, BOTTOM_HZ, TOP_HZ = (500, 3000), (130, 250), (3400, 7500)
# A filter begins to count as missing this far below the reference band, and is wholly so this much lower again.
MISSING_DB, FADING_DB = 11.0, 20.0
QUIET_SHARE, NOISE_MARGIN = 0.2, 1.5  # the quietest frames stand for the noise, which is subtracted generously
HIGH_PITCH_HZ = 200.0
BAND_WIDTH = 0.6  # a person's embeddings from bands this far from the heard one count 1/e as much

# The mean cosine of two strangers, and what the most alike of them gain when both lack the bottom of the band, both
# lack the top, both lack both, or both have a child's pitch.
STRANGER_COSINE, BOTTOM_COSINE, TOP_COSINE, TELEPHONE_COSINE, PITCH_COSINE = 0.35, 0.08, 0.05, 0.11, 0.6
OTHER_COSINES = (-0.15, 0.15)  # beyond these, another person's cosine is owed to a voice and not to the surroundings
MEMORY_SECONDS = 60.0  # in each band; past this, older turns fade to make room


def nothing() -> Floats:
    return np.zeros(VECTOR.stop, np.float32)


def embedding(seconds: float, conditions: Floats, vector: Floats) -> Floats:
    return (seconds * np.concatenate([[1], conditions, vector])).astype(np.float32)


def conditions(energies: Floats, centres_hz: Floats, f0_hz: Floats) -> Floats:
    """What makes strangers sound alike to the network: (3,), given a filter bank (frames, filters) and pitches.

    They are the shares of the band's bottom and top that are missing or drowned, and the log of a child's pitch.
    """
    quiet = energies[np.argsort(energies.sum(axis=1))[: max(1, int(QUIET_SHARE * len(energies)))]]
    heard = energies.mean(axis=0)
    speech_db = 10 * np.log10(np.maximum(heard - NOISE_MARGIN * quiet.mean(axis=0), 1e-3 * heard))
    reference, bottom, top = (
        speech_db[(low < centres_hz) & (centres_hz < high)] for low, high in (REFERENCE_HZ, BOTTOM_HZ, TOP_HZ)
    )
    missing = [np.clip((np.median(reference) - MISSING_DB - edge) / FADING_DB, 0, 1).mean() for edge in (bottom, top)]
    pitches = f0_hz[np.isfinite(f0_hz)]
    return np.array([*missing, np.log(max(1, float(np.median(pitches)) / HIGH_PITCH_HZ)) if len(pitches) else 0])


def means(rows: Floats) -> Floats:
    """Embeddings (..., size) divided by their seconds."""
    return rows / np.maximum(rows[..., :1], 1e-6)


def is_telephone(row: Floats) -> bool:
    return bool((means(row)[BAND] > 0.5).all())


def by_band(row: Floats) -> Floats:
    """(BANDS, size): an embedding in the row of its band, and zeros in the others."""
    no_bottom, no_top = means(row)[BAND] > 0.5
    return np.outer(np.arange(BANDS) == 2 * no_bottom + no_top, row)


def in_band_of(heard: Floats, people: Floats) -> Floats:
    """Each person's embeddings (people, BANDS, size), mixed to suit each heard one: (heard, people, size)."""
    distances = ((means(heard)[:, None, None, BAND] - means(people)[..., BAND]) ** 2).sum(axis=-1)
    weights = np.exp(-distances / BAND_WIDTH**2) * (people[..., SECONDS] > 0)
    weights /= weights.sum(axis=-1, keepdims=True) + 1e-12
    return np.einsum("hpb,pbs->hps", weights, people)


def faded(rows: Floats) -> Floats:
    """Embeddings (..., size) scaled to MEMORY_SECONDS at most."""
    return rows * (MEMORY_SECONDS / np.maximum(rows[..., :1], MEMORY_SECONDS))


class Fusion(NamedTuple):
    """A logistic regression from two embeddings and the GMMs' score to a log likelihood ratio."""

    cosine: float  # beyond that of strangers in the same conditions
    brevity: float  # little speech lowers a person's cosine with themselves, so the same cosine then says more
    band: float  # and so do different bands
    others: float  # what the same speech scores with the other candidates is owed to the surroundings
    gmm: float
    offset: float

    def log_ratios(self, one: Floats, other: Floats, gmm_scores: Floats) -> Floats:
        """For embeddings that broadcast to scores (..., candidates). Where one is empty, the GMMs' score stands."""
        embedded = (one[..., SECONDS] > 0) & (other[..., SECONDS] > 0)
        return (
            np.where(embedded, fusion_terms(one, other, gmm_scores) @ self, gmm_scores)
            if embedded.any()
            else gmm_scores
        )


def fusion_terms(one: Floats, other: Floats, gmm_scores: Floats) -> Floats:
    """What a `Fusion` weighs, in the order of its fields: (..., candidates, 6)."""
    a, b = means(one), means(other)
    bottom, top, pitch = np.moveaxis(np.minimum(a[..., CONDITIONS], b[..., CONDITIONS]), -1, 0)
    shared = BOTTOM_COSINE * bottom + TOP_COSINE * top + TELEPHONE_COSINE * bottom * top + PITCH_COSINE * pitch
    lengths = np.linalg.norm(a[..., VECTOR], axis=-1) * np.linalg.norm(b[..., VECTOR], axis=-1)
    cosine = (np.vecdot(a[..., VECTOR], b[..., VECTOR]) - STRANGER_COSINE - shared) / (lengths + 1e-6)
    brevity = 1 / (1 + np.minimum(one[..., SECONDS], other[..., SECONDS]))
    band = np.abs(a[..., BAND] - b[..., BAND]).mean(axis=-1)
    embedded = lengths > 0
    usual = np.clip(cosine, *OTHER_COSINES) * embedded
    others = (usual.sum(axis=-1, keepdims=True) - usual) / np.maximum(embedded.sum(axis=-1, keepdims=True), 1)
    return np.stack([cosine, brevity, band, others, gmm_scores, np.ones_like(cosine)], axis=-1)


def check(arrays: Arrays) -> None:
    check_arrays(arrays, {KEY: (BANDS, VECTOR.stop)}, [])
    rows = arrays[KEY].astype(float)
    if (np.abs(rows) > 4 * rows[:, :1]).any():
        raise damaged("embeddings out of range")


class EnrolledEmbeddings:
    """The enrolled people's embeddings, which any number of streams may share."""

    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self.revision = 0  # raised by each update that changes anyone
        self._given: dict[str, Floats] = {}  # (BANDS, size)
        self._learned: dict[str, Floats] = {}
        self._unsaved: set[str] = set()

    def copy(self) -> Self:
        """The same people, who learn apart from these."""
        other = copy.copy(self)
        other._given, other._learned, other._unsaved = self._given.copy(), self._learned.copy(), self._unsaved.copy()
        return other

    def set_people(self, people: Mapping[str, Person | None]) -> None:
        """Add or replace these people, and remove those given as None. Others stay as they are."""
        for name, person in people.items():
            self._given.pop(name, None)
            self._learned.pop(name, None)
            self._unsaved.discard(name)
            if person and person.given:
                self._given[name] = np.sum([arrays[KEY] for arrays in person.given], axis=0, dtype=np.float32)
                if person.learned:
                    self._learned[name] = person.learned[KEY].astype(np.float32)
        self.revision += bool(people)

    def models(self, names: Sequence[str], learned: bool = True) -> Floats:
        """(people, BANDS, size), with zeros for anyone whose recordings have not been embedded yet."""
        rows = np.zeros((len(names), BANDS, VECTOR.stop), np.float32)
        for row, name in zip(rows, names, strict=True):
            row += self._given.get(name, 0)
            row += self._learned.get(name, 0) if learned else 0
        return rows

    def learn(self, name: str, row: Floats) -> None:
        """Add a turn that was surely this person's."""
        self._learned[name] = faded(by_band(row) + self._learned.get(name, 0))
        self._unsaved.add(name)

    def take_learned(self) -> dict[str, Arrays]:
        names, self._unsaved = sorted(self._unsaved), set()
        return {name: {KEY: self._learned[name]} for name in names}
