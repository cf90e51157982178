"""Reads the phone labels of aligners and transcribers, in ARPAbet or IPA, as the phones of `phones.PHONES`.

A sound that English lacks is read as the English phone whose mouth is most like it.
"""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from tractd.dsp.phones import INDEX, VOWELS

_PAUSES = {"", "sil", "sp", "pau", "h#", "epi", "<sil>", "<eps>", "<p:>", "<p>", "_", "#", "|", "‖"}
_NOISES = {"ns", "nsn", "noise", "<nib>", "br", "cg", "lg", "ls"}  # with breaths, coughs, laughs and smacks
_UNALIGNED = {"spn", "unk", "<unk>", "<usb>", "ʔ", "q"}  # speech that shows no phone; "q" is ARPAbet's glottal stop

# TIMIT's additions to ARPAbet.
_ARPABET = {phone: phone for phone in INDEX} | {
    "AX": "AH",
    "AX-H": "AH",
    "IX": "IH",
    "UX": "UW",
    "AXR": "ER",
    "EL": "L",
    "EM": "M",
    "EN": "N",
    "ENG": "NG",
    "NX": "N",
    "DX": "D",
    "HV": "HH",
    "WH": "W",
    **{f"{stop}CL": stop for stop in "PBTDKG"},
}
_IPA_OF = {
    "IY": "i",
    "IH": "ɪ ɨ ᵻ ɩ",
    "EY": "e eɪ ej ei ɛɪ ɛi æɪ",
    "EH": "ɛ",
    "AE": "æ",
    "AA": "ɑ a ɒ ɶ",
    "AH": "ʌ ə ɐ ɜ ɘ ɤ",
    "AO": "ɔ",
    "OW": "o oʊ ow ou əʊ əw əʉ ɔu",
    "UH": "ʊ ʏ ø œ ɵ ɞ ɯ ᵿ",
    "UW": "u ʉ y",
    "ER": "ɝ ɚ ɜ˞ ə˞",
    "AY": "aɪ aj ai ɑɪ ɑj ɑe ʌɪ",
    "AW": "aʊ aw au ɑʊ æʊ æɔ",
    "OY": "ɔɪ ɔj oɪ oj oi ɔi ɔʏ ɔy",
    "P": "p",
    "B": "b ɓ β ʙ",
    "T": "t ʈ",
    "D": "d ɖ ɗ ɾ ɽ",
    "K": "k c q x χ",
    "G": "g ɡ ɟ ɢ ɠ ʄ ɣ ɰ ʁ ʀ",
    "CH": "tʃ tɕ tʂ ʈʂ ʧ ʨ",
    "JH": "dʒ dʑ dʐ ɖʐ ʤ ʥ",
    "F": "f ɸ pf",
    "V": "v ʋ ⱱ",
    "TH": "θ",
    "DH": "ð",
    "S": "s ts ʦ",
    "Z": "z dz ʣ",
    "SH": "ʃ ɕ ʂ ɧ",
    "ZH": "ʒ ʑ ʐ",
    "HH": "h ɦ ħ ʕ ç",
    "M": "m ɱ",
    "N": "n ɳ ɲ",
    "NG": "ŋ ɴ",
    "L": "l ɫ ɭ ʎ ʟ ɬ ɮ ɺ",
    "R": "ɹ r ɻ",
    "W": "w ʍ ɥ",
    "Y": "j ʝ",
}
_IPA = {unicodedata.normalize("NFD", symbol): phone for phone, symbols in _IPA_OF.items() for symbol in symbols.split()}
_VOWEL_LETTERS = {symbol for symbol, phone in _IPA.items() if len(symbol) == 1 and phone in VOWELS}
_IPA_STRESS = {"ˈ": 1, "'": 1, "ˌ": 2}
_DIACRITICS = {"Mn", "Lm", "Sk"}  # Unicode's categories for ties, length, aspiration, nasality, tone and the like


class Label(NamedTuple):
    phone: str | None  # one of PHONES; None for speech that the aligner could not place, and for a glottal stop
    symbol: str  # as written, less its stress
    stress: int | None  # 0 none, 1 primary, 2 secondary; None if the label does not say


def parse_labels(labels: Iterable[str]) -> dict[str, Label]:
    """What each of a tier's labels means. Those that are neither ARPAbet nor IPA are left out.

    They are read together because "y" and "q" mean one thing in lower-case ARPAbet and another in IPA.
    """
    labels = set(labels)
    as_arpabet, as_ipa = ({label: found for label in labels if (found := read(label))} for read in (_arpabet, _ipa))
    return as_arpabet | as_ipa if len(as_ipa) > len(as_arpabet) else as_ipa | as_arpabet


def _other(label: str) -> Label | None:
    for names, phone in ((_PAUSES, "SIL"), (_NOISES, "NOISE"), (_UNALIGNED, None)):
        if label.lower().strip("{}[]+") in names:
            return Label(phone, label, None)
    return None


def _arpabet(label: str) -> Label | None:
    symbol = label.strip()
    if len(symbol) > 2 and symbol[-2:] in ("_B", "_I", "_E", "_S"):  # Kaldi's place in the word
        symbol = symbol[:-2]
    stress = None
    if symbol[-1:] in ("0", "1", "2"):
        symbol, stress = symbol[:-1], int(symbol[-1])
    phone = _ARPABET.get(symbol.upper())
    return Label(phone, symbol, stress) if phone else _other(label.strip())


def _ipa(label: str) -> Label | None:
    stress = next((level for mark, level in _IPA_STRESS.items() if mark in label), None)
    symbol = "".join(letter for letter in label.strip() if letter not in _IPA_STRESS)
    whole = unicodedata.normalize("NFD", symbol)
    if whole.startswith(unicodedata.normalize("NFD", "ç")):  # its cedilla is part of the letter
        return Label(_IPA[whole[:2]], symbol, stress)
    bare = "".join(letter for letter in whole if letter == "˞" or unicodedata.category(letter) not in _DIACRITICS)
    bare = bare.rstrip(":")
    phone = _IPA.get(bare) or _IPA.get(bare.rstrip("˞"))
    if not phone and len(bare) == 2 and (bare[0] == bare[1] or bare[1] in "əɐɹɚ"):  # long, or gliding to the centre
        phone = _IPA.get(bare[0])
    if not phone and 2 <= len(bare) <= 3 and {bare[0], *bare.rstrip("jwɥɹ")} <= _VOWEL_LETTERS:  # any other diphthong
        phone = _IPA[bare[0]]
    return Label(phone, symbol, stress) if phone else _other(bare if bare in _UNALIGNED else label.strip())
