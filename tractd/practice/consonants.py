"""Judges a consonant, held or anywhere in a word.

The phone network says whether the sound is there. A classifier snaps a distorted sound to the nearest phone, so /r/
must also have a low F3, and /s/ and /ʃ/ their own spectrum. Only those measures can call a try a near miss.
"""

import numpy as np
from msgspec import structs
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tractd.dsp.frames import FRAMES_PER_SECOND, FRONT_END_VERSION, HOP_SAMPLES, WINDOW_SAMPLES
from tractd.dsp.phones import FRICATIVES
from tractd.practice.contrasts import CONTRASTS, FULL_SHARE, clearest_substitute, evidence_shares, is_cognate
from tractd.practice.fricative_spectrum import centroid_and_peak_hz, lacks_high_band
from tractd.practice.targets import TARGETS, Target
from tractd.practice.tracks import SMOOTHING_FRAMES, around_peak, runs
from tractd.practice.tries import Try
from tractd.practice.verdicts import MATCH_BAND, MATCHED, Gauge, Judgement, position, unsure, verdict_of
from tractd.practice.voice import USUAL_F3_HZ, VoiceScale
from tractd.profiles.practice_records import Measures, TargetModel, Verdict

# Each is (the gauge's low end, the edge of a match, its high end), at scale 1.
F3_SHARES = (1.15, 0.85, 0.6)  # of the voice's usual F3
CENTROIDS_HZ = {"S": (2400.0, 3800.0, 6000.0), "SH": (6000.0, 3800.0, 2600.0)}
CENTROID_PER_SCALE = 0.9  # sibilants rise a little less than formants do, since nothing is heard above 8 kHz
FRICATIVE_PROBABILITY = 0.3
F3_RANGE_DB = 20.0  # below the try's peak; in fainter frames F3 is not to be trusted
OWN_TOLERANCE = 0.08  # of a gauge: a try this far below a kept one still matches it
BORDER = 0.1  # of a gauge, on either side of the edge of a match: a sound there lies between two phones
TRACE_SHARE = 0.04  # of the network's evidence, which is enough in a held sound that lies on that border
NEAR_ADVICE = {
    "R": "Pull your tongue further back, and keep your lips loose.",
    "S": "Bring your tongue forward a little.",
    "SH": "Pull your tongue back a little.",
}


