"""Fits the speaker back end: python tools/train_speaker_backend.py FOLDER

FOLDER holds a folder of recordings for each of some hundreds of speakers. It replaces the bundled weights, so fit the
scales again afterwards, with `python -m benchmarks.speakers.calibration`. Nothing that users have stored depends on it.
"""

import argparse
from pathlib import Path

from tractd.cli import terminal
from tractd.models.speakers.backend import BUNDLED_BACKEND
from tractd.training.speaker_backend import train_backend

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=BUNDLED_BACKEND)
    arguments = parser.parse_args()
    with terminal.progress_bars(piped_lines=True) as progress:
        train_backend(arguments.folder, arguments.out, arguments.seed, progress)
