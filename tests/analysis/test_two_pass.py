import numpy as np

import tractd
from tests.harness import RATE, SCRIPT, conversation
from tractd.analysis import Analyser, Samples
from tractd.config.settings import load_settings
from tractd.exports.rttm import labels


def test_each_stranger_has_one_frozen_model_of_their_own(box):
    result = tractd.analyze(conversation(), two_pass=True)
    assert labels(result.turns) == [f"stranger_{voice}" for voice in (1, 2, 3, 1, 2)]
    assert [len(turn) for turn in result.turns] == [4] * 5

    analyser = Analyser(load_settings())
    sound = Samples(conversation()[:, None], RATE)
    scale = np.concatenate(
        [one.articulation.scale for one in analyser.frozen_at(analyser.first_pass([sound])).results(sound)]
    )
    linda, john, _, linda_again, john_again = (scale[round(50 * (line["start"] + line["end"]))] for line in SCRIPT)
    assert (linda, john) == (linda_again, john_again)
    assert linda > 1.05 * john
