"""Synthetic babble with known formants, from random talkers in random rooms: what the formant network learns from.

Every range here is wider than real speech needs, so that real speech is one more case among them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage

from tractd.dsp.frames import RATE
from tractd.dsp.jit import kernel
from tractd.training import augmentation

STEP_SAMPLES = 40  # the voice's controls change every 2.5 ms
STEPS_PER_SECOND = RATE // STEP_SAMPLES

# Round figures for a man: F1-F4 in Hz, level in dB, nasality from 0 to 1, and how much wider the bandwidths are.
_VOWELS = np.array([
    (280, 2250, 2950, 3550, -4, 0, 1), (400, 1950, 2600, 3550, -2, 0, 1), (400, 2100, 2650, 3500, -2, 0, 1),  # i ɪ e
    (560, 1800, 2500, 3550, 0, 0, 1), (670, 1720, 2450, 3500, 0, 0, 1), (760, 1350, 2500, 3500, 0, 0, 1),  # ɛ æ a
    (700, 1100, 2550, 3450, 0, 0, 1), (610, 1220, 2500, 3450, 0, 0, 1), (570, 880, 2500, 3350, 0, 0, 1),  # ɑ ʌ ɔ
    (430, 800, 2450, 3300, -1, 0, 1), (450, 1080, 2350, 3300, -1, 0, 1), (320, 800, 2300, 3300, -4, 0, 1),  # o ʊ u
    (330, 1350, 2250, 3250, -4, 0, 1), (290, 1800, 2200, 3250, -4, 0, 1), (400, 1550, 2300, 3300, -2, 0, 1),  # ʉ y ø
    (490, 1450, 2500, 3500, -2, 0, 1),  # ə
])  # fmt: skip
_CONSONANTS = np.array([
    (370, 1000, 2700, 3400, -6, 0.2, 1.4), (310, 680, 2300, 3300, -7, 0, 1),  # l w
    (260, 1050, 2250, 3300, -8, 1, 2), (270, 1500, 2550, 3500, -8, 1, 2), (270, 1950, 2550, 3400, -8, 1, 2),  # m n ŋ
    (230, 1000, 2200, 3300, -18, 0, 2), (250, 1650, 2600, 3550, -18, 0, 2), (230, 1950, 2350, 3300, -18, 0, 2),  # b d g
])  # fmt: skip
_RHOTIC_VOWELS = np.array([
    (460, 1330, 1680, 3200, -1, 0, 1), (420, 1350, 1650, 3100, -4, 0, 1.3), (580, 1250, 1700, 3150, -1, 0, 1),  # ɝ ɚ ɑ˞
    (480, 1050, 1600, 3100, -1, 0, 1), (450, 1520, 1850, 3200, -2, 0, 1),  # ɔ˞ ɛ˞
])  # fmt: skip
_RHOTIC_CONSONANTS = np.array([
    (310, 880, 1300, 3000, -7, 0, 1.7), (340, 1000, 1420, 3000, -6, 0.2, 1.7),  # r that begins a word
    (380, 1130, 1520, 3100, -4, 0, 1.2), (370, 1350, 1720, 3150, -5, 0, 1.3),  # between vowels, and after d
])  # fmt: skip
_RHOTIC_SHARE = 0.16  # of all sounds: about twice English's, since a low F3 is the hardest formant to find
_RHOTIC_F3_HZ = (1650, 2150)  # the tongue is fully bunched or curled below the first, and not at all above the second
_NEUTRAL_HZ = np.array([450, 1400, 2500, 3500])
_SCATTER = (0.09, 0.06, 0.055, 0.05)  # of a sound's log formants, about its row above
_BANDWIDTHS_HZ = np.array([70, 90, 140, 200, 280, 380, 450, 500, 550, 600])
_SIDE_POLES_HZ = (260, 950, 620, 1500, 2200, 3000)  # the nose's two, the windpipe's three, and one of no fixed cause
_SIDE_BANDWIDTHS_HZ = np.array([100, 130, 130, 170, 220, 250])


class Babble(NamedTuple):
    samples: NDArray  # (samples,) at 16 kHz
    formants_hz: NDArray  # (steps, 4)
    f0_hz: NDArray  # (steps,), NaN where the voice is off


def talker(rng: Generator) -> tuple[float, float]:
    """(scale, f0_hz) of a man, a woman, a child or anyone. Pitch is only a loose sign of size."""
    scale = np.exp(
        rng.choice([rng.normal(0, 0.06), rng.normal(0.15, 0.06), rng.normal(0.3, 0.07), rng.uniform(-0.12, 0.5)])
    )
    f0_hz = np.interp(scale, (0.9, 1.0, 1.16, 1.5), (105, 120, 200, 270)) * rng.lognormal(0, 0.25)
    if scale > 1.1 and rng.random() < 0.04:  # singing or squealing
        return scale, rng.uniform(450, 1100)
    return scale, float(np.clip(f0_hz, 70, 520))


def babble(rng: Generator, seconds: float, scale: float, f0_hz: float, pace: float = 1.0) -> Babble:
    """One talker, whose formants are `scale` times a man's. At a `pace` of 1 a sound lasts about 0.1 s."""
    steps = round(seconds * STEPS_PER_SECOND)
    sounds, voice, hiss = _sound_sequence(rng, steps, pace)
    clarity = rng.uniform(0.8, 1.25)  # careful speakers spread their vowels wider
    formants = _NEUTRAL_HZ * (sounds[:, :4] / _NEUTRAL_HZ) ** (clarity, clarity, 1, 1)
    rhoticity = np.interp(formants[:, 2], _RHOTIC_F3_HZ, (1, 0))
    formants[:, 3] *= np.exp(rhoticity * rng.normal(-0.02, 0.06))  # F4 falls more in a curled /r/ than a bunched one
    formants *= scale * np.exp(rng.normal(0, (0.06, 0.035, 0.035, 0.045)))
    for n in (1, 2, 3):
        formants[:, n] = np.maximum(formants[:, n], formants[:, n - 1] + (130, 200, 280)[n - 1] * scale)
    pitch = f0_hz * np.exp(rng.uniform(0.03, 0.2) * _drift(rng, steps, 0.25 / pace) + 0.015 * _drift(rng, steps, 0.025))
    pitch = pitch.clip(65, 1300)
    pitch[_drift(rng, steps, 0.15) > 1.7] *= rng.uniform(0.45, 1)  # creak

    flow = _glottal_flow(rng, pitch)
    breath = 10 ** ((rng.uniform(-42, -16) + 4 * _drift(rng, steps, 0.2)) / 20)
    pulses = np.diff(flow, prepend=0)
    hum = _filtered(pulses, lambda hz: 1 / (1 + 1j * hz / f0_hz))
    softness_db = rng.uniform(-6, 6) + 4 * _drift(rng, steps, 0.08) - 0.7 * sounds[:, 4] + 15 * (1 - voice)
    sharp = (1 / (1 + 10 ** (softness_db / 20))).repeat(STEP_SAMPLES)  # a fading voice loses its upper harmonics first
    source = (sharp * pulses + (1 - sharp) * hum) / pulses.std()
    source += sharp * rng.normal(size=len(flow)) * (0.4 + flow) * breath.repeat(STEP_SAMPLES)
    gain = (voice * 10 ** ((sounds[:, 4] + 3 * _drift(rng, steps, 0.3)) / 20)).repeat(STEP_SAMPLES)
    samples = source * gain
    _resonate(samples, _sections(rng, formants, sounds, rhoticity, scale), flow * rng.uniform(0, 0.05))
    samples /= samples.std() + 1e-9

    friction = _filtered(
        rng.standard_normal(len(samples), np.float32), lambda hz: 1 / (1 + (rng.uniform(1500, 5000) / hz) ** 4)
    )
    samples += friction * hiss.repeat(STEP_SAMPLES) * 10 ** rng.uniform(-1.7, -0.3)
    return Babble(0.05 * samples, formants, np.where(voice > 0.15, pitch, np.nan))


