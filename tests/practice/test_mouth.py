import numpy as np

from tests.practice.sounds import judged, timit_words
from tractd.models.articulation import load_reference, tract
from tractd.practice.mouth import Mouth, place_to_show


def test_a_matched_k_is_shown_at_its_closure(speech_data):
    mouth, gaps_cm = Mouth(load_reference(), {}, None), []
    for said, attempt in timit_words(speech_data):
        if "K" in said and (found := judged(attempt, "K")).verdict == "match":
            shapes = mouth.follow(attempt)
            gaps_cm.append(tract.gap_cm(shapes.params[place_to_show(shapes, found), :-1], tract.BACK))
    assert len(gaps_cm) >= 3
    assert np.median(gaps_cm) < 0.1
