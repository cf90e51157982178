"""Loads and saves the background model file, which serves both speaker systems."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import numpy as np

from tractd.errors import TractdError
from tractd.models.archive import BUNDLED, fingerprint, load_model, save_model
from tractd.models.contracts import Arrays
from tractd.models.mixture import DiagonalMixture
from tractd.models.speakers.bands import Band
from tractd.models.speakers.change_detection import ChangeProjection
from tractd.models.speakers.merging import merge_by_distance, merge_by_index
from tractd.models.speakers.paper import PaperSystem, Pool
from tractd.models.speakers.speech import PREFIXES, Spaces
from tractd.models.speakers.statistics import Background
from tractd.models.speakers.supervector_system import SupervectorSystem
from tractd.models.speakers.supervectors import Shrink, SupervectorSpace
from tractd.models.speakers.system import SpeakerSystem

KIND = "speaker background"
BUNDLED_MODEL = BUNDLED / "speakers.npz"
Method = Literal["default", "paper-index", "paper-distance"]

# The merging, and the usual and greatest number of neighbours. Merging by distance takes quadratic time.
PAPER_METHODS = {"paper-index": (merge_by_index, 100, 1000), "paper-distance": (merge_by_distance, 20, 20)}

PAPER_GROUPS = ("paper.", "pool.")
PACKED_VALUES = 100_000  # larger arrays are stored as one byte a value, with a scale for each row


def load_system(path: Path | None = None, method: Method = "default", neighbours: int | None = None) -> SpeakerSystem:
    """A system on the bundled models, or on those at `path`. Only the paper's methods have a number of neighbours."""
    path = path or BUNDLED_MODEL
    if method != "default" and method not in PAPER_METHODS:
        raise TractdError(f"there is no speaker method {method!r}; choose default, {' or '.join(PAPER_METHODS)}")
    arrays = load_model(path, KIND, skipping=PAPER_GROUPS if method == "default" else ())
    try:
        change_projection = ChangeProjection(DiagonalMixture(**_group(arrays, "coarse")), **_group(arrays, "sketcher"))
        if method == "default":
            return _default_system(path, arrays, change_projection)
        pool = Pool(DiagonalMixture(**_group(arrays, "paper")), **_group(arrays, "pool", np.float16))
    except TypeError as error:
        raise TractdError(f"the model {path} lacks some of its parts; `tractd train` makes a whole one") from error

    merge, usual, most = PAPER_METHODS[method]
    most = min(most, len(pool))
    neighbours = min(usual, most) if neighbours is None else neighbours
    if not 1 <= neighbours <= most:
        raise TractdError(f"{method} cannot use {neighbours} neighbours; choose from 1 to {most}")
    return PaperSystem(f"{fingerprint(path)}-{method}-{neighbours}", change_projection, pool, merge, neighbours)


def _default_system(path: Path, arrays: Arrays, change_projection: ChangeProjection) -> SupervectorSystem:
    """A file from before there was a narrow band's model borrows the bundled one."""
    name, narrow = fingerprint(path), arrays
    if not any(key.startswith(PREFIXES[Band.NARROW]) for key in arrays):
        name, narrow = f"{name}-{fingerprint(BUNDLED_MODEL)}", load_model(BUNDLED_MODEL, KIND, skipping=PAPER_GROUPS)
    narrow = {key: values for key, values in narrow.items() if PREFIXES[Band.NARROW] in key}  # still packed
    backgrounds = {Band.WIDE: _background(arrays, Band.WIDE), Band.NARROW: _background(narrow, Band.NARROW)}
    spaces = Spaces(backgrounds, lambda band: _space(narrow, band, backgrounds[band]))
    spaces[Band.WIDE] = _space(arrays, Band.WIDE, backgrounds[Band.WIDE])
    return SupervectorSystem(name, change_projection, spaces)


def _background(arrays: Arrays, band: Band) -> Background:
    mixture = DiagonalMixture(**_group(arrays, f"{PREFIXES[band]}mixture"))
    return Background(mixture, **_group(arrays, f"{PREFIXES[band]}background"))


def _space(arrays: Arrays, band: Band, background: Background) -> SupervectorSpace:
    prefix = PREFIXES[band]
    means, shapes = (Shrink(**_group(arrays, prefix + name)) for name in ("mean_shrink", "shape_shrink"))
    return SupervectorSpace(background, mean_shrink=means, shape_shrink=shapes, **_group(arrays, f"{prefix}space"))


def _group(arrays: Arrays, name: str, dtype: type = np.float32) -> Arrays:
    """The arrays saved as NAME.FIELD, by field."""
    fields = {key.removeprefix(f"{name}."): key for key in arrays if key.startswith(f"{name}.")}
    return {
        field: np.multiply(arrays[key], arrays.get(f"scale.{key}", 1), dtype=dtype) for field, key in fields.items()
    }


def save_bundle(
    path: Path, spaces: Mapping[Band, SupervectorSpace], change_projection: ChangeProjection, pool: Pool
) -> None:
    groups = {
        "coarse": asdict(change_projection.coarse),
        "sketcher": asdict(change_projection),
        "paper": asdict(pool.background),
        "pool": asdict(pool),
    }
    for band, space in spaces.items():
        parts = {
            "mixture": asdict(space.background.mixture),
            "background": asdict(space.background),
            "mean_shrink": space.mean_shrink._asdict(),
            "shape_shrink": space.shape_shrink._asdict(),
            "space": asdict(space),
        }
        groups |= {PREFIXES[band] + name: fields for name, fields in parts.items()}
    arrays = {}
    for name, fields in groups.items():
        for field, values in fields.items():
            if not isinstance(values, np.ndarray):
                continue  # it has a group of its own
            key = f"{name}.{field}"
            arrays[key] = values.astype(np.float32)
            if values.size > PACKED_VALUES:
                peaks = np.abs(arrays[key]).max(axis=tuple(range(1, values.ndim)), keepdims=True)
                scale = arrays[f"scale.{key}"] = (np.maximum(peaks, 1e-20) / 127).astype(np.float32)
                arrays[key] = np.round(values / scale).astype(np.int8)
    save_model(path, KIND, arrays)
