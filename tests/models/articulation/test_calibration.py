import numpy as np
import pytest

from tractd.errors import TractdError
from tractd.models.articulation import Mapper
from tractd.models.articulation.tract_reference import CALIBRATION
from tractd.models.contracts import Person, Turn


def unusual(frames):
    """A voice with a low pitch for its tract, and a narrow range of F1."""
    frames = frames.copy()
    frames["f0"] *= 0.7
    frames["formants"][:, 0] = 600 * (frames["formants"][:, 0] / 600) ** 0.8
    return frames


def distances(reference, given, recordings):
    result = {}
    for ipa, frames in recordings.items():
        mapper = Mapper(reference, adapt=False, speaker="them")
        mapper.set_people({"them": Person(given)})
        result[ipa] = np.linalg.norm(mapper.push(frames).params[75, :7] - reference.landmarks()[ipa][0])
    return result


def test_calibration_beats_free_speech_on_vowels_that_it_did_not_hear(reference, speech):
    recordings = {key: unusual(speech.held(vowel.ipa, "woman")) for key, vowel in CALIBRATION.items()}
    unheard = {ipa: unusual(speech.held(ipa, "woman")) for ipa in "eaoyə"}
    calibrated = [reference.describe(frames, key) for key, frames in recordings.items()]
    free = [reference.describe(frames, None) for frames in recordings.values()]
    reference.check(calibrated, None)
    assert sum(distances(reference, calibrated, unheard).values()) < 0.9 * sum(
        distances(reference, free, unheard).values()
    )


def test_a_skipped_vowel_is_not_learned_as_correct(reference, speech):
    """She says /y/ for /u/, skips that prompt, and goes on saying it."""
    given = [reference.describe(speech.held(v.ipa, "woman"), key) for key, v in CALIBRATION.items() if key != "oo"]
    wrong, mapper = speech.held("y", "woman"), Mapper(reference, speaker="them")
    mapper.set_people({"them": Person(given)})
    mapper.push(speech.join(*[wrong] * 30))
    mapper.push_event(Turn(0, 0, 30 * len(wrong), None, 0, teaches="them"))
    mapper.flush()
    mapper.set_people({"them": Person(given, mapper.take_learned()["them"])})
    shape = mapper.push(wrong).params[75, :7]
    assert np.linalg.norm(shape - reference.landmarks()["y"][0]) < 0.6
    assert np.linalg.norm(shape - reference.landmarks()["u"][0]) > 2


def test_unusable_recordings_are_refused_with_the_cause(reference, speech):
    for frames, key, cause in [
        (speech.pause(0.5), "ee", "no held vowel"),
        (speech.pause(0.5)[:0], "ee", "empty"),
        (speech.babble("man"), "ee", "not steady"),
        (speech.held("i", "man"), "oo", "did not sound like"),
        (speech.held("ɑ", "child"), "ee", "did not sound like"),
        (speech.held("i", "man"), "xx", "no prompt"),
    ]:
        with pytest.raises(TractdError, match=cause):
            reference.describe(frames, key)


@pytest.mark.parametrize("key", ["x", "y", "z", "weights"])
def test_damaged_rows_are_refused(reference, speech, key):
    take = reference.describe(speech.held("i", "man"), "ee")
    missing = {name: array for name, array in take.items() if name != key}
    for damaged in (missing, take | {key: take[key][1:]}, take | {key: take[key] * np.nan}):
        with pytest.raises(TractdError, match="calibration"):
            reference.check([damaged], None)
