import pytest

from tractd.dsp.phone_labels import Label, parse_labels
from tractd.dsp.phones import PHONES, VISEME_OF


def phones_of(text):
    found = parse_labels(text.split())
    return " ".join(str(found[label].phone) for label in text.split())


@pytest.mark.parametrize(
    ("labels", "phones"),
    [
        ("DH AH0 K AE1 T sp spn {NS}", "DH AH K AE T SIL None NOISE"),
        ("h# y ux q ix kcl k dx axr", "SIL Y UW None IH K K D ER"),
        ("Y_B EH1_I S_E SIL", "Y EH S SIL"),
        ("j ˈɛ s t̪ ʉː pʰ aj t͡ʃ ɫ̩ ə˞ ʔ ow ɾ̃", "Y EH S T UW P AY CH L ER None OW D"),
        ("y n ʁ ɑ̃ ç ts q ɪə aː˥˩ tt é", "UW N G AA HH S K IH AA T EY"),
    ],
)
def test_labels_are_read_as_aligners_write_them(labels, phones):
    assert phones_of(labels) == phones


def test_stress_is_taken_off_the_symbol():
    found = parse_labels(["AH0", "iy2", "AA", "ˈiː", "ˌeɪ"])
    assert found["AH0"] == Label("AH", "AH", 0) and found["iy2"] == Label("IY", "iy", 2)
    assert found["AA"].stress is None
    assert found["ˈiː"] == Label("IY", "iː", 1) and found["ˌeɪ"] == Label("EY", "eɪ", 2)


def test_an_unknown_label_is_left_out():
    assert set(parse_labels(["AA1", "hello", "AA3", "@", "ː", "1"])) == {"AA1"}


def test_every_phone_reads_as_itself_and_all_but_h_show_a_viseme():
    assert phones_of(" ".join(PHONES)) == " ".join(PHONES)
    assert set(PHONES) - set(VISEME_OF) == {"HH"}
