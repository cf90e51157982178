"""The four figures of Charlet (2004), with the paper's settings, on our voices."""

from collections import defaultdict
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np

from benchmarks.speakers.trials import Clips, arguments, interval, percent, row
from tractd.models.speakers.hearing import steps_of
from tractd.models.speakers.merging import map_adapt, merge_by_distance, merge_by_index
from tractd.models.speakers.paper import cepstra, distances, features, merged_model
from tractd.models.speakers.training import fit_pool
from tractd.training import speaker_corpus

DRAWS, TESTS_A_SPEAKER = 4, 5
NEIGHBOURS = {"index": (3, 10, 30, 100, 200), "distance": (3, 10)}  # merging by distance takes quadratic time
MERGES = {"index": merge_by_index, "distance": merge_by_distance}
SENTENCES = (1, 2, 4)
SHORTLIST = 8
BASELINE = "GMM-UBM"


def aligned_likelihoods(background, models, rows):
    """(rows, models) log-likelihoods, each from the background model's few best components for that row."""
    best = np.argpartition(background.log_joint(rows), -SHORTLIST)[:, -SHORTLIST:]
    floor = background.log_likelihood(rows)[:, None]
    terms = np.column_stack([rows, rows**2, np.ones(len(rows), np.float32)])
    coefficients = np.stack([model.coefficients.T for model in models], axis=2, dtype=np.float32)
    total = np.full((len(rows), len(models)), 1e-30, np.float32)
    for component, own in enumerate(coefficients):
        chosen = np.flatnonzero(best.ravel() == component) // SHORTLIST
        total[chosen] += np.exp(np.clip(terms[chosen] @ own - floor[chosen], -60, 60))
    return np.log(total) + floor


class Experiment:
    """One draw of enrolment and test clips, under one background model and pool."""

    def __init__(self, clips, pool, cepstral_size, draw):
        rng = np.random.default_rng(draw)
        self.background, self.pool = pool.background, list(pool)
        self.enrolled = clips.draw(rng, max(SENTENCES))
        spare = [np.setdiff1d(clips.of(name), own) for name, own in zip(clips.names, self.enrolled, strict=True)]
        tested = [rng.permutation(own)[:TESTS_A_SPEAKER] for own in spare]
        self.truth = np.repeat(np.arange(len(tested)), [len(own) for own in tested])
        self.rows = lambda clip: features(cepstra(steps_of(clips.frames[clip]))[:, :cepstral_size])
        self.tests = [self.rows(clip)[::2] for clip in np.concatenate(tested)]

    def enrol(self, sentences):
        self.speech = [np.concatenate([self.rows(clip) for clip in own[:sentences]]) for own in self.enrolled]
        self.apart = [-aligned_likelihoods(self.background, self.pool, rows).mean(axis=0) for rows in self.speech]

    def merged(self, method, neighbours, weighted):
        return [merged_model(self.pool, own, neighbours, MERGES[method], weighted=weighted) for own in self.apart]

    def adapted(self, priors=None, **options):
        priors = priors or [self.background] * len(self.speech)
        return [map_adapt(prior, rows, **options) for prior, rows in zip(priors, self.speech, strict=True)]

    def correct(self, models, method="index"):
        if method == "index":
            each = aligned_likelihoods(self.background, models, np.concatenate(self.tests))
            scores = np.add.reduceat(each, np.cumsum([0, *map(len, self.tests[:-1])]))
        else:
            scores = -np.array([distances(models, rows) for rows in self.tests])
        return percent(scores.argmax(axis=1) == self.truth)


def run_draw(large, small):
    """Yields (figure, curve, x, % correct)."""
    for size, experiment in (("256 × 42", large), ("64 × 27", small)):
        experiment.enrol(1)
        baseline = experiment.correct(experiment.adapted())
        for neighbours in NEIGHBOURS["index"]:
            yield 3, f"{BASELINE}, {size}", neighbours, baseline
            priors = experiment.merged("index", neighbours, False)
            yield 3, f"index, {size}", neighbours, experiment.correct(experiment.adapted(priors))
            if experiment is large:
                yield from ((figure, BASELINE, neighbours, baseline) for figure in (1, 2))
    for method, counts in NEIGHBOURS.items():
        for weighted in (False, True):
            for neighbours in counts:
                priors, curve = large.merged(method, neighbours, weighted), method + ", weighted" * weighted
                yield 1, curve, neighbours, large.correct(priors, method)
                yield 2, curve, neighbours, large.correct(large.adapted(priors), method)
    for sentences in SENTENCES:
        large.enrol(sentences)
        yield 4, BASELINE, sentences, large.correct(large.adapted())
        yield 4, f"{BASELINE}, means only", sentences, large.correct(large.adapted(means_only=True))
        yield 4, "index, weighted, 100", sentences, large.correct(large.adapted(large.merged("index", 100, True)))


def plot(results, path):
    titles = ("Merged", "Merged, then adapted", "Size of the models", "Amount of enrolment")
    figure, panels = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
    for number, (panel, title) in enumerate(zip(panels.flat, titles, strict=True), 1):
        for curve, points in results[number].items():
            means, halves = interval(np.transpose([*points.values()]))
            panel.errorbar([*points], means, halves, fmt="--" if BASELINE in curve else "o-", capsize=2, label=curve)
        ticks = SENTENCES if number == 4 else NEIGHBOURS["index"]
        panel.set(title=f"{number}. {title}", xscale="log", ylabel="% identified")
        panel.set_xlabel("enrolment clips of 4 s" if number == 4 else "neighbours")
        panel.set_xticks(ticks, map(str, ticks))
        panel.minorticks_off()
        panel.legend(fontsize=8)
    figure.savefig(path, dpi=80)


def report(results):
    for number, curves in sorted(results.items()):
        for curve, points in curves.items():
            row(number, curve, *("{}: {:.1f} ± {:.1f}".format(x, *interval(own)) for x, own in points.items()))
    row("Fewer errors than GMM-UBM, %, paired by draw")
    for curve, points in results[2].items():
        gains = {
            x: 100 - 100 * (100 - np.array(own)) / (100 - np.array(results[2][BASELINE][x]))
            for x, own in points.items()
        }
        row(curve, *("{}: {:.1f} ± {:.1f}".format(x, *interval(own)) for x, own in gains.items()))


if __name__ == "__main__":
    options = arguments(__doc__)
    test_clips, generator = Clips(options.data), np.random.default_rng(0)
    voices = speaker_corpus.read_speakers(
        speaker_corpus.speaker_folders(options.data / "background"), generator, lambda *_: None
    )
    with patch.object(speaker_corpus, "COPIES_NOISE_DB", ()), speaker_corpus.Spool(voices) as speakers:
        pools = [(fit_pool(speakers, components, generator, size), size) for components, size in ((256, 14), (64, 9))]
    found = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for seed in range(DRAWS):
        for panel_number, label, position, value in run_draw(*(Experiment(test_clips, *pool, seed) for pool in pools)):
            found[panel_number][label][position].append(value)
    report(found)
    if options.plot:
        plot(found, options.plot)
