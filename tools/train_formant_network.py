"""Fits the front end's formant network: python tools/train_formant_network.py FOLDER

FOLDER holds a recording of American English for each speaker, beside a TextGrid with a tier of `phones`.
It replaces the bundled weights, which changes every frame's formants: raise `FRONT_END_VERSION` if they were released.
"""

import argparse
from pathlib import Path

from tractd.cli import terminal
from tractd.dsp.audiofile import audio_files
from tractd.dsp.formant_network import BUNDLED_WEIGHTS
from tractd.training.formant_network import train_formant_network

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=BUNDLED_WEIGHTS)
    arguments = parser.parse_args()
    with terminal.progress_bars(piped_lines=True) as progress:
        train_formant_network(audio_files(arguments.folder), arguments.out, arguments.seed, progress)
