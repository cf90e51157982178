"""NumPy archives, which load without pickle."""

import json
from typing import IO, Any

import numpy as np

from tractd.analysis import Analyser, Sound


def write(analyser: Analyser, sound: Sound, out: IO[bytes]) -> None:
    arrays: dict[str, Any] = vars(analyser.analysis(sound)).copy()
    for group in analyser.layout.groups:
        columns = arrays[group.field]
        arrays[group.names_key] = np.array(list(columns), str)
        arrays[group.field] = np.array(list(columns.values())).reshape(len(columns), len(arrays["t"])).T
    turns = arrays.pop("turns")
    arrays["turn_times"] = np.array([(turn.start, turn.end) for turn in turns]).reshape(-1, 2)
    arrays["turn_names"] = np.array([turn.name or "" for turn in turns], str)
    arrays["turn_confidences"] = np.array([turn.confidence for turn in turns])
    arrays["turn_voices"] = np.array([turn.voice or 0 for turn in turns], int)
    arrays["about"] = json.dumps(arrays["about"])
    np.savez(out, allow_pickle=False, **arrays)
