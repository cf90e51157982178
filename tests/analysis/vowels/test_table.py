import numpy as np
import pytest
import soundfile

from tests.aligned import MAN, WOMAN, WORDS, record, say, write, write_textgrid
from tests.dsp.sounds import VOWELS
from tractd import TractdError, measure_vowels
from tractd.errors import TractdWarning


def middles(table, suffix=""):
    return np.column_stack([table[f"f{n}_50{suffix}"] for n in (1, 2, 3)])


def assert_said(table, rows, words, voice):
    truth = voice[1] * np.array([WORDS[word][1] for word in words])
    assert (np.abs(middles(table)[rows] - truth) < 0.03 * truth + voice[0] / 4).all()
    np.testing.assert_allclose(table["f0_50"][rows], voice[0], rtol=0.03)


def test_a_row_describes_and_measures_each_vowel(tmp_path):
    table = measure_vowels(record(tmp_path / "ann.wav"))
    first = [table[name][0] for name in ("speaker", "word", "vowel", "stress", "before", "after", "duration", "flag")]
    assert first == ["ann", "heed", "IY", 1, "HH", "D", 0.2, ""]
    assert_said(table, slice(None), WORDS, MAN)
    assert table["b2_50"][1] == pytest.approx(110, rel=0.5)
    assert table["jaw"][0] > table["jaw"][2] + 0.5


def test_a_name_is_one_person_in_every_file_and_a_placeholder_is_not(tmp_path):
    samples, _, phones = say(["heed"])
    for stem in ("one", "two"):
        write(tmp_path / f"{stem}.wav", samples, {"A - phones": phones, "Ann - phones": phones})
    assert measure_vowels(tmp_path)["speaker"].tolist() == ["one A", "Ann", "two A", "Ann"]


def test_normalisation_spans_a_speakers_files_and_brings_voices_together(tmp_path):
    for name, voice in (("bo", MAN), ("cy", WOMAN)):
        for word in WORDS:
            record(tmp_path / name / f"{word}.wav", [word], voice)
    table = measure_vowels(tmp_path, speakers="folder")
    assert table["speaker"].tolist() == ["bo"] * 3 + ["cy"] * 3
    hz, lobanov, nearey = (middles(table, suffix).reshape(2, 3, 3) for suffix in ("", "_lobanov", "_nearey"))
    np.testing.assert_allclose(lobanov[0], (hz[0] - hz[0].mean(axis=0)) / hz[0].std(axis=0, ddof=1), atol=0.002)
    np.testing.assert_allclose(nearey[0], np.log(hz[0]) - np.log(hz[0]).mean(), atol=0.002)
    assert np.abs(nearey[0] - nearey[1]).mean() < 0.3 * np.log(WOMAN[1])

    by_file = measure_vowels(tmp_path)  # one name in two folders is two people, and one vowel is no vowel space
    assert len(set(by_file["speaker"])) == 6 and np.isnan(by_file["f1_50_lobanov"]).all()
    assert set(measure_vowels(tmp_path / "bo", speakers=2)["speaker"]) == {"he", "ho"}


def test_suspect_tokens_are_flagged_and_kept(tmp_path):
    samples, _, phones = say(["heed"] * 6 + [("heed", (290, 1100, 2950)), "head", "hod"])
    phones += [(4.41, 4.49, "AH0"), (9.0, 9.2, "UW1")]
    phones[1] = (0.2, 0.24, "IY1")
    path = write(tmp_path / "a.wav", samples, {"A - phones": phones, "B - phones": [(0.8, 0.9, "M")]})
    with pytest.warns(TractdWarning, match="1 vowels lie outside"):
        table = measure_vowels(path)
    expected = ["too short", "overlap", "", "", "", "", "F2 outlier", "", "", "unvoiced", "outside the recording"]
    assert table["flag"].tolist() == expected
    assert np.isfinite(table["f1_50"][:9]).all() and np.isnan(table["f1_50"][9:]).all()
    assert table["f2_50_lobanov"][table["flag"] == ""].mean() == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0.05)])
def test_each_speaker_is_measured_on_their_own_channel_whatever_its_gain(tmp_path, gains):
    man, _, his = say(["heed", "hod", "head"], MAN, seconds=2.5)
    woman, _, hers = say(["heed", "hod", "head"], WOMAN, start=1)
    stereo = np.column_stack([woman + 0.03 * man, man + 0.03 * woman]) * gains
    table = measure_vowels(write(tmp_path / "a.wav", stereo, {"Bo - phones": his, "Cy - phones": hers}))
    assert table["channel"].tolist() == [2, 2, 2, 1, 1, 1]
    assert table["flag"].tolist() == ["", "", "overlap", "overlap", "", ""]
    assert_said(table, slice(3), ["heed", "hod", "head"], MAN)
    assert_said(table, slice(3, 6), ["heed", "hod", "head"], WOMAN)


def test_a_dead_channel_is_nobodys(tmp_path):
    man, _, his = say(["head"], MAN, seconds=1)
    woman, _, hers = say(["head"], WOMAN, start=0.5)
    stereo = np.column_stack([say([], seconds=1)[0], man + 0.2 * woman])
    table = measure_vowels(write(tmp_path / "a.wav", stereo, {"Bo - phones": his, "Cy - phones": hers}))
    assert table["channel"].tolist() == [2, 2]


def test_vowels_at_the_ends_of_a_file_and_across_its_blocks(tmp_path):
    words = list(WORDS) * 15
    samples, _, phones = say(words, start=0.25)  # so that a vowel spans 20 s
    shifted = [(round(a - 0.4, 3), round(b - 0.4, 3), label) for a, b, label in phones[1:-1]]
    table = measure_vowels(write(tmp_path / "a.wav", samples[6400:-2400], {"phones": shifted}))
    assert_said(table, slice(None), words, MAN)
    assert not any(table["flag"])


def test_a_glide_is_followed_without_lag(tmp_path):
    first, second = (say([("head", VOWELS[name])])[0][2400:5600] for name in "ai")
    table = measure_vowels(write(tmp_path / "a.wav", np.concatenate([first, second]), {"phones": [(0.1, 0.3, "AY")]}))
    found = [table[f"f2_{percent}"][0] for percent in (20, 35, 65, 80)]
    np.testing.assert_allclose(found, [1150, 1150, 2250, 2250], rtol=0.04)


def test_an_aligners_output_folder_and_files_that_are_missing(tmp_path):
    for name in ("bo", "cy"):
        samples, _, phones = say(["hod" if name == "bo" else "heed"])
        (tmp_path / "corpus" / name).mkdir(parents=True)
        soundfile.write(tmp_path / "corpus" / name / "1.wav", samples, 16000)
        write_textgrid(tmp_path / "aligned" / name / "1.TextGrid", {"phones": phones})
    assert measure_vowels(tmp_path / "corpus", textgrid=tmp_path / "aligned")["vowel"].tolist() == ["AA", "IY"]
    with pytest.raises(TractdError, match="would share"):
        measure_vowels(tmp_path / "corpus", textgrid=tmp_path / "aligned" / "bo")
    with pytest.warns(TractdWarning) as notes, pytest.raises(TractdError, match="no vowels"):
        measure_vowels(tmp_path)
    assert ["no recording for" in str(note.message) for note in notes] == [True, False, False]
