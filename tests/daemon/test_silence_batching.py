import numpy as np
import pytest

from tests.harness import RATE, line
from tractd.daemon.workers.silence_batching import SilenceBatcher
from tractd.dsp.frontend import FrontEnd


@pytest.mark.parametrize("hiss", [0, 1e-4, 3e-3])
def test_silence_is_batched_no_voice_waits_and_nothing_is_lost(hiss):
    audio = np.concatenate([np.zeros(5 * RATE), line(0)[: 2 * RATE]])
    audio = (audio + np.random.default_rng(0).normal(0, hiss, len(audio))).astype(np.float32)
    batcher, front_end, passed, wakes = SilenceBatcher(), FrontEnd(), [], []
    for number, block in enumerate(audio.reshape(-1, 160)):
        if (due := batcher.push(block)) is not None:
            frames = front_end.push(due)
            batcher.note(frames.tobytes())
            passed.append(due)
            wakes.append(number)
            assert all(frames["index"][frames["speech"]] == number - 2)
    assert sum(300 <= number < 500 for number in wakes) < 30
    np.testing.assert_array_equal(np.concatenate([*passed, batcher.flush()]), audio)
