"""Train the bundled reference on the vocal tract, or a user's own on recordings with articulatory tracks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tractd.errors import TractdError
from tractd.models.archive import save_model
from tractd.models.articulation import acoustics, tract
from tractd.models.articulation.mapper import Mapper
from tractd.models.articulation.own_reference import OwnReference
from tractd.models.articulation.reference import KIND, mixture_arrays
from tractd.models.articulation.regression import GMR
from tractd.models.contracts import Progress
from tractd.models.mixture import Floats
from tractd.training.articulatory_corpus import read_corpus
from tractd.training.own_reference import Report, fit_own_reference, score

SHAPES, TRACT_COMPONENTS = 24_000, 12
SCATTER_SD = 0.4  # of each parameter about a vowel, or about the path between two
OPEN_CM2 = 0.08  # a narrower tract would hiss
# In log F1 to F3: the tracker's errors and, above all for F3, how real tracts differ from this one.
NOISE = np.array([0.07, 0.055, 0.1])
# Shapes beyond the cardinal vowels that real speech needs.
OTHER_VOWELS = {
    "æ": (-2.2, 0.2, 0, -1.2, 1.4, -1, 0.5),
    "ɑ̞": (-2, 2.5, -1, 0, 1.2, 0, 0),
    "ɪ": (0, -0.5, 0.5, -1.3, 0.1, -0.4, 0),
    "ʌ": (-1, 2, 0, 0, 0.3, 0, 0),
    "ʉ": (0.5, 0.5, 1.2, -2, -0.7, 1.2, 0),
    "ʊ": (0, 2, 1, -1, -0.4, 0.7, 0),
    "ɝ": (0.3, 1.7, 0, 2.5, -0.4, 1, 0),
}


def scattered(centres: Floats, rng: np.random.Generator) -> Floats:
    """Shapes scattered about `centres` (shapes, 7), less those that close the tract."""
    shapes = centres + rng.normal(0, SCATTER_SD, centres.shape)
    return shapes[acoustics.tubes(shapes).areas_cm2.min(axis=1) > OPEN_CM2]


def train_tract_reference(out: Path, seed: int, progress: Progress) -> None:
    """Fit the regression on vowels and, for half the shapes, the paths between them. This prior is what decides
    between the many shapes that give the same formants."""
    rng = np.random.default_rng(seed)
    progress("vocal tract", 0, 2)
    vowels = np.array([*tract.VOWELS.values(), *OTHER_VOWELS.values()])
    starts, ends = rng.choice(vowels, (2, SHAPES))
    shapes = scattered(starts + np.maximum(rng.uniform(-1, 1, (SHAPES, 1)), 0) * (ends - starts), rng)
    formants = np.log(acoustics.formants(shapes, count=3)[0]) + rng.normal(0, NOISE, (len(shapes), 3))
    found = np.isfinite(formants).all(axis=1)
    progress("vocal tract", 1, 2)
    gmr = GMR.fit(formants[found], shapes[found], TRACT_COMPONENTS, seed)
    cardinal = vowels[: len(tract.VOWELS)]
    arrays = {
        "channels": np.array(tract.PARAMS),
        "rest": tract.REST,
        "rest_variance": shapes.var(axis=0),
        "vowels": np.array(list(tract.VOWELS)),
        "vowel_formants": acoustics.formants(cardinal, count=3)[0],
    }
    save_model(out, KIND, arrays | mixture_arrays("joint", gmr.joint))
    progress("vocal tract", 2, 2)


def train_own_reference(
    folder: Path,
    out: Path,
    *,
    track_rate: float,
    offset_seconds: float = 0.0,
    channels: Sequence[str] | None = None,
    seed: int = 0,
    progress: Progress,
) -> Report:
    """Score a model with a fifth of the sentences held out, then write one trained on them all."""
    names, sentences = read_corpus(folder, track_rate, offset_seconds, channels, progress)
    if len(sentences) < 2:
        raise TractdError(f"{folder} holds one recording, so none can be held out; split it into sentences")
    order = np.random.default_rng(seed).permutation(len(sentences))
    unseen, seen = ([sentences[i] for i in part] for part in np.split(order, [max(1, len(order) // 5)]))
    progress("training", 0, 2)
    trial = OwnReference(fit_own_reference(names, seen, seed), "trial")
    report = score(Mapper(trial, adapt=False), unseen)
    progress("training", 1, 2)
    save_model(out, KIND, fit_own_reference(names, sentences, seed))
    progress("training", 2, 2)
    return report
