import pytest

from tractd.dsp.frontend import frames_of
from tractd.models.speakers import load_system
from tractd.models.speakers.hearing import steps_of


@pytest.mark.parametrize("method", ["default", "paper-index"])
def test_voices_are_told_apart_with_nobody_enrolled(method, lines):
    system = load_system(method=method)
    linda, john, _, *later = (system.voice(system.accumulate(steps_of(frames_of(line)))) for line in lines)
    ratios = system.scorer([linda, john])(later)
    assert ratios.diagonal().min() > max(0, ratios[0, 1], ratios[1, 0])
    assert system.scorer([system.merge_voices([linda, later[0]])])(later[:1]) > ratios[0, 0]
