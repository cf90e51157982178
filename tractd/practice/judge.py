"""The judge: a verdict on one try, which depends on nothing that was said before it."""

import numpy as np
from msgspec import structs

from tractd.dsp.frames import HOP_SAMPLES
from tractd.dsp.quality import CLIPPED_LEVEL
from tractd.errors import TractdError
from tractd.practice.consonants import judge_consonant
from tractd.practice.contrasts import CONTRASTS, evidence_shares, is_heard_alone
from tractd.practice.nucleus import stressed_vowel, syllables
from tractd.practice.targets import TARGETS, Target
from tractd.practice.tries import Try
from tractd.practice.verdicts import Judgement, unsure
from tractd.practice.voice import VoiceScale, scale_of_try
from tractd.practice.vowel_norms import VOWELS
from tractd.practice.vowels import NO_VOWEL, judge_vowel, likeliest_vowel
from tractd.profiles.practice_records import TargetModel

NOT_SPEECH = "That didn't sound like speech."
MOST_SYLLABLES = 3
# Of the phone network's mean probability for other sound. Words stay under 0.05, but a held /f/ is much like any noise.
MOST_NOISE_VOICED, MOST_NOISE_UNVOICED = 0.15, 0.4
CLIPPED_SHARE = 0.04  # of the samples; one loud vowel that is normalised to its peak has half as many up there
LEAST_SNR_DB = 15.0
LEAST_KEPT_GAUGE = 0.2  # below this, and with no near miss to measure, any sound at all would be as good


def judge(attempt: Try, target: Target, voice: VoiceScale) -> Judgement:
    if fault := _signal_fault(attempt) or why_not_a_try(attempt, target):
        return unsure(fault)
    return judge_sound(attempt, target, voice)


def judge_sound(attempt: Try, target: Target, voice: VoiceScale) -> Judgement:
    """Without the checks on the whole try, so that it also serves for a part of one that is under way."""
    if target.model:  # measured as the kept try was, so that it matches itself, whoever made it
        voice = scale_of_try(attempt.frames)
    if target.phone in CONTRASTS:
        return judge_consonant(attempt, target, voice)
    if target.phone in VOWELS:
        return judge_vowel(attempt, target, voice)
    return unsure("This target comes from another version of tractd. Keep a new one.")


def why_not_a_try(attempt: Try, target: Target | None) -> str | None:
    """A sentence if it was talk, or some other sound than speech. Neither should take the place of a real try."""
    vowels = syllables(attempt)
    if len(vowels) > MOST_SYLLABLES:
        return "That was more than one word. Say just one, between two pauses."
    noise = attempt.probability("NOISE")[attempt.frames["speech"]].mean()
    if noise > (MOST_NOISE_VOICED if vowels else MOST_NOISE_UNVOICED):
        return NOT_SPEECH
    if vowels or target is None:
        return None
    if target.phone not in CONTRASTS:
        return NO_VOWEL
    return None if is_heard_alone(attempt, CONTRASTS[target.phone]) else NOT_SPEECH


def target_model(attempt: Try, practised: Target | None) -> TargetModel:
    """A target made of this try: of its consonant if one was being practised, or if it has no vowel."""
    if fault := _signal_fault(attempt) or why_not_a_try(attempt, None):
        raise TractdError(f"that try cannot be a target. {fault}")
    nucleus, voice = stressed_vowel(attempt), scale_of_try(attempt.frames)
    if practised and practised.phone in CONTRASTS:
        phone = practised.phone
    elif nucleus is None:
        phone = max(CONTRASTS, key=lambda phone: evidence_shares(attempt, CONTRASTS[phone]).max())
    else:
        phone = likeliest_vowel(nucleus, voice)
        f1, f2, f3, f1_glide, f2_glide = nucleus.features.tolist()
        measures = structs.replace(judge_vowel(attempt, TARGETS[phone], voice).measures, gauge=None)
        return TargetModel(phone, measures, voice.log_scale, (f1, f2, f3, f1_glide, f2_glide))
    found = judge_consonant(attempt, TARGETS[phone], voice)
    measures = found.measures
    is_too_far = found.verdict != "near" and (measures.gauge or 0.0) < LEAST_KEPT_GAUGE
    if is_too_far or why_not_a_try(attempt, TARGETS[phone]):
        raise TractdError(f"that try is too far from {TARGETS[phone].label} to be a target; keep a closer one")
    return TargetModel(phone, measures, voice.log_scale, None)


def _signal_fault(attempt: Try) -> str | None:
    start, end = attempt.span
    if np.count_nonzero(np.abs(attempt.samples) > CLIPPED_LEVEL) > CLIPPED_SHARE * (end - start) * HOP_SAMPLES:
        return "That was too loud for the microphone. Move back a little."
    if attempt.snr_db < LEAST_SNR_DB:
        return "There is too much noise. Move closer to the microphone."
    return None
