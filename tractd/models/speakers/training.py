"""Training the background models from a corpus of voices.

`speakers` is always a spool of (clips, copies, steps), one for each voice. Each fit reads it through a few times and
keeps only sums or a sample of fixed size.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tractd.errors import TractdError
from tractd.models.contracts import Progress
from tractd.models.mixture import DiagonalMixture, Floats, fit
from tractd.models.speakers import bands
from tractd.models.speakers.bands import Band
from tractd.models.speakers.bundle import save_bundle
from tractd.models.speakers.change_detection import ChangeProjection, step_offsets
from tractd.models.speakers.hearing import STEPS_PER_SECOND, Steps
from tractd.models.speakers.merging import RELEVANCE, map_adapt
from tractd.models.speakers.paper import Pool, cepstra, features
from tractd.models.speakers.statistics import Background, Statistics, directions, pooled, stacked
from tractd.models.speakers.supervectors import Shrink, SupervectorSpace, shrunk, vectors
from tractd.training.speaker_corpus import Spool, read_speakers, speaker_folders

LEAST_SPEAKERS = 3
COMPONENTS, COARSE_COMPONENTS = 256, 32
SAMPLE_ROWS, EM_STEPS, RIDGE = 200_000, 20, 1e-2
SHRUNK_DIRECTIONS = 64
SHRINK_KNEE = 6.0  # a direction with this many times the mean variance within a voice keeps half of it
RANK = 64  # of the pool
POOL_VOICES, POOL_CLIPS, PAPER_POOL_VOICES = 600, 3, 200
GAIN_LIMITS = (0.5, 1.5)  # a small corpus gives no more than a rough idea
UNSEEN_SPREAD = 1.5  # off the main axes, new voices spread more than those that the axes were fitted to
PROJECTED_SIZE, PROJECTION_RIDGE = 64, 0.3
PROJECTION_COPIES = 3  # the clean copy and the milder ones; loud noise would be taken for a voice of its own


def train_background(corpus: Path, out: Path, seed: int, progress: Progress) -> None:
    """Train on the recordings in `corpus`/SPEAKER/, and write every system's models to the file `out`."""
    rng = np.random.default_rng(seed)
    with Spool(read_speakers(speaker_folders(corpus), rng, progress)) as speakers:
        if len(speakers) < LEAST_SPEAKERS:
            raise TractdError(
                f"{corpus} has {len(speakers)} usable speakers; "
                f"give at least {LEAST_SPEAKERS} folders, and better hundreds, each with 4 s of speech or more"
            )
        progress("fitting models", 0, 4)
        spaces = {}
        for band in Band:
            spaces[band] = fit_space(speakers, band, fit_broad_mixture(speakers, band, COMPONENTS, rng), rng)
            progress("fitting models", len(spaces), 4)
        change_projection = fit_change_projection(speakers, rng)
        progress("fitting models", 3, 4)
        save_bundle(out, spaces, change_projection, fit_pool(speakers, COMPONENTS, rng))
        progress("fitting models", 4, 4)


def _some(speakers: Spool, most: int, rng: np.random.Generator) -> list[int]:
    return sorted(rng.permutation(len(speakers))[:most].tolist())


def _sample(speakers: Spool, band: Band, rng: np.random.Generator) -> Floats:
    """About SAMPLE_ROWS rows, drawn by their weight."""
    chance = SAMPLE_ROWS / sum(float(steps["weights"].sum()) for steps in speakers)
    clips = (bands.features(clip, band) for steps in speakers for clip in _all_copies(steps))
    return np.concatenate([rows[rng.random(len(rows)) < chance * weights] for rows, weights in clips])


def _all_copies(steps: Steps) -> Steps:
    """(clips, copies, steps) as (clips × copies, steps)."""
    return steps.reshape(-1, steps.shape[-1])


def _single(mixture: DiagonalMixture) -> DiagonalMixture:
    return DiagonalMixture(*(part.astype(np.float32) for part in (mixture.weights, mixture.means, mixture.variances)))


def fit_broad_mixture(speakers: Spool, band: Band, components: int, rng: np.random.Generator) -> DiagonalMixture:
    """A mixture whose log joint is half a fitted one's. Short speech then reaches more of its components."""
    fitted = fit(DiagonalMixture, _sample(speakers, band, rng), components, rng, steps=EM_STEPS, ridge=RIDGE)
    weights = np.sqrt(fitted.weights) * np.prod(fitted.variances**0.25, axis=1)
    return _single(DiagonalMixture(weights / weights.sum(), fitted.means, 2 * fitted.variances))


