"""The vocal tract seen from the side: Maeda's linear model (1990), in centimetres, x to the back and y up.

A shape is seven parameters in standard deviations, useful from -3 to 3. The coefficients are Maeda's, from the
VTCalcs tables in sensein/VocalTractModels (Apache-2.0).
"""

from typing import Any

import numpy as np

from tractd.models.mixture import Floats

# Positive means: closed, back, arched, raised, open, forward, raised.
PARAMS = ("jaw", "tongue_body", "tongue_dorsum", "tongue_tip", "lip_aperture", "lip_protrusion", "larynx")
MEASURES = ("lip_height", "lip_width", "lip_length", "tongue_height", "tongue_frontness", "tip_gap", "back_gap")
PARAM_LIMIT = 3.5
VELUM, VELUM_CLOSED, VELUM_OPEN = "velum", -1.0, 2.0  # published after PARAMS; Maeda's tract has no nose

# One row for each grid line, from the root of the tongue to its tip: the wall's distance along the line; the
# tongue's; its change with jaw, body, dorsum and tip; and the α and β that turn a width into an area.
_GRID = np.array(
    [
        [2.916, 2.353, -0.074, 0.016, -0.040, 0.036, 1.8, 1.2],
        [3.206, 2.388, -0.078, 0.080, -0.067, 0.135, 1.8, 1.2],
        [3.573, 2.120, -0.112, 0.256, -0.149, 0.344, 1.8, 1.2],
        [3.598, 1.848, -0.155, 0.362, -0.195, 0.202, 1.8, 1.2],
        [3.529, 1.861, -0.146, 0.351, -0.173, 0.110, 1.8, 1.2],
        [3.463, 1.937, -0.135, 0.354, -0.118, 0.073, 1.8, 1.2],
        [3.409, 1.963, -0.127, 0.352, -0.055, 0.054, 1.8, 1.2],
        [3.359, 1.888, -0.121, 0.358, 0.008, 0.048, 1.8, 1.2],
        [3.376, 1.812, -0.109, 0.350, 0.050, 0.044, 1.8, 1.2],
        [3.545, 1.760, -0.091, 0.334, 0.092, 0.041, 1.8, 1.2],
        [3.726, 1.732, -0.070, 0.311, 0.130, 0.040, 1.8, 1.3],
        [3.486, 1.731, -0.043, 0.280, 0.169, 0.039, 1.7, 1.4],
        [3.445, 1.758, -0.013, 0.232, 0.207, 0.036, 1.7, 1.4],
        [2.996, 1.819, 0.022, 0.163, 0.243, 0.038, 1.7, 1.5],
        [2.808, 1.915, 0.061, 0.069, 0.275, 0.049, 1.7, 1.5],
        [3.038, 2.042, 0.098, -0.053, 0.296, 0.070, 1.7, 1.5],
        [3.196, 2.183, 0.129, -0.191, 0.291, 0.094, 1.7, 1.5],
        [3.294, 2.309, 0.156, -0.303, 0.253, 0.109, 1.7, 1.5],
        [3.408, 2.412, 0.183, -0.374, 0.199, 0.121, 1.7, 1.5],
        [3.446, 2.453, 0.211, -0.402, 0.135, 0.137, 1.7, 1.5],
        [3.343, 2.401, 0.240, -0.403, 0.065, 0.159, 1.8, 1.5],
        [3.126, 2.291, 0.261, -0.370, -0.013, 0.181, 1.8, 1.5],
        [2.948, 2.159, 0.271, -0.317, -0.094, 0.208, 1.9, 1.5],
        [2.870, 2.038, 0.264, -0.270, -0.187, 0.261, 2.0, 1.5],
        [2.784, 1.928, 0.253, -0.236, -0.251, 0.283, 2.6, 1.5],
    ]
)
LINES = np.arange(6, 31)
_ANGLES = np.radians(11.25 * (np.clip(LINES - 13, 0, 11) - 1))
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])  # (lines, 2)
# Lines 13 to 24 fan out from the origin; the others are parallel, half a centimetre apart.
ORIGINS = 0.5 * (LINES - np.clip(LINES, 13, 24))[:, None] * np.column_stack([-np.sin(_ANGLES), np.cos(_ANGLES)])
WALL = _GRID[:, 0].copy()
AREA_ALPHA, AREA_BETA = _GRID[:, 6], _GRID[:, 7]

# Each part is MEAN + shape @ BASIS.
TONGUE_MEAN = _GRID[:, 1].copy()  # distances along the lines, never past WALL
TONGUE_BASIS = np.vstack([_GRID[:, 2:6].T, np.zeros((3, len(LINES)))])
LIPS_MEAN = np.array([0.720, 2.440, 0.651])  # height, width and length, never below 0
LIPS_BASIS = np.zeros((7, 3))
LIPS_BASIS[[0, 4, 5]] = [[-0.081, -0.246, 0.031], [0.520, 0.936, -0.069], [0, -0.344, 0.156]]
LARYNX_MEAN = np.array([0.759, -5.026, 2.145, -5.104])  # front x and y, back x and y
LARYNX_BASIS = np.zeros((7, 4))
LARYNX_BASIS[[0, 6]] = [[-0.046, 0.044, -0.031, 0.034], [0.058, 0.345, 0.071, 0.328]]
UPPER_LIP = np.array([-4.175, 1.593])  # its inner edge; the lower lip's lies straight below, by the lips' height

