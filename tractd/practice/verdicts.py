"""What the judge says of a try."""

from typing import NamedTuple

import numpy as np

from tractd.dsp.frames import FRONT_END_VERSION
from tractd.profiles.practice_records import Measures, Verdict

MATCHED = "That matches."
MATCH_BAND = (0.7, 1.0)
NEAR_SHORTFALL = 0.2  # of a gauge, below its band


class Gauge(NamedTuple):
    """A continuous measure, as a needle that runs from 0 to 1. The target lies towards 1."""

    name: str
    low: str  # what the two ends sound like
    high: str
    value: float | None
    band: tuple[float, float]  # a match needs every gauge within its band
    text: str = ""  # the measure in its own units

    @property
    def shortfall(self) -> float:
        """How far the needle lies below its band, or 0."""
        return max(0.0, self.band[0] - (self.value or 0.0))


class Judgement(NamedTuple):
    verdict: Verdict
    advice: str
    gauges: tuple[Gauge, ...] = ()
    measures: Measures = Measures(FRONT_END_VERSION)
    place: int | None = None  # in the try, of the frame in the middle of the judged sound


def unsure(advice: str) -> Judgement:
    return Judgement("unsure", advice)


def position(value: float, worst: float, least: float, best: float) -> float:
    """A needle's place: 0 at `worst`, the start of MATCH_BAND at `least`, and 1 at `best`. Either way round."""
    sign = np.sign(best - worst)
    return float(np.interp(sign * value, sign * np.array([worst, least, best]), (0.0, *MATCH_BAND)))


def verdict_of(gauge: Gauge) -> Verdict:
    return "match" if gauge.shortfall == 0 else "near" if gauge.shortfall <= NEAR_SHORTFALL else "miss"
