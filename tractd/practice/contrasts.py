"""The phone network's evidence for a consonant, against the sounds that learners put in its place."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.practice.tracks import SMOOTHING_FRAMES, runs, smoothed
from tractd.practice.tries import Try


class Contrast(NamedTuple):
    phones: tuple[str, ...]
    cognates: tuple[str, ...]  # made in the same place; the network often confuses them, so they count for half
    substitutes: tuple[str, ...]
    match: float  # the least share of the evidence for a match,
    miss: float  # and the most for a miss; between them the judge is not sure
    held_match: float = 0.5  # the least probability for a match of a held sound

    @property
    def doubtful(self) -> float:
        """A share that gets no verdict."""
        return (self.miss + self.match) / 2


# These are set on words and held sounds made from LibriSpeech.
CONTRASTS = {
    "R": Contrast(("R", "ER"), (), ("W", "L"), 0.55, 0.25),
    "L": Contrast(("L",), (), ("W", "Y", "R", "ER"), 0.42, 0.2),
    "S": Contrast(("S",), ("Z",), ("SH", "TH", "F", "CH"), 0.38, 0.15),
    "SH": Contrast(("SH",), ("ZH", "CH"), ("S", "Z"), 0.55, 0.25),
    "TH": Contrast(("TH",), ("DH",), ("F", "S", "T", "V", "Z"), 0.45, 0.2),
    "F": Contrast(("F",), ("V",), ("TH", "P", "S", "DH"), 0.43, 0.2),
    "K": Contrast(("K",), ("G",), ("T", "D", "CH"), 0.42, 0.2),
    "T": Contrast(("T",), ("D",), ("K", "G", "P", "CH"), 0.55, 0.3),
}
AUDIBLE_DB = 4.0  # over the noise. In fainter frames the network guesses at a stop or a weak fricative
COGNATE_ODDS, COGNATE_FRAMES = 2.0, 11  # a cognate that is this much likelier, over a consonant's length, is no match
HELD_L_SNR_DB = 25.0  # more noise hides the weak upper formants that tell a held /l/ from /w/
HELD_MISS = 0.06  # a held sound has no movement to tell it by, so it takes more to call one wrong
DRAWN_OUT_FRAMES = 70  # of unbroken voicing, which few words have
SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
SIBILANT_PROBABILITY = 0.3
MOST_OVER_MEAN = 1.25  # a sibilant's best moment counts for no more than this times the whole of it
FULL_SHARE = 0.9  # about the most that there can be
NEITHER = 0.15  # added to the evidence against, so that a trace of the sound with no substitute is no match
ALONE_PROBABILITY = 0.4
SUBSTITUTE_PROBABILITY = 0.6  # advice names a substitute only if it is this clear


def evidence_shares(attempt: Try, contrast: Contrast) -> NDArray:
    """For each frame (frames,), the consonant's share of the evidence for it, for its substitutes and for neither."""
    support = attempt.probability(*contrast.phones) + 0.5 * attempt.probability(*contrast.cognates)
    evidence = support + attempt.probability(*contrast.substitutes)
    audible = attempt.frames["level_db"] > attempt.noise_db + AUDIBLE_DB
    shares, of_audible = (smoothed(mask * support) / (smoothed(mask * evidence) + NEITHER) for mask in (1, audible))
    shares = np.minimum(shares, np.maximum(of_audible, contrast.doubtful))
    if "S" in contrast.phones:
        shares = np.minimum(shares, _sibilant_limits(attempt, shares, contrast))
    # In a held sound every other phone is a substitute: "ooo" is no /l/.
    probability = support / (1.001 - attempt.probability("SIL", "NOISE"))
    on_scale = (0, contrast.miss, contrast.match, FULL_SHARE)
    against_all = np.interp(probability, (0, HELD_MISS, contrast.held_match, 1), on_scale)
    if "L" in contrast.phones and attempt.snr_db < HELD_L_SNR_DB:
        against_all = np.minimum(against_all, contrast.doubtful)
    for held in attempt.held:
        shares[held] = against_all[held]
    if "L" in contrast.phones:  # /r/ has its F3 to guard it
        shares = np.minimum(shares, _drawn_out_limits(attempt, against_all, contrast))
    return np.where(is_cognate(attempt, contrast), np.minimum(shares, contrast.doubtful), shares)


def is_cognate(attempt: Try, contrast: Contrast) -> NDArray[np.bool_]:
    """Whether the sound around each frame (frames,) is more like a cognate, as /z/ is of /s/."""
    own, cognate = (
        smoothed(attempt.probability(*names), COGNATE_FRAMES) for names in (contrast.phones, contrast.cognates)
    )
    return cognate > COGNATE_ODDS * own


def _sibilant_limits(attempt: Try, shares: NDArray, contrast: Contrast) -> NDArray:
    """The most that each frame's share can be, given its whole sibilant: the fading end of an /ʃ/ is no /s/."""
    limits = np.full(len(shares), contrast.miss / 2)  # elsewhere the network only guesses at what is to come
    for run in runs(smoothed(attempt.probability(*SIBILANTS)) > SIBILANT_PROBABILITY, 0):
        limits[run] = MOST_OVER_MEAN * shares[run].mean()
    return limits


def _drawn_out_limits(attempt: Try, against_all: NDArray, contrast: Contrast) -> NDArray:
    """The most that each frame's share can be in a long voiced sound, which may waver too much to count as held."""
    limits = np.ones(len(against_all))
    for run in runs(attempt.frames["voiced"] & attempt.frames["speech"]):
        if len(run) >= DRAWN_OUT_FRAMES:
            around = slice(max(0, run[0] - SMOOTHING_FRAMES), run[-1] + 1 + SMOOTHING_FRAMES)
            usual = np.median(against_all[run])
            is_doubtful = contrast.miss <= usual < contrast.match  # throughout, unlike a word with a long vowel
            limits[around] = np.minimum(smoothed(against_all)[around], usual if is_doubtful else 1.0)
    return limits


def is_heard_alone(attempt: Try, contrast: Contrast) -> bool:
    """Whether a sound with no vowel is the consonant or one of its substitutes, and not a tick or a rustle."""
    related = attempt.probability(*contrast.phones, *contrast.cognates, *contrast.substitutes)
    return bool(related[attempt.frames["speech"]].mean() > ALONE_PROBABILITY)


def clearest_substitute(attempt: Try, contrast: Contrast) -> str | None:
    peaks = {phone: smoothed(attempt.probability(phone)).max() for phone in contrast.substitutes}
    clearest = max(peaks, key=peaks.__getitem__)
    return clearest if peaks[clearest] > SUBSTITUTE_PROBABILITY else None
