"""The phone network's weights as a model file, for the front end."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.phone_network import WEIGHTS
from tractd.errors import TractdError
from tractd.models.archive import load_model, save_model

KIND = "phone"


def save_phone_weights(path: Path, weights: NDArray) -> None:
    save_model(path, KIND, {"weights": weights})


def load_phone_weights(path: Path) -> NDArray:
    weights = load_model(path, KIND).get("weights", np.zeros(0))
    fits = weights.shape == (1,) and weights.dtype.descr == WEIGHTS.descr  # the kernel checks no bounds
    if not (fits and all((np.abs(weights[name]) < 1e6).all() for name in ("gains", "biases"))):
        raise TractdError(f"the model {path} is damaged; `tractd train --phones` makes one")
    return weights.astype(WEIGHTS)
