"""The CAM++ speaker embedder, run by onnxruntime.

H. Wang and others, "CAM++: a fast and efficient network for speaker verification using context-aware masking",
Interspeech 2023, as trained by the 3D-Speaker project.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tractd.dsp.filter_bank import CENTRES_HZ, mel_energies
from tractd.dsp.frames import FRAMES_PER_SECOND, HOP_SAMPLES, RATE, WINDOW_SAMPLES, Frames
from tractd.errors import TractdError
from tractd.models.contracts import Arrays
from tractd.models.mixture import Floats
from tractd.models.speakers import embeddings
from tractd.models.speakers.embeddings import EMBEDDING_SIZE
from tractd.models.speakers.hearing import STEP_FRAMES, Steps
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.models.speakers.system import enrolment_pieces

REMEDY = "`tractd models get` downloads the right one"
LARGEST_FILE_BYTES = 100_000_000  # CAM++ has 28 MB
# The network is recognised by how alike it finds three made-up inputs, which its precision and export do not change.
PROBE_COSINES, PROBE_TOLERANCE = (0.70, 0.93, 0.76), 0.04
PROBE_FRAMES = 200

ENERGY_FLOOR = 5e-5  # Kaldi's, for speech at the level of the training data; this is relative to the mean power
LEAST_FRAMES = 20
KEPT_PAUSE_FRAMES = 80  # the network was trained with its pauses, and in noise some of them are faint speech
ENROLMENT_PIECES = 8  # half a minute; more would cost time and change nothing
TELEPHONE_HZ, TELEPHONE_ORDER, TELEPHONE_NOISE_DB = (300, 3400), 6, -55


class Embedder:
    """An immutable model, which any number of streams and threads may share."""

    fingerprint = "campplus-1"  # raise it whenever `describe` changes

    def __init__(self, session: Any) -> None:
        self._session, self._input = session, session.get_inputs()[0].name

    def vector(self, log_energies: Floats) -> Floats:
        """The unit vector (EMBEDDING_SIZE,) of a log filter bank (frames, FILTERS)."""
        features = (log_energies - log_energies.mean(axis=0)).astype(np.float32)
        vector = self._session.run(None, {self._input: features[None]})[0][0]
        return vector / np.linalg.norm(vector)

    def embed(self, steps: Steps, samples: RecentSamples, telephone: bool = False) -> Floats:
        """The embedding of these steps less their long pauses, as heard or through a telephone; zeros if unheard."""
        spoken = steps[steps["speech"].any(axis=1)]
        runs = np.split(spoken["index"], np.flatnonzero(np.diff(spoken["index"]) > KEPT_PAUSE_FRAMES) + 1)
        sounds = [samples.of_frames(int(run[0]), int(run[-1]) + STEP_FRAMES) for run in runs if len(run)]
        sounds = [_through_telephone(sound) if telephone else sound for sound in sounds if len(sound) >= WINDOW_SAMPLES]
        if sum(map(len, sounds)) < LEAST_FRAMES * HOP_SAMPLES or not (power := np.concatenate(sounds).var(dtype=float)):
            return embeddings.nothing()
        energies = np.maximum(np.concatenate([mel_energies(sound) for sound in sounds]) / power, ENERGY_FLOOR)
        conditions = embeddings.conditions(energies, CENTRES_HZ, spoken["f0"])
        seconds = min(len(energies), STEP_FRAMES * len(spoken)) / FRAMES_PER_SECOND
        return embeddings.embedding(seconds, conditions, self.vector(np.log(energies)))

    def describe(self, frames: Frames, samples: Floats) -> Arrays:
        """Embed one enrolment recording as it is and through a telephone, to compare a headset with its like."""
        held, pieces = RecentSamples(), enrolment_pieces(frames)
        held.append(int(frames["index"][0]) * HOP_SAMPLES, samples)
        pieces = pieces[:: -(-len(pieces) // ENROLMENT_PIECES)]
        heard = [self.embed(piece, held) for piece in pieces]
        if not embeddings.is_telephone(np.sum(heard, axis=0)):
            heard += [self.embed(piece, held, telephone=True) for piece in pieces]
        return {embeddings.KEY: np.sum([embeddings.by_band(one) for one in heard], axis=0)}

    def check(self, given: Sequence[Arrays], learned: Arrays | None) -> None:
        """Raise TractdError unless these could have come from `describe` and `take_learned`."""
        for arrays in [*given, *([] if learned is None else [learned])]:
            embeddings.check(arrays)


def load_embedder(path: Path) -> Embedder:
    """The model in an ONNX file, which must be CAM++ with the weights that the scores are calibrated for."""
    if not path.is_file():
        raise TractdError(f"the embedder {path} does not exist; check the setting embedder")
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise TractdError(f"the embedder {path} is not the CAM++ speaker model; {REMEDY}")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before the import, or it reports to Microsoft
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the program that uses tractd imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # inputs differ in length, so they only grow
    options.log_severity_level = 4
    try:  # its errors share no base class
        session = onnxruntime.InferenceSession(
            os.fspath(path), options, providers=["CPUExecutionProvider"], enable_fallback=0
        )
    except Exception as error:
        raise TractdError(f"the embedder {path} is cut short, unreadable or no ONNX model; {REMEDY}") from error
    try:
        embedder = Embedder(session)
        recognised = np.allclose(probe_cosines(embedder), PROBE_COSINES, rtol=0, atol=PROBE_TOLERANCE)
    except Exception:
        recognised = False
    if not recognised:
        raise TractdError(f"the embedder {path} is not the CAM++ speaker model; {REMEDY}")
    return embedder


def probe_cosines(embedder: Embedder) -> Floats:
    """The cosines (3,) between the vectors of three caricatures of a voice: syllables, harmonics and formants."""
    seconds, vectors = np.arange(PROBE_FRAMES)[:, None] / FRAMES_PER_SECOND, []
    for pitch_hz, spacing_hz in ((100, 1000), (170, 1150), (280, 1400)):
        harmonics = np.cos(2 * np.pi * CENTRES_HZ / (pitch_hz * (1 + 0.1 * np.sin(4 * seconds))))
        formants = -np.cos(2 * np.pi * CENTRES_HZ / spacing_hz + np.sin(11 * seconds))
        voiced = 2 + harmonics * np.exp(-CENTRES_HZ / (12 * pitch_hz)) + formants * np.exp(-CENTRES_HZ / 6000)
        vectors.append(embedder.vector(2.5 * voiced * np.clip(1 + 2 * np.sin(25 * seconds), 0, 1)))
    units = np.reshape(vectors, (3, EMBEDDING_SIZE))
    return np.vecdot(units, np.roll(units, 1, axis=0))


def _through_telephone(sound: Floats) -> Floats:
    """Butterworth band-pass magnitudes with no change of phase, and a faint hiss."""
    size = 1 << len(sound).bit_length()
    hz = np.maximum(np.fft.rfftfreq(size, 1 / RATE), 1)
    warped, low, high = (np.tan(np.pi * np.minimum(f, RATE / 2 - 1) / RATE) for f in (hz, *TELEPHONE_HZ))
    detuning = (warped**2 - low * high) / (warped * (high - low))
    gains = 1 / np.sqrt(1 + detuning ** (2 * TELEPHONE_ORDER))
    passed = np.fft.irfft(np.fft.rfft(sound, size) * gains)[: len(sound)]
    hiss = np.random.default_rng(0).normal(0, passed.std() * 10 ** (TELEPHONE_NOISE_DB / 20), len(sound))
    return (passed + hiss).astype(np.float32)
