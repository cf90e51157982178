"""Judges a consonant, held or anywhere in a word.

The phone network says whether the sound is there. A classifier snaps a distorted sound to the nearest phone, so /r/
must also have a low F3, and /s/ and /ʃ/ their own spectrum. Only those measures can call a try a near miss.
"""

from typing import NamedTuple

import numpy as np
from msgspec import structs
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tractd.dsp.frames import FRAMES_PER_SECOND, FRONT_END_VERSION, HOP_SAMPLES, RATE, WINDOW_SAMPLES
from tractd.dsp.phones import FRICATIVES
from tractd.practice.nucleus import runs
from tractd.practice.targets import Target
from tractd.practice.tries import Try
from tractd.practice.verdicts import MATCH_BAND, MATCHED, Gauge, Judgement, position, unsure, verdict_of
from tractd.practice.voice import USUAL_F3_HZ, VoiceScale
from tractd.profiles.practice_records import Measures, Verdict


class Contrast(NamedTuple):
    """A consonant against the sounds that learners put in its place."""

    phones: tuple[str, ...]
    cognates: tuple[str, ...]  # made in the same place; the network often confuses them, so they count for half
    substitutes: tuple[str, ...]
    match: float  # the least share of the evidence for a match,
    miss: float  # and the most for a miss; between them the judge is not sure


# The shares are set on words cut from LibriSpeech.
CONTRASTS = {
    "R": Contrast(("R", "ER"), (), ("W", "L"), 0.55, 0.25),
    "L": Contrast(("L",), (), ("W", "Y", "R", "ER"), 0.42, 0.2),
    "S": Contrast(("S",), ("Z",), ("SH", "TH", "F", "CH"), 0.38, 0.15),
    "SH": Contrast(("SH",), ("ZH", "CH"), ("S", "Z"), 0.55, 0.25),
    "TH": Contrast(("TH",), ("DH",), ("F", "S", "T", "V", "Z"), 0.45, 0.2),
    "F": Contrast(("F",), ("V",), ("TH", "P", "S", "DH"), 0.43, 0.2),
    "K": Contrast(("K",), ("G",), ("T", "D", "CH"), 0.42, 0.2),
    "T": Contrast(("T",), ("D",), ("K", "G", "P", "CH"), 0.55, 0.3),
}
SMOOTHING_FRAMES = 5  # about the shortest consonant
NEITHER = 0.15  # added to the evidence against, so that a trace of the sound with no substitute is no match
SUBSTITUTE_PROBABILITY = 0.6  # advice names a substitute only if it is this clear
HELD_FRAMES = 40
STEADY_LAG_FRAMES, STEADY_DISTANCE = (
    10,
    30.0,
)  # between MFCC; two phones lie further apart, and two parts of a hiss less
HALF_OF_PEAK = 0.5  # the sound lasts while its probability is above this share of its highest

# Each is (the gauge's low end, the edge of a match, its high end), at scale 1.
F3_SHARES = (1.15, 0.85, 0.6)  # of the voice's usual F3
CENTROIDS_HZ = {"S": (2400.0, 3800.0, 6000.0), "SH": (6000.0, 3800.0, 2600.0)}
CENTROID_PER_SCALE = 0.9  # sibilants rise a little less than formants do, since nothing is heard above 8 kHz
HISS_BAND_HZ, FRICATIVE_PROBABILITY = (1000, 7600), 0.3
SPECTRUM_SAMPLES = 160  # short, so that the spectrum of noise is smooth
_HERTZ = np.fft.rfftfreq(SPECTRUM_SAMPLES, 1 / RATE)
F3_RANGE_DB = 20.0  # below the try's peak; in fainter frames F3 is not to be trusted
HIGH_BAND_HZ, LEAST_HIGH_SHARE = 4500, 3e-4  # a hiss with less of its power up there came through a telephone's band
OWN_TOLERANCE = 0.08  # of a gauge: a try this far below a kept one still matches it


