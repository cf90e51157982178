"""The phones that the front end tells apart, and the visemes that they show.

A frame's `phones` holds a probability for each of `PHONES`: ARPAbet without stress, then silence, then any sound
that is not speech. They are causal, so the first 20 or 30 ms of a phone often still look like the one before.
`phones_behind` is a surer answer for the frame BEHIND_FRAMES earlier, for whatever can wait, and `phones_ahead` a
forecast for the frame AHEAD_FRAMES later. Training favours rare phones, so the priors are flatter than a language's.

    frames["phones"][:, INDEX["S"]]    # how likely each frame is an /s/
"""

from typing import NamedTuple

VOWELS = ("IY", "IH", "EY", "EH", "AE", "AA", "AH", "AO", "OW", "UH", "UW", "ER", "AY", "AW", "OY")
CONSONANTS = (
    *("P", "B", "T", "D", "K", "G", "CH", "JH"),
    *("F", "V", "TH", "DH", "S", "Z", "SH", "ZH", "HH"),
    *("M", "N", "NG", "L", "R", "W", "Y"),
)
FRICATIVES = ("S", "Z", "SH", "ZH", "CH", "JH", "F", "V", "TH", "DH")  # with the affricates, and without HH
PHONES = (*VOWELS, *CONSONANTS, "SIL", "NOISE")
INDEX = {phone: n for n, phone in enumerate(PHONES)}
SILENCE, NOISE = INDEX["SIL"], INDEX["NOISE"]  # every phone before these two is speech

AHEAD_FRAMES = 4  # about the time that a gesture takes
BEHIND_FRAMES = 5  # long enough to hear the release of most stops


class Parts(NamedTuple):
    """A phone that is one gesture and then another, each named by the phone that it resembles."""

    first: str
    second: str
    change: float  # the share of the phone that has passed when the second begins


TWO_PARTS = {
    "P": Parts("P", "HH", 0.7),
    "T": Parts("T", "HH", 0.7),
    "K": Parts("K", "HH", 0.7),
    "CH": Parts("T", "SH", 0.4),
    "JH": Parts("D", "ZH", 0.4),
    "AY": Parts("AA", "IH", 0.6),
    "AW": Parts("AA", "UH", 0.6),
    "OY": Parts("AO", "IH", 0.6),
}

# The Oculus visemes, and the phones that show each. HH shows none: its mouth is that of the next sound.
VISEME_PHONES = {
    "sil": ("SIL", "NOISE"),
    "PP": ("P", "B", "M"),
    "FF": ("F", "V"),
    "TH": ("TH", "DH"),
    "DD": ("T", "D"),
    "kk": ("K", "G", "NG"),
    "CH": ("CH", "JH", "SH", "ZH"),
    "SS": ("S", "Z"),
    "nn": ("N", "L"),
    "RR": ("R", "ER"),
    "aa": ("AA", "AE", "AH", "AY", "AW"),
    "E": ("EH", "EY"),
    "ih": ("IH", "IY", "Y"),
    "oh": ("AO", "OW", "OY"),
    "ou": ("UH", "UW", "W"),
}
VISEMES = tuple(VISEME_PHONES)
VISEME_OF = {phone: viseme for viseme, shown in VISEME_PHONES.items() for phone in shown}
