"""Detects audio that a sound system dropped without reporting it."""

LEAST_JUMP_SECONDS = 0.008  # nearly a block
SETTLING_SECONDS = 1.0  # until the stamps' usual level has been seen
LEAST_LAG_SECONDS = 0.1  # more than any buffering explains, once it has lasted
LASTING_SECONDS = 1.0
DRIFT = 0.0005  # a sound card's clock may differ this much from the computer's


class LossDetector:
    """Compares the samples received with two clocks.

    The device's stamps jump ahead at once by what was lost, but may be absent, or follow a wall clock that is set.
    PulseAudio's also dip by a block while audio is late, so a jump is measured from their highest level.
    The steady clock is reliable, but cannot tell late audio from lost audio until the lag has lasted.
    So a loss is a jump that the steady clock confirms, or a lasting lag.
    """

    def __init__(self) -> None:
        self._received = 0.0  # seconds
        self._origin = float("inf")  # on the steady clock, the earliest that the received audio can have begun
        self._stamped_origin = -float("inf")  # by the stamps, the latest
        self._lagging_since: float | None = None
        self._least_lag = 0.0

    def lost_before(self, seconds: float, stamp: float, arrival: float) -> float:
        """The seconds lost before a block of that length, with the device's `stamp` (or 0) for its first sample."""
        jump = stamp - self._received - self._stamped_origin if self._received > SETTLING_SECONDS else 0.0
        self._stamped_origin = max(self._stamped_origin - DRIFT * seconds, stamp - self._received)
        self._received += seconds
        self._origin = min(self._origin + DRIFT * seconds, arrival - self._received)
        lag = arrival - self._received - self._origin

        lost = min(jump, lag)
        if lost < LEAST_JUMP_SECONDS:
            lost = self._lasting(lag, arrival)
        if lost:
            self._origin += lost
            self._lagging_since = None
        return lost

    def _lasting(self, lag: float, arrival: float) -> float:
        if lag < LEAST_LAG_SECONDS:
            self._lagging_since = None
        elif self._lagging_since is None:
            self._lagging_since, self._least_lag = arrival, lag
        else:
            self._least_lag = min(self._least_lag, lag)
            if arrival - self._lagging_since >= LASTING_SECONDS:
                return self._least_lag
        return 0.0
