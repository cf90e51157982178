import pytest

from tests.aligned import write_textgrid
from tractd.analysis.vowels.alignment import Token, read_transcripts
from tractd.errors import TractdError


def tier(labels, step=0.125):
    return [(n * step, (n + 1) * step, label) for n, label in enumerate(labels.split())]


def transcripts(tmp_path, tiers, **names):
    return read_transcripts(write_textgrid(tmp_path / "a.TextGrid", tiers), **names)


def test_fave_tiers_give_each_speaker_their_words_and_neighbours(tmp_path):
    tiers = {
        "Mary-Ann Lee - phone": tier("sp sp DH AH0 EH1 G sp sp"),
        "Mary-Ann Lee - word": tier("sp THE EGG sp", 0.25),
        "Bo - phone": tier("ns OW1"),
        "Bo - word": tier("{NS} OH"),
    }
    ann, bo = transcripts(tmp_path, tiers)
    assert (ann.speaker, bo.speaker) == ("Mary-Ann Lee", "Bo")
    assert ann.tokens == [
        Token("THE", "AH", 0, "DH", "EH", "#", "EGG", 0.375, 0.5),
        Token("EGG", "EH", 1, "AH", "G", "THE", "#", 0.5, 0.625),
    ]
    assert bo.tokens == [Token("OH", "OW", 1, "ns", "#", "{NS}", "#", 0.125, 0.25)]


def test_elan_puts_the_speaker_after_the_tier(tmp_path):
    [ann] = transcripts(tmp_path, {"words@Ann": tier("oh"), "phones@Ann": tier("OW1")})
    assert (ann.speaker, ann.tokens[0].word) == ("Ann", "oh")


@pytest.mark.parametrize(
    ("labels", "vowels"),
    [
        ("Y UW1 spn ER0", [("UW", 1), ("ER", 0)]),
        ("y uw ax-h hh el", [("uw", None), ("ax-h", None)]),
        ("j ʉː tʰ aj ɫ̩ ɚ əw", [("ʉː", None), ("aj", None), ("ɚ", None), ("əw", None)]),
        ("t ˈy ʁ ɑ̃ ˌuo a˥˩", [("y", 1), ("ɑ̃", None), ("uo", 2), ("a˥˩", None)]),
    ],
)
def test_vowels_keep_their_own_symbols(tmp_path, labels, vowels):
    [only] = transcripts(tmp_path, {"phones": tier(labels)})
    assert [(token.vowel, token.stress) for token in only.tokens] == vowels
    assert only.speaker == "" and not only.unknown_labels


def test_other_tiers_must_be_named(tmp_path):
    tiers = {"Microphone": tier("a"), "A: segm.": tier("i @"), "A: ortho": tier("ear", 0.25)}
    with pytest.raises(TractdError, match="--phone-tier"):
        transcripts(tmp_path, tiers)
    [only] = transcripts(tmp_path, tiers, phone_tier="segm.", word_tier="ortho")
    assert (only.speaker, only.tokens[0].word, only.unknown_labels) == ("A", "ear", {"@"})
