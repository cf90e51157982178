"""RTTM, the format in which diarisation is scored."""

import re
from collections.abc import Callable, Sequence
from typing import IO

from tractd.analysis import Analyser, Sound, TimedTurn, timed_turns
from tractd.names import distinct

STRANGER = "stranger"


def labels(turns: Sequence[TimedTurn], spell: Callable[[str], str] = str) -> list[str]:
    """Each turn's speaker: a name, `stranger_1` for a numbered voice, or `stranger`. No two speakers share a label."""
    voices = sorted({turn.voice for turn in turns if turn.voice})
    names = sorted({turn.name for turn in turns if turn.name})
    spelled = [STRANGER, *(f"{STRANGER}_{voice}" for voice in voices), *map(spell, names)]
    label = dict(zip([None, *voices, *names], distinct(spelled), strict=True))
    return [label[turn.name or turn.voice] for turn in turns]


def _one_word(text: str) -> str:
    return re.sub(r'[\s"]', "_", text)


def write(analyser: Analyser, sound: Sound, stem: str, out: IO[bytes]) -> None:
    turns = [turn for _, events in analyser.identified(sound) for turn in timed_turns(events)]
    recording = _one_word(stem)
    for (start, end, name, confidence), speaker in zip(turns, labels(turns, _one_word), strict=True):
        fields = f"{start:.3f} {end - start:.3f} <NA> <NA> {speaker} {f'{confidence:.3f}' if name else '<NA>'}"
        out.write(f"SPEAKER {recording} 1 {fields} <NA>\n".encode())