# The gaps that consonants narrow: between the lips, and from the tongue's tip and back to the roof of the mouth.
LIPS, TIP, BACK = range(3)
_TIP_AND_BACK = np.searchsorted(LINES, [30, 20])
GAP_MEAN = np.array([LIPS_MEAN[0], *(WALL - TONGUE_MEAN)[_TIP_AND_BACK]])
GAP_BASIS = np.column_stack([LIPS_BASIS[:, 0], -TONGUE_BASIS[:, _TIP_AND_BACK]])

# Cardinal vowels. Sound says little about the height of unrounded lips, so here they open with the jaw, as in speech.
VOWELS: dict[str, Floats] = {
    ipa: np.array(shape, float)
    for ipa, shape in {
        "i": (0.5, -2, 1, -2, 0.3, -1, 0),
        "e": (0, -1, 1, -2, 0.5, -1, 0),
        "ɛ": (-1.1, -0.4, 0.5, -1.6, 0.8, -0.7, 0),
        "a": (-1.5, 0.5, 0, -0.5, 1, -0.5, 0),
        "ɑ": (-1.5, 2, 0, -0.5, 0.9, -0.5, 0),
        "ɔ": (-1.2, 3, 0.7, -0.3, 0, 0.3, 0),
        "o": (-0.5, 2.8, 1.5, -0.5, -0.5, 0.7, 0),
        "u": (0.5, 2, 1.5, -2, -0.8, 1.5, 0),
        "y": (0.5, -1, 1, -2, -0.5, 1, 0),
        "ə": (-0.4, 1, 0.3, -0.8, 0, 0, 0),
    }.items()
}
REST = np.array([0.5, 0, 0, 0, -1.5, 0, 0])  # the lips are closed
SPEECH_VARIANCE = np.array([0.8, 1.2, 0.9, 1.6, 0.6, 0.5, 0.16])  # of each parameter, over all of running speech

# Growth from 0 (newborn) to 1. The woman's tract is 84 % of the man's length and the child's 71 %.
SIZES = {"man": 1.0, "woman": 0.72, "child": 0.48}

_FIRST_CREST = 12  # the root of the tongue is never its highest point
_CREST_CM = 0.2  # points this far below the top still count, so a flat tongue's highest point glides and never hops


def tongue_point(shape: Floats, line: int | slice) -> tuple[Any, Any]:
    """(x, y) of the tongue on a grid line, for one shape (7,) or for many (7, ...)."""
    distance = np.minimum(_linear(shape, TONGUE_MEAN, TONGUE_BASIS, line), WALL[line])
    return ORIGINS[line, 0] + distance * DIRECTIONS[line, 0], ORIGINS[line, 1] + distance * DIRECTIONS[line, 1]


def lip_size(shape: Floats, dimension: int) -> Any:
    """The lips' height (0), width (1) or length (2), for one shape (7,) or for many (7, ...)."""
    return np.maximum(_linear(shape, LIPS_MEAN, LIPS_BASIS, dimension), 0.0)


def gap_cm(shape: Floats, gap: int) -> Any:
    """The width of LIPS, TIP or BACK, for one shape (7,) or for many (7, ...). Below 0, the two sides are pressed."""
    return _linear(shape, GAP_MEAN, GAP_BASIS, gap)


def _linear(shape: Floats, mean: Floats, basis: Floats, column: int | slice) -> Any:
    value = mean[column]
    for p in range(len(basis)):
        value = value + shape[p] * basis[p, column]
    return value


def measure(shape: Floats, out: Floats) -> None:
    """Write MEASURES in millimetres into `out`, for one shape (7,) or for many (7, ...)."""
    for dimension in range(3):
        out[dimension] = 10 * lip_size(shape, dimension)
    total = height = back = 0.0
    for line in range(_FIRST_CREST, len(LINES)):
        x, y = tongue_point(shape, line)
        weight = np.exp(y / _CREST_CM)
        total, height, back = total + weight, height + weight * y, back + weight * x
    out[3], out[4] = 10 * height / total, -10 * back / total
    out[5], out[6] = 10 * np.maximum(gap_cm(shape, TIP), 0.0), 10 * np.maximum(gap_cm(shape, BACK), 0.0)


# numpy runs these on arrays of shapes, and the mapper's kernel compiles the same code for one shape at a time.
COMPILED = (tongue_point, lip_size, gap_cm, _linear, measure)


def tongue(shapes: Floats) -> Floats:
    """The tongue's outline, root to tip: (..., 7) -> (..., lines, 2)."""
    return np.stack(tongue_point(np.moveaxis(shapes, -1, 0)[..., None], slice(None)), axis=-1)


def lips(shapes: Floats) -> Floats:
    """The lips' height, width and length: (..., 7) -> (..., 3)."""
    return np.array([lip_size(shapes.T, dimension) for dimension in range(3)]).T


def measures(shapes: Floats) -> Floats:
    """MEASURES in millimetres, the tongue's from the grid's origin: (shapes, 7) -> (shapes, 7)."""
    result = np.empty((len(shapes), len(MEASURES)))
    measure(shapes.T, result.T)
    return result
