"""Judges a vowel: it matches when the target is nearly the likeliest of the twelve, and not far from all of them."""

import numpy as np

from tractd.dsp.frames import FRAMES_PER_SECOND, FRONT_END_VERSION
from tractd.models.mixture import Floats
from tractd.practice import vowel_norms
from tractd.practice.nucleus import Nucleus, stressed_vowel
from tractd.practice.targets import TARGETS, Target
from tractd.practice.tries import Try
from tractd.practice.verdicts import MATCH_BAND, MATCHED, Gauge, Judgement, position, unsure, verdict_of
from tractd.practice.voice import VoiceScale
from tractd.practice.vowel_norms import BACK_VOWELS, DIPHTHONGS, VOWELS, Form
from tractd.profiles.practice_records import Measures

NO_VOWEL = "I heard no vowel. Say it aloud, and a little longer."
TAIL_FREEDOM = 10.0  # Student's tails, so that one slip of a formant does not decide
LEAST_PROBABILITY = 0.02  # added to the phone network's, so that it can tip a verdict and never make one

# As (the gauge's low end, the edge of a match, its high end). The lead is in nats, over the likeliest other vowel.
LEADS = (-12.0, -2.0, 4.0)
DISTANCES = (12.0, 5.0, 2.0)  # in standard deviations from the target, over five dimensions
OWN_DISTANCES = (10.0, 3.5, 1.0)  # a kept try is one person's sound, and no accent's
CLEAR_LEAD = 1.5  # with less, no one vowel is named as the one that was heard

SLIGHT_SD, LEAST_SD = 2.5, 1.0  # a smaller move than the first is "a little", and than the second is not worth saying
_SCALING = np.array([1.0, 1.0, 1.0, 0.0, 0.0])  # a voice's scale shifts the formants, and not the glide


def judge_vowel(attempt: Try, target: Target, voice: VoiceScale) -> Judgement:
    if (nucleus := stressed_vowel(attempt)) is None:
        return unsure(NO_VOWEL)
    forms = vowel_norms.forms(voice.log_scale)
    if target.model and target.model.vowel:
        centre = np.array(target.model.vowel) + _SCALING * (voice.log_scale - target.model.log_scale)
        forms = [form for form in forms if form.vowel != target.phone]
        forms.append(Form(target.phone, centre, vowel_norms.spread(target.phone)))
    errors, distances, likelihoods = _compare(nucleus.features, forms, voice.sd)
    vowels = np.array([form.vowel for form in forms])
    own = np.flatnonzero(vowels == target.phone)
    nearest = own[distances[own].argmin()]

    if target.model:  # one form against one form, and no network, which knows nothing of what was kept
        scores = {vowel: likelihoods[vowels == vowel].max() for vowel in VOWELS}
    else:
        scores = _scores(attempt, nucleus, vowels, likelihoods)
    second, likeliest = sorted(scores, key=scores.__getitem__)[-2:]
    heard = likeliest if scores[likeliest] - scores[second] >= CLEAR_LEAD else None
    rival = max((vowel for vowel in VOWELS if vowel != target.phone), key=scores.__getitem__)
    closeness = min(
        position(scores[target.phone] - scores[rival], *LEADS),
        position(distances[nearest], *(OWN_DISTANCES if target.model else DISTANCES)),
    )
    gauge = Gauge("Match", TARGETS[rival].word, target.word or target.spelling, closeness, MATCH_BAND)
    verdict = verdict_of(gauge)
    advice = MATCHED if verdict == "match" else _advice(errors[nearest] / forms[nearest].sd, target, heard)
    middle = int(nucleus.places[len(nucleus.places) // 3])
    return Judgement(verdict, advice, (gauge,), _measures(attempt, nucleus, closeness, heard), middle)


def likeliest_vowel(nucleus: Nucleus, voice: VoiceScale) -> str:
    """By the formants alone, so that no other vowel's form fits better than a target made of this one."""
    forms = vowel_norms.forms(voice.log_scale)
    return forms[_compare(nucleus.features, forms, voice.sd)[2].argmax()].vowel


def _compare(features: Floats, forms: list[Form], scale_sd: float) -> tuple[Floats, Floats, Floats]:
    """For each form: the errors (forms, 5) at the scale that suits it best, the distance, and the log-likelihood."""
    sds = np.array([form.sd for form in forms])
    errors = features - np.array([form.centre for form in forms])
    precision = (_SCALING / sds**2).sum(axis=1) + scale_sd**-2
    shifts = (errors * _SCALING / sds**2).sum(axis=1) / precision
    errors = errors - np.outer(shifts, _SCALING)
    squares = ((errors / sds) ** 2).sum(axis=1) + (shifts / scale_sd) ** 2
    log_volumes = np.log(sds).sum(axis=1) + 0.5 * np.log(precision)
    return (
        errors,
        np.sqrt(squares),
        -log_volumes - (TAIL_FREEDOM + len(features)) / 2 * np.log1p(squares / TAIL_FREEDOM),
    )


def _scores(attempt: Try, nucleus: Nucleus, vowels: np.ndarray, likelihoods: Floats) -> dict[str, float]:
    """Each vowel's log-likelihood over its forms, plus the log of the phone network's probability."""
    scores = {}
    for vowel in VOWELS:
        probability = attempt.probability(*(("ER", "R") if vowel == "ER" else (vowel,)))[nucleus.places].mean()
        scores[vowel] = np.logaddexp.reduce(likelihoods[vowels == vowel]) + np.log(probability + LEAST_PROBABILITY)
    return scores


def _advice(errors: Floats, target: Target, heard: str | None) -> str:
    """What it sounded like, and the largest move towards the target. `errors` (5,) are in standard deviations."""
    f1, f2, f3, f1_glide, _ = errors
    backwards = "Pull your tongue back and round your lips" if target.phone in ("AO", "OW", "UH", "UW") else None
    forwards = "Bring your tongue forward" if target.phone not in BACK_VOWELS else "Relax your lips"
    moves = [
        (f1, "Close your mouth and raise your tongue"),
        (-f1, "Open your mouth and lower your tongue"),
        (f2, backwards or "Pull your tongue back"),
        (-f2, forwards),
    ]
    if target.phone == "ER":
        moves.append((f3, "Pull your tongue back and lift it"))
    elif heard == "ER":
        moves.append((-f3, "Keep your tongue tip down"))
    if target.phone in DIPHTHONGS:
        moves.append((f1_glide, "As you say it, close your mouth"))
    size, move = max(moves)
    likeness = "" if heard is None or heard == target.phone else f"That was more like {TARGETS[heard].label}. "
    if size < LEAST_SD:
        return likeness + target.how
    return f"{likeness}{move}{' a little' if size < SLIGHT_SD else ''}."


def _measures(attempt: Try, nucleus: Nucleus, closeness: float, heard: str | None) -> Measures:
    f1, f2, f3 = np.exp(nucleus.features[:3]).round().tolist()
    f0 = round(float(np.median(attempt.frames["f0"][nucleus.places])), 1)
    seconds = len(nucleus.places) / FRAMES_PER_SECOND
    return Measures(FRONT_END_VERSION, seconds, f0, f1, f2, f3, gauge=round(closeness, 3), heard=heard)
