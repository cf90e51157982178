"""Fits the speaker back end to trials among background voices.

A voice space scores the voices that it was trained on too well. So each half of the voices is tried in a space that
was trained on the other half, which is as good a space as the whole corpus gives.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tractd.errors import TractdError
from tractd.models.archive import save_model
from tractd.models.contracts import Progress
from tractd.models.mixture import Floats
from tractd.models.speakers import backend, bands, training
from tractd.models.speakers.bands import Band
from tractd.models.speakers.descriptors import FRAME_LIMITS
from tractd.models.speakers.hearing import Steps
from tractd.models.speakers.statistics import Statistics, pooled, stacked
from tractd.models.speakers.supervectors import Supervectors, SupervectorSpace
from tractd.training import perceptron, speaker_trials
from tractd.training.speaker_corpus import Spool, read_speakers, speaker_folders
from tractd.training.speaker_trials import GROUP_VOICES, Heard

GROUPS = {Band.WIDE: 450, Band.NARROW: 225}  # of each half
HOUSEHOLD_SIZES = (1, 1, 2, 3, 4, 6, 12)
SHORT_TURN_SHARE, SHORT_ENROLMENT_SHARE, SHORT_STEPS = 0.4, 0.1, (5, 25)
HIDDEN_UNITS = 64
STEPS, LEARNING_RATE, WEIGHT_DECAY = 4000, 5e-3, 1.0
MATCHES, MISMATCHES = 128, 1024  # in a batch: about the prior at which a name is decided

type Trials = tuple[Floats, NDArray[np.bool_]]  # inputs (trials, inputs), and whether both sides are one voice


def train_backend(corpus: Path, out: Path, seed: int, progress: Progress) -> None:
    """Train on the recordings in `corpus`/SPEAKER/, and write both bands' networks to the file `out`."""
    rng, folders = np.random.default_rng(seed), speaker_folders(corpus)
    trials: dict[Band, list[Trials]] = {band: [] for band in Band}
    for known, tried in ((folders[::2], folders[1::2]), (folders[1::2], folders[::2])):
        voices = speaker_trials.read_voices(tried)
        if max(map(len, voices.values())) < GROUP_VOICES:
            raise TractdError(f"{corpus} needs at least {2 * GROUP_VOICES} speakers, each with 8 s of speech or more")
        with Spool(read_speakers(known, rng, progress)) as speakers:
            for band in Band:
                mixture = training.fit_broad_mixture(speakers, band, training.COMPONENTS, rng)
                space, count = training.fit_space(speakers, band, mixture, rng), GROUPS[band]
                for done, group in enumerate(islice(speaker_trials.groups(voices, band, rng), count), 1):
                    trials[band] += trials_of(group, space, band, rng)
                    progress(f"making trials in the {band} band", done, count)
    arrays = {
        f"{band}.{name}": layer
        for band in Band
        for name, layer in zip(backend.LAYERS, fit(trials[band], STEPS, rng, progress), strict=True)
    }
    save_model(out, backend.KIND, arrays)


def trials_of(group: list[Heard], space: SupervectorSpace, band: Band, rng: np.random.Generator) -> Iterator[Trials]:
    """Each voice's turn against enrolments there, elsewhere, in either place and longer; then long turns."""

    def statistics(steps: Steps, short_share: float = 0) -> Statistics:
        if rng.random() < short_share:
            steps = steps[rng.integers(len(steps) // 2) :][: rng.integers(*SHORT_STEPS)]
        return space.background.compensate_channel(space.background.accumulate(*bands.features(steps, band)))

    turns = [statistics(one.turn, SHORT_TURN_SHARE) for one in group]
    there = [statistics(one.enrolment[0], SHORT_ENROLMENT_SHARE) for one in group]
    elsewhere = [statistics(one.elsewhere, SHORT_ENROLMENT_SHARE) for one in group]
    either = [pair[rng.integers(2)] for pair in zip(there, elsewhere, strict=True)]
    longer = [
        pooled([first, *map(statistics, one.enrolment[1 : 2 + rng.integers(len(one.enrolment))])])
        for first, one in zip(either, group, strict=True)
    ]
    long_turns = [pooled(map(statistics, one.enrolment[:2])) for one in group]
    for heard, enrolled in [*((turns, own) for own in (there, elsewhere, either, longer)), (long_turns, turns)]:
        yield from _households(space, space.of_turns(stacked(heard)), space.of_people(stacked(enrolled)), rng)


def _households(
    space: SupervectorSpace, turns: Supervectors, everyone: Supervectors, rng: np.random.Generator
) -> Iterator[Trials]:
    """The turns against the people, who are divided into households of a random size."""
    size, same = int(rng.choice(HOUSEHOLD_SIZES)), np.eye(GROUP_VOICES, dtype=bool)
    for members in (slice(first, first + size) for first in range(0, GROUP_VOICES, size)):
        people = everyone.rows(members)
        inputs = backend.inputs(turns, people, space.compare(turns, people), space.mutual_residuals(people))
        enough = np.minimum.outer(turns.frames, people.frames) > FRAME_LIMITS[0] / 2
        yield inputs[enough], same[:, members][enough]


def fit(trials: Iterable[Trials], steps: int, rng: np.random.Generator, progress: Progress) -> perceptron.Layers:
    """The layers whose output is the log likelihood ratio of one voice against two."""
    inputs, same = map(np.concatenate, zip(*trials, strict=True))
    mean, spread = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float) + 1e-9
    inputs = ((inputs - mean) / spread).astype(np.float32)
    matches, mismatches = inputs[same], inputs[~same]
    layers = perceptron.random_layers((len(mean), HIDDEN_UNITS, 1), rng)
    targets = (np.arange(MATCHES + MISMATCHES) < MATCHES)[:, None]

    def slopes(outputs: Floats) -> Floats:
        """Of the cross-entropy, at the batch's prior."""
        return (expit(outputs + np.float32(np.log(MATCHES / MISMATCHES))) - targets) / MATCHES

    def gradients() -> perceptron.Layers:
        batch = np.vstack([rng.choice(matches, MATCHES), rng.choice(mismatches, MISMATCHES)])
        return perceptron.gradients(layers, batch, slopes)

    perceptron.descend(layers, gradients, steps, LEARNING_RATE, WEIGHT_DECAY, partial(progress, "fitting the back end"))
    hidden = layers[0]  # it takes over the standardisation
    hidden[:-1] /= spread[:, None]
    hidden[-1] -= mean @ hidden[:-1]
    return layers