def _sound_sequence(rng: Generator, steps: int, pace: float) -> tuple[NDArray, NDArray, NDArray]:
    """A row of the tables above (steps, 7), the voice's gain (steps,) and friction's (steps,), gliding."""
    lengths = np.ceil(rng.lognormal(np.log(0.09 * STEPS_PER_SECOND / pace), 0.5, steps // 10)).astype(int)
    count = len(lengths)
    consonant = rng.random(count) < np.where(np.arange(count) % 2, 0.75, 0.0) * min(1, pace)
    sounds = np.where(consonant[:, None], rng.choice(_CONSONANTS, count), rng.choice(_VOWELS, count))
    rhotics = np.where(consonant[:, None], rng.choice(_RHOTIC_CONSONANTS, count), rng.choice(_RHOTIC_VOWELS, count))
    rhotic = rng.random(count) < _RHOTIC_SHARE
    rhotics[:, 1:3] *= rng.lognormal(0, 0.05, (count, 1))  # F2 and F3 move together
    sounds[rhotic] = rhotics[rhotic]
    sounds[:, :4] *= np.exp(rng.normal(0, _SCATTER, (count, 4)))
    sounds[:, 5] += (rhotic | ~consonant) * (rng.random(count) < 0.3) * rng.uniform(0, 0.7, count)
    obstruent = sounds[:, 4] < -10
    voice = rng.random(count) > np.where(obstruent, 0.6, np.where(consonant, 0.35, 0.08))
    voice[0] = True
    table = np.column_stack([sounds, voice, (obstruent | ~voice) * rng.random(count) ** 2])
    held = table[np.searchsorted(lengths.cumsum(), np.arange(steps), "right").clip(max=count - 1)]
    shape, gains = _smoothed(held[:, :4], rng.uniform(0.012, 0.03)), _smoothed(held[:, 4:], 0.008)
    return np.column_stack([shape, gains[:, :3]]), gains[:, 3], gains[:, 4]


def _glottal_flow(rng: Generator, pitch_hz: NDArray) -> NDArray:
    """(samples,) from 0 to about 1: polynomial pulses with jitter and shimmer, from pressed to breathy."""
    steps = len(pitch_hz)
    jitter = 1 + rng.uniform(0, 0.03) * rng.normal(size=steps)
    cycle, phase = np.divmod(np.cumsum((pitch_hz * jitter / RATE).repeat(STEP_SAMPLES)), 1)
    open_share = (rng.uniform(0.4, 0.85) + 0.08 * _drift(rng, steps, 0.2)).clip(0.25, 0.98).repeat(STEP_SAMPLES)
    opening = np.minimum(phase / open_share, 1)
    pulses = opening ** rng.uniform(1.5, 3.5) * (1 - opening)
    shimmer = rng.lognormal(0, rng.uniform(0, 0.12), int(cycle[-1]) + 1)[cycle.astype(int)]
    closure_hz = rng.lognormal(np.log(4500), 0.8)  # a gentler closure takes 6 dB an octave from here up
    return _filtered(pulses * shimmer / pulses.max(), lambda hz: 1 / (1 + 1j * hz / closure_hz))


def _sections(rng: Generator, formants: NDArray, sounds: NDArray, rhoticity: NDArray, scale: float) -> NDArray:
    """(steps, sections, 4): the coefficients of each pole pair, then those of the zero pair that goes with it."""
    steps, nasality, widening = len(formants), sounds[:, 5], sounds[:, 6]

    def varied(spread: float, own: float, columns: int) -> NDArray:
        drift = np.column_stack([_drift(rng, steps, 0.12) for _ in range(columns)])
        return np.exp(rng.normal(0, own, columns) + spread * drift)

    count = max(5, round(RATE / 2 / (1000 * scale)))  # a tube's worth of poles keeps the spectrum level
    upper = (np.arange(4, count) + 0.5) * RATE / 2 / count
    upper *= np.linspace(4400 * scale / upper[0], 1, len(upper))
    upper = np.maximum(upper * varied(0.035, 0.04, count - 4), formants[:, 3:] + 250).clip(max=RATE / 2)
    widths = _BANDWIDTHS_HZ[:count] * varied(0.35, 0.3, count) * rng.lognormal(0, 0.2) * scale * widening[:, None]
    widths[:, 1:3] *= np.exp(rhoticity[:, None] * rng.normal((0.3, 0.15), 0.4))
    tract = np.concatenate([_pair(np.hstack([formants, upper]), widths), np.zeros((steps, count, 2))], axis=2)

    side = _SIDE_POLES_HZ * varied(0.03, 0.1, 6) * np.sqrt(scale) * (1, 1, 1, 1, 1, rng.uniform(0.5, 1.6))
    apart = rng.normal(0, rng.uniform(0.01, 0.06), 6) * varied(0.5, 0, 6) * (1, 1, 1, 0.8, 0.6, 0.6)
    apart[:, :2] += nasality[:, None] * (rng.uniform(0, 0.35), rng.uniform(-0.15, 0.3))
    # In /r/ the space under the tongue adds a zero above F3, and a pole above that.
    zero = formants[:, 2] * rng.uniform(1.1, 1.5) * varied(0.04, 0, 1)[:, 0]
    gap = rhoticity * rng.uniform(0, 0.25) * (rng.random() < 0.7)
    side, apart = np.column_stack([side, zero * np.exp(gap)]), np.column_stack([apart, -gap])
    widths = np.append(_SIDE_BANDWIDTHS_HZ, 400) * varied(0.1, 0.3, 7)
    branches = np.concatenate([_pair(side, widths), _pair(side * np.exp(apart), widths)], axis=2)
    return np.concatenate([tract, branches], axis=1)


def recorded(rng: Generator, samples: NDArray) -> NDArray:
    """The same sound through a random room, microphone and line, with noise."""
    if rng.random() < 0.45:
        response = augmentation.random_room(rng)
        samples = augmentation.reverberate(samples.astype(np.float32), response[np.abs(response).argmax() :])
    samples = _filtered(samples, lambda hz: _colouring(rng, hz) * _piriform_dip(rng, hz))
    noise = augmentation.coloured(rng.standard_normal(len(samples), np.float32), rng)
    samples = augmentation.mix(samples / samples.std(), noise, rng.triangular(5, 45, 65))
    if rng.random() < 0.15:
        top_hz = rng.choice((3400, 3900, 3900, 5400, 7000))
        bottom_hz = rng.choice((1, 300)) if top_hz < 4000 else 1
        samples = _filtered(samples, lambda hz: 1 / (1 + (hz / top_hz) ** 60 + (bottom_hz / hz) ** 5))
    return 0.05 * samples


def _colouring(rng: Generator, hz: NDArray) -> NDArray:
    """A microphone's gain: a tilt, broad ripples and a weak bass."""
    knots_hz = np.geomspace(500, RATE / 2 + 500, 14) - 500
    decibels = rng.normal(0, rng.uniform(1, 4), 14) + rng.normal(0, 5) * np.linspace(-1, 1, 14)
    return 10 ** (np.interp(hz, knots_hz, decibels) / 20) * hz / np.hypot(hz, rng.lognormal(np.log(50), 0.9))


def _piriform_dip(rng: Generator, hz: NDArray) -> NDArray:
    """The dip that the piriform sinuses make, and the fall that most voices have above F4 or F5."""
    centre_hz = rng.uniform(4000, 6500)
    dip = rng.uniform(0, 20) * np.exp(-(((hz - centre_hz) / rng.uniform(200, 900)) ** 2))
    return 10 ** (-(dip + rng.uniform(-5, 15) / (1 + np.exp((centre_hz - 300 - hz) / 250))) / 20)


def _filtered(samples: NDArray, gain: Callable[[NDArray], NDArray]) -> NDArray:
    size = fft.next_fast_len(len(samples), real=True)
    spectrum = fft.rfft(samples.astype(np.float32), size)
    spectrum *= gain(np.arange(1, len(spectrum) + 8, 8) * RATE / size).repeat(8)[: len(spectrum)]  # gains are smooth
    return fft.irfft(spectrum, size)[: len(samples)]


def _smoothed(columns: NDArray, seconds: float) -> NDArray:
    return ndimage.gaussian_filter1d(columns, seconds * STEPS_PER_SECOND, axis=0, mode="nearest")


def _drift(rng: Generator, steps: int, seconds: float) -> NDArray:
    """A random curve (steps,) whose knots are this far apart."""
    return augmentation.random_curve(steps, seconds * STEPS_PER_SECOND, rng)


def _pair(hz: NDArray, bandwidth_hz: NDArray) -> NDArray:
    radius = np.exp(-np.pi * bandwidth_hz / RATE)
    return np.stack([-2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2], axis=-1)


@kernel
def _resonate(samples: NDArray, sections: NDArray, leak: NDArray) -> None:
    """Filter in place, each section with unit gain at 0 Hz. F1 loses the share `leak` while the glottis is open."""
    for k in range(sections.shape[1]):
        x1 = x2 = y1 = y2 = 0.0
        for step in range(len(sections)):
            c = sections[step, k]
            gain = (1 + c[0] + c[1]) / (1 + c[2] + c[3])
            for n in range(step * STEP_SAMPLES, (step + 1) * STEP_SAMPLES):
                kept = 1 - leak[n] if k == 0 else 1.0
                x = samples[n]
                y = gain * (x + c[2] * x1 + c[3] * x2) - kept * kept * c[1] * y2 - kept * c[0] * y1
                x1, x2, y1, y2 = x, x1, y, y1
                samples[n] = y
