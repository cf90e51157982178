"""What the page needs to know of the models, as plain JSON values."""

from typing import Any

import numpy as np

from tractd.models.articulation import MEASURES, Reference, load_reference, tract


def geometry() -> dict[str, Any]:
    """Centimetres, as in `tract`. Each moving part is its mean plus the parameters times its basis."""
    return {
        "channels": tract.PARAMS,
        "rest": _by_param(tract.REST),
        "origins": tract.ORIGINS.tolist(),
        "directions": tract.DIRECTIONS.tolist(),
        "wall": tract.WALL.tolist(),
        "tongue": {"mean": tract.TONGUE_MEAN.tolist(), "basis": tract.TONGUE_BASIS.tolist()},
        "lips": {"mean": tract.LIPS_MEAN.tolist(), "basis": tract.LIPS_BASIS.tolist()},
        "larynx": {"mean": tract.LARYNX_MEAN.tolist(), "basis": tract.LARYNX_BASIS.tolist()},
    }


def describe_models(chosen: Reference) -> dict[str, Any]:
    """The bundled tract is described whatever the settings choose, since the daemon's settings may differ."""
    bundled = load_reference()
    vowels = [
        {
            "ipa": ipa,
            "params": _by_param(shape),
            "measures": dict(zip(MEASURES, tract.measures(shape[None])[0].tolist(), strict=True)),
            "formants": hertz.tolist(),
        }
        for ipa, (shape, hertz) in bundled.landmarks().items()
    ]
    return {
        "geometry": geometry(),
        "vowels": vowels,
        "unheard_std": _by_param(np.sqrt(bundled.rest_variance)),
        "calibration": {"channels": chosen.outputs, "prompts": [prompt._asdict() for prompt in chosen.prompts]},
    }


def _by_param(values: np.ndarray) -> dict[str, float]:
    return dict(zip(tract.PARAMS, values.tolist(), strict=True))
