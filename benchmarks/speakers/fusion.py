"""Fits the weights that fuse the embedder's cosines with the GMMs' scores, for enrolled people."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.speakers import calibration, households, surroundings
from benchmarks.speakers.embedder import heard
from benchmarks.speakers.trials import Clips, row
from tractd.models.contracts import Person
from tractd.models.speakers import embeddings, load_system
from tractd.models.speakers.embedder import load_embedder
from tractd.models.speakers.hearing import steps_of
from tractd.models.speakers.recent_samples import RecentSamples

SURROUNDINGS = ("Clean", "Rain", "Waves", "Studio", "Synthetic room with noise", "Telephone")
COMMAND = slice(10, 25)  # of the steps of every other clip


def hear(system, embedder, clips, surrounding):
    """For each clip, its enrolment and its turn: each the GMMs' statistics and an embedding."""
    enrolments, turns = {}, {}
    for clip in households.subset(clips):
        samples, frames = heard(surrounding(clips.audio[clip]))
        held, steps = RecentSamples(), steps_of(frames)[COMMAND if clip % 2 else slice(None)]
        held.append(0, samples)
        enrolments[clip] = system.describe(frames), embedder.describe(frames, samples)[embeddings.KEY]
        turns[clip] = system.accumulate(steps), embedder.embed(steps, held)
    return enrolments, turns


def trials(system, clips, enrolments, turns, rng):
    for home in calibration.homes(clips, rng, in_stream=False):
        people = system.enrolled()
        people.update({n: Person([enrolments[clip][0] for clip in own]) for n, own in enumerate(home.enrolments)})
        models = np.array([sum(enrolments[clip][1] for clip in own) for own in home.enrolments])
        statistics, rows = zip(*map(turns.get, home.clips), strict=True)
        rows = np.array(rows)
        terms = embeddings.fusion_terms(rows[:, None], embeddings.in_band_of(rows, models), people.score(statistics))
        yield calibration.table(home, terms, rows[:, embeddings.SECONDS] > 0).reshape(-1, 2 + terms.shape[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("embedder", type=Path)
    given = parser.parse_args()
    gmms, network, test_clips = load_system(), load_embedder(given.embedder), Clips(given.data)
    everywhere, generator = surroundings.development(given.data), np.random.default_rng(0)
    sides = {name: hear(gmms, network, test_clips, everywhere[name]) for name in SURROUNDINGS}
    found = {
        (there, here): np.concatenate(list(trials(gmms, test_clips, sides[there][0], sides[here][1], generator)))
        for there, here in calibration.pairs(SURROUNDINGS)
    }
    row("ENROLLED_FUSION", calibration.refit(embeddings.Fusion, found))