def judge_consonant(attempt: Try, target: Target, voice: VoiceScale) -> Judgement:
    if target.phone in FRICATIVES and lacks_high_band(attempt.samples):
        return unsure("This microphone cuts off the high sounds. Use the laptop's own, or a wired one.")
    contrast = CONTRASTS[target.phone]
    shares = evidence_shares(attempt, contrast)
    substitute = clearest_substitute(attempt, contrast)
    closeness = position(shares.max(), 0.0, contrast.match, FULL_SHARE)
    gauges = [Gauge("Match", _spelling(substitute or contrast.substitutes[0]), target.spelling, closeness, MATCH_BAND)]
    is_absent = shares.max() < contrast.miss
    places = around_peak(attempt.probability(substitute) if is_absent and substitute else shares)
    heard = target.phone if shares.max() >= contrast.match else substitute if is_absent else None
    measures = Measures(FRONT_END_VERSION, len(places) / FRAMES_PER_SECOND, heard=heard)

    if target.phone == "R":
        gauge, measures, places = _f3(attempt, voice, measures, places)
        gauges.insert(0, gauge)
    elif target.phone in CENTROIDS_HZ:
        gauge, measures = _sibilant(attempt, places, target.phone, voice, measures)
        gauges.insert(0, gauge)
    measures = structs.replace(measures, gauge=round(min(gauge.value or 0.0 for gauge in gauges), 3))
    if target.model:
        gauges = _lowered_to(target.model, gauges)

    in_place = substitute if is_absent else None
    has_trace = in_place is None and any(shares[held].max() > TRACE_SHARE for held in attempt.held)
    verdict = _verdict(gauges, is_absent, may_be_between=has_trace or not is_absent)
    if verdict == "near" and not gauges[-1].shortfall and _suits_another_voice(measures, target.phone, voice):
        verdict = "unsure"
    advice = _advice(verdict, target, in_place)
    if verdict != "match" and not is_absent and is_cognate(attempt, contrast)[places].mean() > 0.5:
        cognate = max(contrast.cognates, key=lambda phone: attempt.probability(phone)[places].sum())
        voicing = "" if cognate == "CH" else ", with your voice on"
        verdict, advice = "unsure", f"That may have been “{_spelling(cognate)}”{voicing}. {target.how}"
    return Judgement(verdict, advice, tuple(gauges), measures, int(places[len(places) // 2]))


def _lowered_to(kept: TargetModel, gauges: list[Gauge]) -> list[Gauge]:
    """The gauges, each with a band that takes in the kept try. Of the network's needle, only a lower bound is kept."""
    needles = [_needle(kept.measures, kept.phone, kept.log_scale), kept.measures.gauge][-len(gauges) :]
    return [
        gauge._replace(band=(float(np.clip((needle or 0.0) - OWN_TOLERANCE, 0.0, MATCH_BAND[0])), 1.0))
        for gauge, needle in zip(gauges, needles, strict=True)
    ]


def _verdict(gauges: list[Gauge], is_absent: bool, may_be_between: bool) -> Verdict:
    """The first gauge is the continuous measure, if there is one, and the last is the network's."""
    measure, network = gauges[0], gauges[-1]
    if all(gauge.value is not None and not gauge.shortfall for gauge in gauges):
        return "match"
    if measure is network or measure.value is None:
        return "miss" if is_absent else "unsure"
    if may_be_between and abs(measure.value - measure.band[0]) <= BORDER:
        return "near"
    if is_absent:
        return "miss"
    if not measure.shortfall:
        return "unsure"
    if network.shortfall or verdict_of(measure) == "near":
        return verdict_of(measure)
    return "unsure" if measure.name == "F3" else "near"  # a tracker can lose F3, but a spectrum is what it is


def _advice(verdict: Verdict, target: Target, substitute: str | None) -> str:
    if verdict == "match":
        return MATCHED
    if verdict == "unsure":
        return f"I couldn't tell. Say it in “{TARGETS[target.phone].word}”, close to the microphone."
    if substitute:
        return f"I heard “{_spelling(substitute)}”. {target.how}"
    return NEAR_ADVICE[target.phone] if verdict == "near" else target.how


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
    measures = structs.replace(measures, f0=round(float(np.median(frames["f0"][lowest])), 1), f1=f1, f2=f2, f3=f3)
    return gauge._replace(value=_needle(measures, "R", voice.log_scale), text=_hertz(f3)), measures, lowest


def _sibilant(
    attempt: Try, places: NDArray, phone: str, voice: VoiceScale, measures: Measures
) -> tuple[Gauge, Measures]:
    gauge = Gauge("Hiss", "sh" if phone == "S" else "s", phone.lower(), None, MATCH_BAND)
    if attempt.probability(*FRICATIVES)[places].mean() < FRICATIVE_PROBABILITY:
        return gauge, measures
    samples = attempt.samples[places[0] * HOP_SAMPLES : places[-1] * HOP_SAMPLES + WINDOW_SAMPLES]
    centroid, peak = centroid_and_peak_hz(samples, attempt.background)
    measures = structs.replace(measures, centroid=centroid, peak=peak)
    return gauge._replace(value=_needle(measures, phone, voice.log_scale), text=_hertz(centroid)), measures


def _needle(measures: Measures, phone: str, log_scale: float) -> float | None:
    """Where the phone's continuous measure lies on its gauge, if it has one."""
    if measures.centroid is not None:
        return position(measures.centroid / np.exp(CENTROID_PER_SCALE * log_scale), *CENTROIDS_HZ[phone])
    if measures.f3 is not None:
        return position(measures.f3 / (USUAL_F3_HZ * np.exp(log_scale)), *F3_SHARES)
    return None


def _suits_another_voice(measures: Measures, phone: str, voice: VoiceScale) -> bool:
    """Whether this hiss would be right for a voice that the learner's may well be: a child's /ʃ/ is a man's /s/."""
    if measures.centroid is None:
        return False
    needles = [_needle(measures, phone, voice.log_scale + sign * voice.sd) or 0.0 for sign in (-1, 1)]
    return max(needles) >= MATCH_BAND[0]


def _spelling(phone: str) -> str:
    return "th" if phone == "DH" else phone.lower()


def _hertz(value: float) -> str:
    return f"{round(value / 50) * 50} Hz"