def judge_consonant(attempt: Try, target: Target, voice: VoiceScale) -> Judgement:
    if target.phone in FRICATIVES and _lacks_high_band(attempt):
        return unsure("This microphone cuts off the high sounds. Use the laptop's own, or a wired one.")
    contrast = CONTRASTS[target.phone]
    shares = evidence_shares(attempt, contrast)
    substitute = _clearest_substitute(attempt, contrast)
    closeness = position(shares.max(), 0.0, contrast.match, 0.9)
    gauges = [Gauge("Match", _spelling(substitute or contrast.substitutes[0]), target.spelling, closeness, MATCH_BAND)]
    is_absent = shares.max() < contrast.miss
    places = _around_peak(attempt.probability(substitute) if is_absent and substitute else shares)
    heard = target.phone if shares.max() >= contrast.match else substitute if is_absent else None
    measures = Measures(FRONT_END_VERSION, len(places) / FRAMES_PER_SECOND, heard=heard)

    if target.phone == "R":
        gauge, measures, places = _f3(attempt, voice, measures, places)
        gauges.insert(0, gauge)
    elif target.phone in CENTROIDS_HZ:
        gauge, measures = _hiss(attempt, places, target.phone, voice, measures)
        gauges.insert(0, gauge)
    measures = structs.replace(measures, gauge=round(min(gauge.value or 0.0 for gauge in gauges), 3))
    if target.model:
        least = min(MATCH_BAND[0], (target.model.measures.gauge or 0.0) - OWN_TOLERANCE)
        gauges = [gauge._replace(band=(least, 1.0)) for gauge in gauges]

    verdict = _verdict(gauges, is_absent)
    if verdict == "near" and _suits_another_voice(measures, target.phone, voice):
        verdict = "unsure"
    advice = _advice(verdict, target, substitute if is_absent else None, gauges[0])
    return Judgement(verdict, advice, tuple(gauges), measures, int(places[len(places) // 2]))


def evidence_shares(attempt: Try, contrast: Contrast) -> NDArray:
    """For each frame (frames,), the consonant's share of the evidence for it, for its substitutes and for neither."""
    support = _smoothed(attempt.probability(*contrast.phones) + 0.5 * attempt.probability(*contrast.cognates))
    against = _smoothed(attempt.probability(*contrast.substitutes))
    for run in _held_sounds(attempt):  # over a whole second the network wavers, and one good moment is no match
        support[run], against[run] = support[run].mean(), against[run].mean()
    return support / (support + against + NEITHER)


def _held_sounds(attempt: Try) -> list[slice]:
    """The long stretches in which the spectrum hardly changes, each with its beginning and its end."""
    cepstra = np.column_stack([_smoothed(track) for track in attempt.frames["mfcc"][:, 1:].T])
    lag = STEADY_LAG_FRAMES
    steady = np.linalg.norm(cepstra[lag:] - cepstra[:-lag], axis=1) < STEADY_DISTANCE
    steady &= attempt.frames["speech"][lag:] & attempt.frames["speech"][:-lag]
    long_runs = [run for run in runs(steady) if len(run) + lag >= HELD_FRAMES]
    return [slice(max(0, run[0] - SMOOTHING_FRAMES), run[-1] + lag + SMOOTHING_FRAMES) for run in long_runs]


def _verdict(gauges: list[Gauge], is_absent: bool) -> Verdict:
    """The first gauge is the continuous measure, if there is one, and the last is the network's."""
    measure, network = gauges[0], gauges[-1]
    if all(gauge.value is not None and not gauge.shortfall for gauge in gauges):
        return "match"
    if is_absent:
        return "miss"
    if measure is network or measure.value is None or not measure.shortfall:
        return "unsure"
    if network.shortfall or verdict_of(measure) == "near":
        return verdict_of(measure)
    return "unsure" if measure.name == "F3" else "near"  # a tracker can lose F3, but a spectrum is what it is


def _advice(verdict: Verdict, target: Target, substitute: str | None, first: Gauge) -> str:
    if verdict == "match":
        return MATCHED
    if verdict == "unsure":
        return "I couldn't tell. Say it again, slowly and close to the microphone."
    if substitute:
        return f"I heard “{_spelling(substitute)}”. {target.how}"
    if verdict == "near" and first.name == "F3":
        return "Pull your tongue further back, and keep your lips loose."
    if verdict == "near":
        return "Bring your tongue forward a little." if target.phone == "S" else "Pull your tongue back a little."
    return target.how


def _f3(attempt: Try, voice: VoiceScale, measures: Measures, places: NDArray) -> tuple[Gauge, Measures, NDArray]:
    """The lowest that F3 stays for SMOOTHING_FRAMES, wherever in the try that is."""
    gauge, frames = Gauge("F3", "w", "r", None, MATCH_BAND), attempt.frames
    clear = frames["voiced"] & frames["speech"] & (frames["level_db"] > frames["level_db"].max() - F3_RANGE_DB)
    windows = [sliding_window_view(run, SMOOTHING_FRAMES) for run in runs(clear) if len(run) >= SMOOTHING_FRAMES]
    if not windows:
        return gauge, measures, places
    candidates = np.concatenate(windows)
    lowest = candidates[np.median(frames["formants"][candidates, 2], axis=1).argmin()]
    f1, f2, f3 = np.median(frames["formants"][lowest, :3], axis=0).round().tolist()
    gauge = gauge._replace(value=position(f3 / (USUAL_F3_HZ * voice.ratio), *F3_SHARES), text=_hertz(f3))
    f0 = round(float(np.median(frames["f0"][lowest])), 1)
    return gauge, structs.replace(measures, f0=f0, f1=f1, f2=f2, f3=f3), lowest


def _hiss(attempt: Try, places: NDArray, phone: str, voice: VoiceScale, measures: Measures) -> tuple[Gauge, Measures]:
    """The centroid of the whole fricative. The frames' own measures begin too late for one that opens a word."""
    gauge = Gauge("Hiss", "sh" if phone == "S" else "s", phone.lower(), None, MATCH_BAND)
    if attempt.probability(*FRICATIVES)[places].mean() < FRICATIVE_PROBABILITY:
        return gauge, measures
    spectra = _spectra(attempt.samples[places[0] * HOP_SAMPLES : places[-1] * HOP_SAMPLES + WINDOW_SAMPLES])
    spectra *= np.clip(_HERTZ, *HISS_BAND_HZ) == _HERTZ
    spectra /= spectra.sum(axis=1, keepdims=True)  # so that the edge of a loud vowel counts no more than any moment
    centroid, peak = round(float(np.median(spectra @ _HERTZ))), float(_HERTZ[np.median(spectra, axis=0).argmax()])
    value = _hiss_needle(centroid, phone, voice.log_scale)
    return gauge._replace(value=value, text=_hertz(centroid)), structs.replace(measures, centroid=centroid, peak=peak)


def _hiss_needle(centroid_hz: float, phone: str, log_scale: float) -> float:
    return position(centroid_hz / np.exp(CENTROID_PER_SCALE * log_scale), *CENTROIDS_HZ[phone])


def _suits_another_voice(measures: Measures, phone: str, voice: VoiceScale) -> bool:
    """Whether this hiss would be right for a voice that the learner's may well be: a child's /ʃ/ is a man's /s/."""
    if measures.centroid is None:
        return False
    needles = [_hiss_needle(measures.centroid, phone, voice.log_scale + sign * voice.sd) for sign in (-1, 1)]
    return max(needles) >= MATCH_BAND[0]


def _lacks_high_band(attempt: Try) -> bool:
    """Whether the try has far less power above a telephone's band than any speech has."""
    power = _spectra(attempt.samples).sum(axis=0)
    return bool(power[_HERTZ > HIGH_BAND_HZ].sum() < LEAST_HIGH_SHARE * power[(_HERTZ > 2000) & (_HERTZ < 3400)].sum())


def _spectra(samples: NDArray) -> NDArray:
    """The power (pieces, _HERTZ) in half-overlapping pieces."""
    pieces = sliding_window_view(samples, SPECTRUM_SAMPLES)[:: SPECTRUM_SAMPLES // 2] * np.hanning(SPECTRUM_SAMPLES)
    return np.abs(np.fft.rfft(pieces)) ** 2 + 1e-20


def _clearest_substitute(attempt: Try, contrast: Contrast) -> str | None:
    peaks = {phone: _smoothed(attempt.probability(phone)).max() for phone in contrast.substitutes}
    clearest = max(peaks, key=peaks.__getitem__)
    return clearest if peaks[clearest] > SUBSTITUTE_PROBABILITY else None


def _around_peak(values: NDArray) -> NDArray[np.intp]:
    return next(run for run in runs(values >= HALF_OF_PEAK * values.max()) if values.argmax() in run)


def _smoothed(values: NDArray) -> NDArray:
    return np.convolve(values, np.ones(SMOOTHING_FRAMES) / SMOOTHING_FRAMES, "same")


def _spelling(phone: str) -> str:
    return "th" if phone == "DH" else phone.lower()


def _hertz(value: float) -> str:
    return f"{round(value / 50) * 50} Hz"
