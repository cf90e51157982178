import numpy as np
import pytest

from tests.harness import RATE, line
from tractd.daemon.workers.batching import Batcher
from tractd.dsp.frontend import FrontEnd


@pytest.mark.parametrize("hiss", [0, 1e-4, 3e-3])
def test_silence_is_batched_no_voice_waits_and_nothing_is_lost(hiss):
    audio = np.concatenate([np.zeros(5 * RATE), line(0)[: 2 * RATE]])
    audio = (audio + np.random.default_rng(0).normal(0, hiss, len(audio))).astype(np.float32)
    batcher, front_end, passed, wakes = Batcher(), FrontEnd(), [], []
    for number, block in enumerate(audio.reshape(-1, 160)):
        if (due := batcher.push(block, frames_wanted=True)) is not None:
            frames = front_end.push(due)
            batcher.note(frames.tobytes())
            passed.append(due)
            wakes.append(number)
            assert all(frames["index"][frames["speech"]] == number - 2)
    assert sum(300 <= number < 500 for number in wakes) < 30
    np.testing.assert_array_equal(np.concatenate([*passed, batcher.flush()]), audio)


def test_speech_is_batched_only_while_nobody_subscribes_to_frames():
    blocks, batcher = line(0)[:RATE].reshape(-1, 160), Batcher()
    passed = [batcher.push(block, frames_wanted=number >= 55) for number, block in enumerate(blocks)]
    assert [number for number, due in enumerate(passed) if due is not None] == [*range(9, 50, 10), *range(55, 100)]
    np.testing.assert_array_equal(np.concatenate([due for due in passed if due is not None]), blocks.ravel())
