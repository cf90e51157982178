"""The vowel tokens of each speaker in an aligner's TextGrid, with their words and neighbours."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp.phone_labels import Label, parse_labels
from tractd.dsp.phones import VOWELS
from tractd.errors import TractdError
from tractd.text.textgrid import Interval, Tier, read_tiers

PAUSE = "#"  # the neighbour of a phone or word that has none
_PHONE_TIERS, _WORD_TIERS = "phones?|phonemes?", "words?"
_PAUSE_WORDS = {"sp", "sil", "<eps>", "<sil>"}
_TOUCHING_SECONDS = 0.002  # FAVE rounds its times to a millisecond


class Token(NamedTuple):
    word: str
    vowel: str  # as written, less its stress
    stress: int | None
    before: str
    after: str
    word_before: str
    word_after: str
    start: float  # seconds
    end: float

    @property
    def category(self) -> str:
        """Tokens of one category should sound alike. An unstressed vowel is another sound than a stressed one."""
        return self.vowel + "0" * (self.stress == 0)


class Transcript(NamedTuple):
    """One speaker's pair of tiers."""

    speaker: str  # empty if the tiers do not say
    tokens: list[Token]  # in order of time
    sounding: NDArray  # (intervals, 2) in seconds, in order: every phone that is not a pause
    unknown_labels: set[str]


def read_transcripts(path: Path, phone_tier: str | None = None, word_tier: str | None = None) -> list[Transcript]:
    """One for each tier of phones, in order. Tiers are named `phones`, or `Ann - phones`, and `words` likewise."""
    tiers = read_tiers(path)
    phone_tiers = _tiers_called(re.escape(phone_tier) if phone_tier else _PHONE_TIERS, tiers)
    if not phone_tiers:
        found = f"{path} has no tier of phones among {[tier.name for tier in tiers]}"
        raise TractdError(f"{found}; align it, or name the tier with --phone-tier")
    words: dict[str, list[list[Interval]]] = {}
    for speaker, intervals in _tiers_called(re.escape(word_tier) if word_tier else _WORD_TIERS, tiers):
        words.setdefault(speaker, []).append(intervals)
    if word_tier and not words:
        raise TractdError(f"{path} has no tier called {word_tier!r}; it has {[tier.name for tier in tiers]}")
    labels = parse_labels(phone.label for _, phones in phone_tiers for phone in phones)
    return [
        _transcript(speaker, phones, words[speaker].pop(0) if words.get(speaker) else [], labels)
        for speaker, phones in phone_tiers
    ]


def overlapped(tokens: Sequence[Token], others: Sequence[Transcript]) -> NDArray:
    """(tokens,): whether any of the other speakers makes a sound during each."""
    starts, ends = spans_of(tokens).T
    result = np.zeros(len(tokens), bool)
    for other in others:
        begun = np.searchsorted(other.sounding[:, 0], ends - _TOUCHING_SECONDS)
        result |= begun > np.searchsorted(other.sounding[:, 1], starts + _TOUCHING_SECONDS)
    return result


def spans_of(tokens: Sequence[Token]) -> NDArray:
    """(tokens, 2): starts and ends in seconds."""
    return np.array([(token.start, token.end) for token in tokens]).reshape(-1, 2)


def _tiers_called(kind: str, tiers: Sequence[Tier]) -> list[tuple[str, list[Interval]]]:
    """(speaker, intervals) of each tier named KIND, SPEAKER - KIND, or as ELAN has it KIND@SPEAKER."""
    name = re.compile(rf"(?:(.*)[-_: ])?(?:{kind})|(?:{kind})@(.+)", re.IGNORECASE)
    matches = ((name.fullmatch(tier.name.strip()), tier) for tier in tiers)
    return [((match[1] or match[2] or "").rstrip("-_: "), sorted(tier.intervals)) for match, tier in matches if match]


def _transcript(speaker: str, phones: list[Interval], words: list[Interval], labels: dict[str, Label]) -> Transcript:
    def meaning(phone: Interval) -> Label:
        return labels.get(phone.label) or Label(None, phone.label, None)

    phones = [phone for phone in phones if meaning(phone).phone != "SIL"]
    words = [word for word in words if word.label not in _PAUSE_WORDS]
    symbols = [phone._replace(label=meaning(phone).symbol) for phone in phones]
    word_starts, tokens = [word.start for word in words], []
    for n, phone in enumerate(phones):
        label = meaning(phone)
        if label.phone in VOWELS:
            middle = (phone.start + phone.end) / 2
            w = bisect_right(word_starts, middle) - 1
            word, around = (
                (words[w].label, _neighbours(words, w)) if w >= 0 and middle <= words[w].end else ("", ("", ""))
            )
            tokens.append(Token(word, label.symbol, label.stress, *_neighbours(symbols, n), *around, *phone[:2]))
    sounding = np.array([phone[:2] for phone in phones]).reshape(-1, 2)
    return Transcript(speaker, tokens, sounding, {phone.label for phone in phones} - labels.keys())


def _neighbours(intervals: list[Interval], n: int) -> tuple[str, str]:
    def touching(earlier: int) -> bool:
        return (
            0 <= earlier < len(intervals) - 1
            and intervals[earlier + 1].start - intervals[earlier].end < _TOUCHING_SECONDS
        )

    return intervals[n - 1].label if touching(n - 1) else PAUSE, intervals[n + 1].label if touching(n) else PAUSE
