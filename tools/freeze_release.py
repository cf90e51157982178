"""Write the stored formats of tractd 0.1.0 as test fixtures, from the demo's synthetic voices and synthetic vowels.

It imports that release's modules, so run it with that release installed:

    python -P tools/freeze_release.py tests/released/0.1.0
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import tractd
from tractd import demo
from tractd.dsp.audiofile import read_mono
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.models.archive import BUNDLED
from tractd.models.articulation import tract
from tractd.models.articulation.synthesis import synthesise
from tractd.models.speakers import training

CHANNELS = ("jaw", "tongue_body", "lip_aperture")
GOLDEN_SECONDS = 3


def run(*arguments, **options):
    subprocess.run([sys.executable, "-P", "-m", "tractd", *map(str, arguments)], check=True, **options)


def freeze_store(out, work):
    """Linda and John enrolled, Linda calibrated on three vowels, and both heard twice over by the daemon."""
    run("enroll", "--from", demo.VOICES)
    for prompt, ipa in {"ee": "i", "ah": "ɑ", "oo": "u"}.items():
        soundfile.write(work / f"{prompt}.wav", synthesise(tract.VOWELS[ipa], 0.6, tract.SIZES["woman"]), RATE)
    run("calibrate", "Linda", *(work / f"{prompt}.wav" for prompt in ("ee", "ah", "oo")))
    stream = io.BytesIO()
    soundfile.write(stream, np.tile(soundfile.read(demo.CONVERSATION)[0], 2), RATE, format="WAV")
    run("run", "--input", "-", input=stream.getvalue())
    run("speakers", "export", "Linda", work / "linda.tractd")
    shutil.copyfile(work / "linda.tractd", out / "linda.tractd")
    shutil.copyfile(work / "profiles.sqlite", out / "profiles.sqlite")


def freeze_references(out, work):
    """A user's own reference, from glides whose tracks are known, and the vocal tract's as `tractd train` writes it."""
    (corpus := work / "glides").mkdir()
    for sentence in range(6):
        shapes = np.random.default_rng(sentence).permutation(list(tract.VOWELS.values()))
        soundfile.write(corpus / f"s{sentence}.wav", synthesise(shapes, 2.0), RATE)
        track = [np.interp(np.arange(200) / 200, np.linspace(0, 1, len(shapes)), column) for column in shapes.T]
        np.savetxt(corpus / f"s{sentence}.csv", np.transpose(track), "%.3f", ",", header=",".join(tract.PARAMS))
    run("train", corpus, "--track-rate", 100, "--channels", ",".join(CHANNELS), "--out", work)
    shutil.copyfile(work / "reference.npz", out / "own-reference.npz")
    shutil.copyfile(BUNDLED / "reference.npz", out / "tract-reference.npz")


def freeze_background(out, work):
    """A background model, made small, of the conversation's thirds at four speeds."""
    thirds = np.array_split(soundfile.read(demo.CONVERSATION)[0], 3)
    for rate in (12000, 14000, 18000, 20000):
        for number, samples in enumerate(thirds):
            (folder := work / "voices" / f"{rate}-{number}").mkdir(parents=True)
            soundfile.write(folder / "1.wav", samples, rate)
    training.COMPONENTS, training.COARSE_COMPONENTS, training.SKETCH_SIZE = 16, 4, 16
    training.SHRUNK_DIRECTIONS = training.RANK = 8
    training.train_background(work / "voices", out / "background.npz", 0, lambda *_: None)


def freeze_frames(out):
    """The front end's frames for the start of the conversation, and the articulation that Linda's profile gives."""
    frames = frames_of(read_mono(demo.CONVERSATION, 600))[: 100 * GOLDEN_SECONDS]
    params = tractd.analyze(demo.CONVERSATION, speaker="Linda", adapt=False).params
    arrays = {name: frames[name] for name in frames.dtype.names}
    arrays["params"] = np.column_stack([params[name][: len(frames)] for name in tract.PARAMS]).astype(np.float32)
    np.savez_compressed(out / "frames.npz", **arrays)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TRACTD_STATE_DIR=folder, XDG_RUNTIME_DIR=folder, TRACTD_CONFIG_FILE=os.devnull)
        target = Path(sys.argv[1]).absolute()
        for freeze in (freeze_store, freeze_references, freeze_background):
            freeze(target, Path(folder))
        freeze_frames(target)
