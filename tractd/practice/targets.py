"""The sounds that can be practised, with their everyday names. Importing this does not load the front end."""

from typing import Literal, NamedTuple

from tractd.errors import TractdError
from tractd.profiles.practice_records import OwnTarget, TargetModel

OWN_PREFIX = "own:"


class Target(NamedTuple):
    key: str  # ARPAbet, or OWN_PREFIX and a label
    kind: Literal["vowel", "consonant", "own"]
    ipa: str
    spelling: str
    word: str
    how: str  # how to make it, in words that a child can follow
    keyword: str = ""  # the phonetician's /hVd/ word
    model: TargetModel | None = None  # a kept try

    @property
    def phone(self) -> str:
        return self.model.phone if self.model else self.key

    @property
    def label(self) -> str:
        return self.spelling if self.model else f"“{self.spelling}” as in {self.word}"


_STANDARD = (
    Target("IY", "vowel", "i", "ee", "see", "Smile, with your tongue high and forward.", "heed"),
    Target("IH", "vowel", "ɪ", "i", "sit", "Relax your lips, with your tongue a little lower than for “ee”.", "hid"),
    Target("EY", "vowel", "eɪ", "ay", "day", "Start half open, and slide towards “ee”.", "hayed"),
    Target("EH", "vowel", "ɛ", "e", "bed", "Open your mouth halfway, with your tongue forward.", "head"),
    Target("AE", "vowel", "æ", "a", "cat", "Open wide, with your tongue low and forward.", "had"),
    Target("AA", "vowel", "ɑ", "ah", "father", "Open wide, with your tongue low and back.", "hod"),
    Target("AO", "vowel", "ɔ", "aw", "saw", "Drop your jaw, and round your lips a little.", "hawed"),
    Target("OW", "vowel", "oʊ", "oh", "go", "Round your lips, and make them smaller as you go.", "hoed"),
    Target("UH", "vowel", "ʊ", "uu", "book", "Round your lips loosely, with your tongue back.", "hood"),
    Target("UW", "vowel", "u", "oo", "food", "Make a small circle with your lips, with your tongue high.", "who'd"),
    Target("AH", "vowel", "ʌ", "uh", "cup", "Relax your lips and tongue, with your mouth half open.", "hud"),
    Target("ER", "vowel", "ɝ", "er", "bird", "Pull your tongue back and lift it, as for “r”.", "heard"),
    Target("R", "consonant", "ɹ", "r", "red", "Pull your tongue back, with its sides on your top back teeth."),
    Target("L", "consonant", "l", "l", "leaf", "Put your tongue tip behind your top teeth, and use your voice."),
    Target("S", "consonant", "s", "s", "sun", "Keep your tongue behind your teeth, and blow a thin stream of air."),
    Target("SH", "consonant", "ʃ", "sh", "shoe", "Push your lips out, pull your tongue back a little, and blow."),
    Target("TH", "consonant", "θ", "th", "thumb", "Put your tongue tip between your teeth, and blow gently."),
    Target("F", "consonant", "f", "f", "fan", "Rest your top teeth on your lower lip, and blow."),
    Target("K", "consonant", "k", "k", "key", "Keep your tongue tip down, and lift the back of your tongue."),
    Target("T", "consonant", "t", "t", "tea", "Tap your tongue tip behind your top teeth."),
)
TARGETS = {target.key: target for target in _STANDARD}


def own_target(kept: OwnTarget) -> Target:
    return Target(OWN_PREFIX + kept.label, "own", "", kept.label, "", "Make the sound that you kept.", model=kept.model)


def find_target(text: str, own: list[OwnTarget] | None = None) -> Target:
    """The target meant by ARPAbet, keyword, example word, IPA or spelling, or one of their own by its label."""
    for target in map(own_target, own or []):
        if text == target.key:
            return target
    wanted = _folded(text)
    for target in TARGETS.values():
        if wanted and wanted in map(_folded, (target.key, target.keyword, target.word, target.ipa)):
            return target
    for target in map(own_target, own or []):
        if wanted in map(_folded, (target.key, target.label)):
            return target
    for target in TARGETS.values():  # last, since "ah" and "uh" are other vowels in ARPAbet
        if wanted == target.spelling:
            return target
    raise TractdError(f"there is no target {text!r}; `tractd practice targets` lists them")


def label_of(key: str) -> str:
    """What to call a stored try's target, which may since have been removed."""
    return TARGETS[key].label if key in TARGETS else key.removeprefix(OWN_PREFIX)


def _folded(text: str) -> str:
    """Without case, slashes, apostrophes or a stress digit."""
    return text.casefold().strip(" /").replace("'", "").replace("’", "").rstrip("012")
