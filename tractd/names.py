"""What may be a person's name, and keeping names apart where a format would merge them."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import count

from tractd.errors import TractdError

LONGEST_NAME = 100
RESERVED_NAMES = ("Someone else", "Other speech")  # the second is the page's, for turns with no name or number
DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}  # they would reorder other text
# What draws nothing, besides format characters: the grapheme joiner, fillers, blank Braille and variation selectors.
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def clean_name(text: str) -> str:
    """The one spelling of a name: composed accents, as typed rather than as macOS names folders, and no padding."""
    name = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise TractdError(f"a name must have 1 to {LONGEST_NAME} characters; choose another")
    for character in name:
        kind = unicodedata.category(character)
        if kind in ("Cc", "Cs", "Zl", "Zp") or unicodedata.bidirectional(character) in DIRECTION_CONTROLS:
            raise TractdError(f"the name {name!r} holds a control character or is not UTF-8; choose another")
    if not _key(name):
        raise TractdError(f"the name {name!r} has no visible character; choose another")
    return name


def new_name(text: str) -> str:
    """A name that someone is about to be given."""
    name = clean_name(text)
    if any(same_name(name, reserved) for reserved in RESERVED_NAMES):
        raise TractdError(f"{name!r} would pass for a voice that tractd does not know; choose another name")
    return name


def same_name(one: str, other: str) -> bool:
    """Whether two names differ only in case, spacing, width or invisible characters."""
    return _key(one) == _key(other)


def resolve_name(text: str, known: Collection[str]) -> str:
    """The known name that the text stands for, or else the text as a new name."""
    if text in known:
        return text
    name = clean_name(text)
    matches = [name] if name in known else sorted(other for other in known if same_name(name, other))
    if len(matches) > 1:  # an older store may hold both
        raise TractdError(f"{name!r} could be {' or '.join(map(repr, matches))}; give one exactly, or rename one")
    return matches[0] if matches else name


def enrolled_name(text: str, known: Collection[str]) -> str:
    """The known name that the text stands for."""
    if (name := resolve_name(text, known)) not in known:
        raise TractdError(f"nobody called {text!r} is enrolled; `tractd speakers` lists who is")
    return name


def name_to_enrol(text: str, known: Collection[str]) -> str:
    """The known name that the text stands for, or else the text if a new person may have it."""
    name = resolve_name(text, known)
    return name if name in known else new_name(name)


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", _INVISIBLE.sub("", name)).casefold())
    return " ".join("".join(c for c in folded if unicodedata.category(c) != "Cf").split())


def printable(path: str | os.PathLike[str]) -> str:
    """A file's name as text, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def _as_file_name(label: str) -> str:
    return unicodedata.normalize("NFC", label).casefold()


def distinct(labels: Sequence[str], key: Callable[[str], str] = _as_file_name) -> list[str]:
    """The labels, with "-2", "-3" and so on added to repeats: by default, even those that only file systems confuse."""
    taken, result = {key(label) for label in labels}, []
    numbers: dict[str, Iterator[int]] = {}
    for label in labels:
        if key(label) in numbers:
            label = next(new for n in numbers[key(label)] if key(new := f"{label}-{n}") not in taken)
            taken.add(key(label))
        numbers[key(label)] = count(2)
        result.append(label)
    return result