def _inverse_root(matrix: Floats) -> Floats:
    values, axes = np.linalg.eigh(matrix.astype(np.float64))
    return ((axes / np.sqrt(np.maximum(values, 1e-9 * values[-1]))) @ axes.T).astype(np.float32)


def main_axes(
    batches: Callable[[], Iterable[Floats]], size: int, rank: int, rng: np.random.Generator
) -> tuple[Floats, Floats, float]:
    """Randomised PCA about zero of (rows, size) batches: (rank, size) axes, their variances, and the total variance."""
    basis = rng.standard_normal((size, rank + 16), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(basis)[0]
        image, rows, total = np.zeros_like(basis), 0, 0.0
        for batch in batches():
            image += batch.T @ (batch @ basis)
            rows, total = rows + len(batch), total + float(np.vdot(batch, batch))
        tried, basis = basis, image
    # Nyström's approximation of the scatter matrix gets one more power iteration out of the last pass.
    axes, roots, _ = np.linalg.svd(image @ _inverse_root(tried.T @ image), full_matrices=False)
    return axes.T[:rank], roots[:rank] ** 2 / rows, total / rows


def _batches(parts: Iterable[NDArray[Any]], rows: int = 256) -> Iterator[NDArray[Any]]:
    """Small arrays joined, since a matrix product over a few rows is slow."""
    waiting: list[NDArray[Any]] = []
    for part in parts:
        waiting.append(part)
        if sum(map(len, waiting)) >= rows:
            yield np.concatenate(waiting)
            waiting = []
    if waiting:
        yield np.concatenate(waiting)


def _fit_shrink(voices: Spool, part: slice, rng: np.random.Generator) -> Shrink:
    size = voices[0][:, part].shape[1]
    axes, variances, total = main_axes(
        lambda: _batches(own[:, part] - own[:, part].mean(axis=0) for own in voices), size, SHRUNK_DIRECTIONS, rng
    )
    knee = SHRINK_KNEE * total / size
    return Shrink(axes, knee / (variances + knee))


def _fit_gains(voices: Iterable[Floats], shape: tuple[int, ...]) -> Floats:
    """The root of each element's correlation between clips of one voice, given each voice's (clips, copies, size).

    It is estimated as a product of one factor for the component and one for the dimension, and is 1 on average.
    """
    shared, total = np.full((2, *shape), 1e-9)  # with one clip a voice, all are alike
    for own in (own for own in voices if len(own) > 1):
        clips = own.mean(axis=1)
        shared += (clips * (clips.sum(axis=0) - clips)).sum(axis=0).reshape(shape) / (len(own) - 1)
        total += (own**2).mean(axis=1).sum(axis=0).reshape(shape)
    ratios = shared / total
    gains = np.sqrt(np.maximum(np.outer(ratios.mean(axis=1), ratios.mean(axis=0)), 0)) / abs(ratios.mean())
    return np.clip(gains, *GAIN_LIMITS).ravel().astype(np.float32)


def _compensated(background: Background, band: Band, clips: Steps) -> list[Statistics]:
    return [background.compensate_channel(background.accumulate(*bands.features(clip, band))) for clip in clips]


def fit_background(speakers: Spool, band: Band, mixture: DiagonalMixture, rng: np.random.Generator) -> Background:
    assigned = _single(mixture.from_sums(mixture.sums(_sample(speakers, band, rng)), RIDGE))
    centres, scales = assigned.means, assigned.variances**-0.5
    background = Background(mixture, centres, scales, np.eye(centres.shape[1]))
    first_clips = (speakers[index][0] for index in _some(speakers, POOL_VOICES, rng))
    total = pooled(pooled(_compensated(background, band, copies)) for copies in first_clips)
    return Background(mixture, centres, scales, _inverse_root(total.scatter / total.counts.sum()))


def fit_space(speakers: Spool, band: Band, mixture: DiagonalMixture, rng: np.random.Generator) -> SupervectorSpace:
    background = fit_background(speakers, band, mixture, rng)

    def parts(steps: Steps) -> tuple[Floats, Floats]:
        clips = stacked(_compensated(background, band, _all_copies(steps)))
        return background.offsets(clips), background.shape(clips)

    centre, clips = np.zeros(1, np.float32), 0
    for offsets, shapes in map(parts, speakers):
        centre, clips = centre + np.hstack([directions(offsets), shapes]).sum(axis=0), clips + len(shapes)
    centre /= clips
    size, split = len(centre), background.centres.size
    alike = np.ones(1, np.float32)
    by_clip = (vectors(*parts(steps), centre, alike).reshape(*steps.shape[:2], size) for steps in speakers)
    gains = _fit_gains((own[..., :split] for own in by_clip), background.centres.shape)
    with Spool(vectors(*parts(steps), centre, gains) for steps in speakers) as voices:
        shrinks = _fit_shrink(voices, slice(split), rng), _fit_shrink(voices, slice(split, None), rng)
        axes, variances, total = main_axes(
            lambda: (shrunk(batch, shrinks, 0.5) for batch in _batches(voices)), size, RANK, rng
        )
    axes = shrunk(axes, shrinks, 0.5)
    elsewhere = UNSEEN_SPREAD * total * np.maximum(total - variances.sum(), 0.1 * total) / size

    pool, pool_offsets, mean_offsets = [], np.zeros((RANK, split), np.float32), np.zeros(split, np.float32)
    for steps in map(speakers.__getitem__, _some(speakers, POOL_VOICES, rng)):
        pool.append(vectors(*parts(steps[:POOL_CLIPS]), centre, gains) @ axes.T)
        voice = pooled(_compensated(background, band, steps[:, 0]))
        moved = (background.offsets(voice) / (voice.counts[:, None] + RELEVANCE)).ravel()
        pool_offsets += np.outer(pool[-1].sum(axis=0), moved)
        mean_offsets += len(pool[-1]) * moved
    pool_offsets -= np.outer(np.vstack(pool).mean(axis=0), mean_offsets)
    return SupervectorSpace(
        background, centre, *shrinks, axes, variances, np.array(elsewhere), np.vstack(pool), pool_offsets, gains
    )


def fit_change_projection(speakers: Spool, rng: np.random.Generator) -> ChangeProjection:
    """Linear discriminant analysis, in which each clip is a class and each of its seconds an example."""
    coarse = fit_broad_mixture(speakers, Band.WIDE, COARSE_COMPONENTS, rng)
    scales, size = coarse.variances.ravel() ** -0.5, coarse.means.size
    within, between = np.zeros((2, size, size))
    centre, count = np.zeros(size), 0
    for clips in _batches(_all_copies(steps[:, :PROJECTION_COPIES]) for steps in speakers):
        seconds = len(clips), -1, STEPS_PER_SECOND
        offsets = step_offsets(coarse, clips.ravel()).reshape(*seconds, size).sum(axis=2) * scales
        weights = clips["weights"].sum(axis=2).reshape(seconds).sum(axis=2)[..., None] + 1
        means = offsets.sum(axis=1) / weights.sum(axis=1)
        strays = ((offsets - weights * means[:, None]) / np.sqrt(weights)).reshape(-1, size)
        within += strays.T @ strays
        between += means.T @ means
        centre, count = centre + means.sum(axis=0), count + len(means)
    centre /= count
    whitener = _inverse_root(within + PROJECTION_RIDGE * np.trace(within) / size * np.eye(size))
    axes = np.linalg.eigh(whitener @ (between / count - np.outer(centre, centre)) @ whitener)[1][:, -PROJECTED_SIZE:]
    projection = whitener @ axes * np.sqrt(count)
    return ChangeProjection(
        coarse, (scales[:, None] * projection).astype(np.float32), (centre @ projection).astype(np.float32)
    )


def fit_pool(speakers: Spool, components: int, rng: np.random.Generator, cepstral_size: int = 14) -> Pool:
    """Charlet, §5.1: a background model, and the voices with most speech adapted from it. Only clean clips count."""

    def rows_of(index: int) -> Floats:
        return np.concatenate([features(cepstra(clip)[:, :cepstral_size]) for clip in speakers[index][:, 0]])

    chosen = _some(speakers, SAMPLE_ROWS // 100, rng)
    sample = np.concatenate([rng.permutation(rows_of(index))[: SAMPLE_ROWS // len(chosen)].copy() for index in chosen])
    base = _single(fit(DiagonalMixture, sample, components, rng, steps=EM_STEPS, ridge=1e-3 * sample.var(axis=0)))
    longest = np.argsort([-len(steps) for steps in speakers], kind="stable")[:PAPER_POOL_VOICES]
    models = (map_adapt(base, rows_of(index)) for index in longest)
    return Pool(base, np.array([Pool.difference(model, base) for model in models], np.float16))
