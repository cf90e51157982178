"""Fit a user's own reference to a corpus, and score it on sentences that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tractd.errors import TractdError
from tractd.models import mixture
from tractd.models.articulation.features import tracked_frames
from tractd.models.articulation.mapper import Mapper
from tractd.models.articulation.own_reference import OUTLINE
from tractd.models.articulation.reference import mixture_arrays
from tractd.models.articulation.regression import GMR, spread
from tractd.models.contracts import Arrays
from tractd.models.mixture import Floats
from tractd.training.articulatory_corpus import Sentence

LEAST_FRAMES = 500  # of speech with every channel present
TRACK_DIRECTIONS, SOUND_DIRECTIONS = 8, 16  # inputs: what best predicts the tracks, then what varies most besides
FRAMES_PER_COMPONENT, MOST_COMPONENTS = 400, 40
RIDGE, STEPS = 0.01, 20  # frames are far from independent, so covariances need real regularising
VOWEL_COMPONENTS = 6
LONGEST_PROMPT_FRAMES, PROMPT_FRAMES = 3000, 60_000  # sentences to adapt by: up to 30 s each, 10 minutes in all


class Report(NamedTuple):
    """Accuracy on the frames of speech in held-out sentences. RMSE is in the tracks' units."""

    channels: list[str]
    r: list[float]
    rmse: list[float]
    sentences: int

    def __str__(self) -> str:
        width = max(map(len, [*self.channels, "channel"]))
        rows = [*zip(self.channels, self.r, self.rmse, strict=True), ("mean", np.mean(self.r), np.mean(self.rmse))]
        lines = [f"{name:{width}}  {r:6.3f}  {rmse:8.3g}" for name, r, rmse in rows]
        return "\n".join([f"Held-out sentences: {self.sentences}", f"{'channel':{width}}       r      RMSE", *lines])


def accuracy(channels: list[str], estimates: Sequence[Floats], truths: Sequence[Floats]) -> Report:
    """Compare each sentence's estimates and truth, (frames, channels), outside dropouts."""
    estimate, truth = np.vstack(estimates), np.vstack(truths)
    estimate, truth = (rows[np.isfinite(truth).all(axis=1)] for rows in (estimate, truth))
    if not len(truth):
        raise TractdError("the held-out sentences hold no speech with whole tracks; remove empty ones, or add more")
    r = ((estimate - estimate.mean(axis=0)) * (truth - truth.mean(axis=0))).mean(axis=0)
    rmse = np.sqrt(((estimate - truth) ** 2).mean(axis=0))
    return Report(channels, (r / spread(estimate) / spread(truth)).tolist(), rmse.tolist(), len(truths))


def score(mapper: Mapper, sentences: Sequence[Sentence]) -> Report:
    """The accuracy of what the mapper publishes."""
    estimates = []
    for sentence in sentences:
        estimates.append(mapper.push(sentence.frames).params[sentence.frames["speech"]])
        mapper.flush()
    truths = [sentence.track[sentence.frames["speech"]] for sentence in sentences]
    return accuracy(list(mapper.reference.channels), estimates, truths)


def fit_own_reference(channels: list[str], sentences: Sequence[Sentence], seed: int) -> Arrays:
    """The arrays of an `OwnReference`."""
    tracked = [tracked_frames(sentence.frames, cepstral=True) for sentence in sentences]
    spoken = [sentence.track[own.places] for sentence, own in zip(sentences, tracked, strict=True)]
    y = np.vstack(spoken)
    whole = np.isfinite(y).all(axis=1)
    vowels = np.vstack([s.frames["mfcc"][own.vowel_places, 1:] for s, own in zip(sentences, tracked, strict=True)])
    if min(len(y), 5 * len(vowels)) < LEAST_FRAMES:
        raise TractdError(
            f"too little speech to train on; give at least {LEAST_FRAMES // 50} s, and minutes if you can"
        )
    if whole.sum() < LEAST_FRAMES:
        worst = channels[int(np.isnan(y).sum(axis=0).argmax())]
        raise TractdError(f"dropouts leave too little speech, above all in {worst}; leave it out with --channels")
    rows, y = np.vstack([own.rows for own in tracked])[whole], y[whole]
    projection = _projection(rows, y)
    components = int(np.clip(len(y) // FRAMES_PER_COMPONENT, 1, MOST_COMPONENTS))
    gmr = GMR.fit(rows @ projection, y, components, seed, ridge=RIDGE, steps=STEPS)
    rng, ridge = np.random.default_rng(seed), 0.1 * spread(vowels) ** 2
    vowel_cepstra = mixture.fit(mixture.FullMixture, vowels, VOWEL_COMPONENTS, rng, ridge=ridge, steps=STEPS)

    pauses = np.vstack([sentence.track[~sentence.frames["speech"]] for sentence in sentences])
    pauses = pauses[np.isfinite(pauses).all(axis=1)]
    prompts: dict[str, tuple[str, Floats]] = {}
    room = PROMPT_FRAMES
    for sentence, own, track in zip(sentences, tracked, spoken, strict=True):
        if sentence.key not in prompts and np.isfinite(track).any() and len(track) <= min(LONGEST_PROMPT_FRAMES, room):
            prompts[sentence.key] = sentence.text, np.hstack([own.rows[:, :OUTLINE], own.rows @ projection, track])
            room -= len(track)
    pairs = [rows for _, rows in prompts.values()]
    return {
        "channels": np.array(channels),
        "rest": np.median(pauses if len(pauses) else y, axis=0),
        "rest_variance": spread(y) ** 2,
        "projection": projection,
        "sentences": np.array(list(prompts), str),
        "texts": np.array([text for text, _ in prompts.values()], str),
        "sentence_rows": np.vstack([np.empty((0, OUTLINE + gmr.joint.means.shape[1])), *pairs], dtype=np.float32),
        "sentence_ends": np.cumsum([len(rows) for rows in pairs], dtype=int),
        **mixture_arrays("joint", gmr.joint),
        **mixture_arrays("vowel_cepstra", vowel_cepstra),
    }


def _projection(rows: Floats, y: Floats) -> Floats:
    """Cepstral context to fewer inputs: reduced-rank ridge regression's directions, then principal components."""
    unit = spread(rows)
    x, y = (rows - rows.mean(axis=0)) / unit, (y - y.mean(axis=0)) / spread(y)
    covariance = x.T @ x / len(x)
    slopes = np.linalg.solve(covariance + RIDGE * np.eye(len(unit)), x.T @ y / len(x))
    strengths, turns = np.linalg.eigh(slopes.T @ covariance @ slopes)
    predictive = (slopes @ turns[:, strengths > 1e-6])[:, ::-1][:, :TRACK_DIRECTIONS]
    varied = np.linalg.eigh(covariance)[1][:, ::-1][:, :SOUND_DIRECTIONS]
    return np.hstack([predictive, varied]) / unit[:, None]
