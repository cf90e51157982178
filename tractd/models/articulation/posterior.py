"""The posterior mean and variance of a Gaussian mixture regression: equation (2), compiled.

`model` is always `GMR.packed`: (inputs + 2, components, outputs + inputs).
"""

import math

from tractd.dsp.jit import inner, kernel
from tractd.models.mixture import LEAST_EXPONENT, Floats


@kernel
def posteriors(model: Floats, rows: Floats, shares: Floats, means: Floats, variances: Floats) -> None:
    """Fill `means` and `variances` (rows, outputs) for `rows` (rows, inputs). `shares` (components,) is scratch."""
    for i in range(len(rows)):
        responsibilities(model, rows[i], shares)
        moments(model, rows[i], shares, means[i], variances[i])


@inner
def responsibilities(model: Floats, row: Floats, shares: Floats) -> None:
    """p(m | row) for each component m, into the start of `shares`."""
    components, outputs = model.shape[1], output_count(model)
    best = -math.inf
    for m in range(components):
        log_joint = model[-1, m, outputs]
        for k in range(outputs, model.shape[2]):
            whitened = _affine(model, row, m, k)
            log_joint -= 0.5 * whitened * whitened
        shares[m], best = log_joint, max(best, log_joint)
    total = 0.0
    for m in range(components):
        shares[m] = math.exp(max(shares[m] - best, LEAST_EXPONENT))
        total += shares[m]
    for m in range(components):
        shares[m] /= total


@inner
def moments(model: Floats, row: Floats, shares: Floats, mean: Floats, variance: Floats) -> None:
    """The components' regressions averaged by `shares`, and their variance by the law of total variance."""
    for k in range(output_count(model)):
        first = second = noise = 0.0
        for m in range(model.shape[1]):
            value = _affine(model, row, m, k)
            first += shares[m] * value
            second += shares[m] * value * value
            noise += shares[m] * model[-1, m, k]
        mean[k], variance[k] = first, max(second - first * first, 0.0) + noise


@inner
def input_count(model: Floats) -> int:
    return len(model) - 2


@inner
def output_count(model: Floats) -> int:
    return model.shape[2] - input_count(model)


@inner
def _affine(model: Floats, row: Floats, component: int, column: int) -> float:
    value = model[0, component, column]
    for d in range(input_count(model)):
        value += row[d] * model[1 + d, component, column]
    return value
