"""The J-GMR paper's experiment, with the incremental and unaligned forms: python -m benchmarks.joint_gmr [--plot FILE]

The paper's full protocol, which takes many hours:
--folds 30 --draws 10 --components 2 4 8 12 16 20 --sizes 644 1289 1933 2578 3222 3867 4511 5156 5800 6444
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from tractd.models.articulation import acoustics, cascade, tract
from tractd.models.articulation.incremental import IncrementalJGMR
from tractd.models.articulation.regression import GMR
from tractd.models.articulation.warp import unaligned_gmr
from tractd.training.tract_reference import scattered

TRIPLETS = 20_000
SOURCE_SIZE = 0.8  # a tract 89 % of the adult's length stands in for the paper's 17-year-old
CLUSTERS = [*(tract.VOWELS[ipa] for ipa in "aiu"), np.zeros(7)]  # the neutral shape is the model's own schwa
BATCH = ("D-GMR", "SC-GMR", "IC-GMR", "J-GMR")
BOUNDS = ("no adaptation", "reference's own voice")


def triplets(rng):
    """x, y and z. Sound is four log formants and their log amplitudes."""
    y = scattered(rng.choice(CLUSTERS, 2 * TRIPLETS), rng)[: TRIPLETS + 100]
    sounds = (acoustics.formants(y, size) for size in (1.0, SOURCE_SIZE))
    x, z = (np.hstack([np.log(hertz), decibels / 20]) for hertz, decibels in sounds)
    whole = np.flatnonzero(np.isfinite(x + z).all(axis=1))[:TRIPLETS]
    return x[whole], y[whole], z[whole]


def candidates(references, x, y, z, seconds):
    """(method, model) for each number of components. The largest models' CPU times go into `seconds`."""
    for components, reference in references.items():
        if components <= len(z) // 5:
            yield "D-GMR", cascade.d_gmr(reference, x, y, z, components)
            first = cascade.sc_gmr(reference, x, y, z, components)
            yield from (("SC-GMR", first._replace(second=second)) for second in references.values())
        yield "IC-GMR", cascade.ic_gmr(reference, x, y, z)
        started = time.process_time()
        exact = cascade.j_gmr(reference, x, y, z)
        between = time.process_time()
        incremental = IncrementalJGMR(reference).add(x[: len(z)], y[: len(z)], z).regression()
        seconds[:] = between - started, time.process_time() - between
        yield from [("J-GMR", exact), ("incremental", incremental)]
        yield "unaligned", unaligned_gmr(reference, z)


def run(options):
    """{method: RMSE (folds, sizes)}, and the CPU seconds (folds, sizes, 2) of exact and incremental adaptation."""
    rng = np.random.default_rng(options.seed)
    x, y, z = triplets(rng)

    def rmse(model, sound, rows):
        return np.sqrt(np.mean((model(sound[rows]) - y[rows]) ** 2))

    def tested(models, sound):
        return rmse(min(models, key=lambda model: rmse(model, sound, validation)), sound, test)

    errors = defaultdict(lambda: np.zeros((options.folds, len(options.sizes))))
    seconds = np.zeros((options.folds, len(options.sizes), 2))
    for fold, test in enumerate(np.array_split(np.arange(len(y)), options.folds)):
        validation, train = np.split(rng.permutation(np.setdiff1d(np.arange(len(y)), test)), [1000])
        references = {m: GMR.fit(x[train], y[train], m, fold, tries=5) for m in sorted(options.components)}
        for bound, sound in zip(BOUNDS, (z, x), strict=True):
            errors[bound][fold] = tested(references.values(), sound)
        for place, size in enumerate(options.sizes):
            for _ in range(options.draws):
                rows, models = rng.permutation(train), defaultdict(list)
                for method, model in candidates(references, x[rows], y[rows], z[rows[:size]], seconds[fold, place]):
                    models[method].append(model)
                for method, choices in models.items():
                    errors[method][fold, place] += tested(choices, z) / options.draws
    return dict(errors), seconds


def interval(values):
    """The mean over folds, and the half-width of its 95 % interval."""
    return values.mean(axis=0), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values, axis=0)


def report(errors, seconds, sizes):
    def row(label, values, digits):
        cells = (f"{mean:.{digits}f} ± {half:.{digits}f}" for mean, half in zip(*interval(values), strict=True))
        print(f"| {label} | {' | '.join(cells)} |")

    print(f"| N₀ | {' | '.join(map(str, sizes))} |\n|{'---|' * (1 + len(sizes))}")
    for method, values in errors.items():
        row(method, values, 3)
    best = np.stack([errors[method] for method in BATCH])
    best = best[best.mean(axis=1).argmin(axis=0), :, np.arange(len(sizes))].T
    for label, other in [("the best batch method", best), *((name, errors[name]) for name in ("IC-GMR", "SC-GMR"))]:
        row(f"incremental against {label}, %", 100 * (errors["incremental"] / other - 1), 1)
    row("J-GMR against IC-GMR, %", 100 * (errors["J-GMR"] / errors["IC-GMR"] - 1), 1)
    worst, own = (errors[bound] for bound in BOUNDS)
    row("gap closed unaligned, %", 100 * (worst - errors["unaligned"]) / (worst - own), 1)
    row("50 EM steps' time over incremental's", seconds[..., 0] / seconds[..., 1], 0)


def plot(errors, sizes, path):
    from matplotlib.figure import Figure

    figure = Figure((7, 4.2), dpi=90, layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="adaptation rows, N₀", ylabel="RMSE (SD)")
    for method, values in errors.items():
        axes.errorbar(sizes, *interval(values), fmt="--" if method in BOUNDS else ".-", capsize=2, label=method)
    for axis, ticks in [(axes.xaxis, sizes), (axes.yaxis, [0.2, 0.25, 0.3, 0.4, 0.6, 0.9])]:
        axis.set_ticks(ticks, map(str, ticks))
        axis.set_ticks([], minor=True)
    axes.legend(ncols=2, loc=(0.3, 0.55), frameon=False)
    figure.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--draws", type=int, default=1, help="adaptation sets for each fold and size")
    parser.add_argument("--components", type=int, nargs="+", default=[1, 4, 12, 20])
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 100, 300, 1000, 2000, 6000])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with threadpool_limits(1):
        errors, seconds = run(options)
    report(errors, seconds, options.sizes)
    if options.plot:
        plot(errors, options.sizes, options.plot)
