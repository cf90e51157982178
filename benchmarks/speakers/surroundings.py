"""The noises, rooms and bands in which the test voices are heard.

Constants are fitted in the `development` ones. The `held_out` ones, with the living room and the last clip of each
kind of noise, are for reporting, though the thresholds were set after seeing them.
"""

import numpy as np
import soxr
from scipy import signal

from benchmarks.speakers.trials import read
from tractd.dsp.frames import RATE
from tractd.training.augmentation import mix, random_noise, random_room, reverberate

CLEAN = "Clean"


def _noise(data, kind, take, below_db):
    sound, rng = read(sorted((data / "noise").glob(f"{kind}_*"))[take]), np.random.default_rng(0)
    return lambda clip: mix(clip, np.roll(sound, rng.integers(len(sound))), below_db)


def _synthetic_noise(seed):
    sound, rng = random_noise(20 * RATE, np.random.default_rng(seed)), np.random.default_rng(0)
    return lambda clip: mix(clip, sound[rng.integers(len(sound) - len(clip)) :], 10)


def _buzz(hz, below_db):
    seconds = np.arange(RATE) / RATE
    sound = sum(np.sin(2 * np.pi * hz * k * seconds + k * k) / k for k in range(1, 5000 // hz))
    return lambda clip: mix(clip, sound, below_db)


def _room(response):
    direct = np.abs(response).argmax()
    return lambda clip: reverberate(clip, response[max(direct - RATE // 100, 0) :])


def _band(sections):
    return lambda clip: signal.sosfilt(sections, clip)


def _resampled(rate):
    return lambda clip: soxr.resample(soxr.resample(clip, RATE, rate), rate, RATE)


def _both(first, second):
    return lambda clip: second(first(clip))


def development(data):
    """Each one's name, and a function from a clip's samples to what is heard."""
    rng, studio = np.random.default_rng(1), _room(read(data / "rooms" / "studio.flac"))
    telephone = _band(signal.cheby1(8, 0.5, (280, 3450), "bandpass", fs=RATE, output="sos"))
    return {
        CLEAN: lambda clip: clip,
        "Rain": _noise(data, "rain", 1, 12),
        "Helicopter": _noise(data, "helicopter", 1, 10),
        "Fire": _noise(data, "fire-crackling", 0, 10),
        "Waves": _noise(data, "sea-waves", 1, 10),
        "Buzz": _buzz(100, 15),
        **{f"Synthetic noise {seed}": _synthetic_noise(seed) for seed in range(4)},
        "Studio": studio,
        "Auditorium": _room(read(data / "rooms" / "auditorium.flac")[:RATE]),
        "Synthetic room": _room(random_room(rng)),
        "Synthetic room with noise": _both(_room(random_room(rng)), _noise(data, "helicopter", 0, 20)),
        "Telephone": telephone,
        "Telephone with noise": _both(_noise(data, "sea-waves", 0, 20), telephone),
        "8 kHz": _resampled(8000),
        "8 kHz in the studio": _both(studio, _resampled(8000)),
        "Telephone in a synthetic room": _both(_room(random_room(rng)), telephone),
    }


def held_out(data):
    living_room = _room(read(data / "rooms" / "living-room.flac"))
    return {
        CLEAN: lambda clip: clip,
        "Rain 10 dB down": _noise(data, "rain", -1, 10),
        "Fire 10 dB down": _noise(data, "fire-crackling", -1, 10),
        "Mains buzz 15 dB down": _buzz(60, 15),
        "Synthetic coloured noise 10 dB down": _synthetic_noise(4),
        "Living room": living_room,
        "Telephone band": _band(signal.butter(10, (300, 3400), "bandpass", fs=RATE, output="sos")),
        "8 kHz, in the living room": _both(living_room, _resampled(8000)),
    }
