"""Makes trials for the speaker back end: groups of background voices that are heard in one synthetic channel."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from scipy import signal

from tractd.dsp.audiofile import audio_files, mono_blocks
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.models.mixture import Floats
from tractd.models.speakers.bands import Band
from tractd.models.speakers.hearing import Steps, steps_of
from tractd.training import augmentation
from tractd.training.speaker_corpus import CLIP_SAMPLES, is_lossless

GROUP_VOICES = 12
MOST_CLIPS = 8  # of a voice
LOSSLESS_SHARE = 0.8  # of the groups; lossy recordings add long enrolments and children
NEIGHBOURS = 40  # a group is drawn from this many adjacent folders, so that it does not mix corpora

# Few background voices have two recordings. So most clips get another day's slightly different pitch and microphone.
OTHER_DAY_SHARE, DAY_SPEED, DAY_COLOUR_DB = 0.7, 0.015, (1, 4)
CLEAN_SHARES = {Band.WIDE: 0.1, Band.NARROW: 0.3}  # of the groups' channels
ELSEWHERE_CLEAN_SHARE = 0.7
ROOM_SHARE, MICROPHONE_SHARE = 0.5, 0.5  # the second is of the channels that have no room
EARLY_SHARE, COLOURED_SHARE, COLOUR_DB = 0.45, 0.5, (2, 8)  # real rooms colour speech more than a microphone does
NOISY_SHARE, NOISY_DB, QUIET_DB = 0.5, (4, 25), (25, 60)
HUM_SHARE, HUM_DB = 0.12, (8, 30)
NOISE_SAMPLES = 6 * RATE  # so short that clips share its events, as they do a machine's
NARROW_ORDERS, NARROW_LOW_HZ, NARROW_HIGH_HZ = (4, 11), (50, 500), (3300, 3900)
HIGHEST_LOW_HZ = 300  # most telephones cut here

type Channel = Callable[[Floats], Floats]


class Heard(NamedTuple):
    """One voice of a group."""

    turn: Steps  # a clip in the group's channel
    enrolment: list[Steps]  # their other clips, from another day, in the same channel
    elsewhere: Steps  # the first of those in another channel, which the group also shares


def read_voices(folders: Sequence[Path]) -> dict[bool, list[Floats]]:
    """The voices that have two clips or more, each as (clips, samples), by whether they are lossless."""
    voices: dict[bool, list[Floats]] = {True: [], False: []}
    for folder in folders:
        files = audio_files(folder)
        seconds = MOST_CLIPS * CLIP_SAMPLES / RATE / min(max(len(files), 1), 2)
        samples = np.concatenate([[], *(block for path in files for block in mono_blocks(path, seconds=seconds))])
        if (clips := min(len(samples) // CLIP_SAMPLES, MOST_CLIPS)) >= 2:
            voices[is_lossless(folder)].append(samples[: clips * CLIP_SAMPLES].reshape(clips, -1).astype(np.float32))
    return voices


def groups(voices: dict[bool, list[Floats]], band: Band, rng: np.random.Generator) -> Iterator[list[Heard]]:
    """Random groups without end."""
    while True:
        lossless = len(voices[False]) < GROUP_VOICES or rng.random() < LOSSLESS_SHARE
        among = voices[lossless and len(voices[True]) >= GROUP_VOICES]
        if among is voices[False]:
            among = among[rng.integers(max(len(among) - NEIGHBOURS, 0) + 1) :][:NEIGHBOURS]
        here = _channel(rng.random() < CLEAN_SHARES[band], band, rng)
        elsewhere = _channel(rng.random() < ELSEWHERE_CLEAN_SHARE, Band.WIDE, rng)
        yield [_heard(among[one], here, elsewhere, rng) for one in rng.choice(len(among), GROUP_VOICES, replace=False)]


def _heard(clips: Floats, here: Channel, elsewhere: Channel, rng: np.random.Generator) -> Heard:
    """The turn is the first clip or the last, so a voice with two recordings is enrolled mostly from the other."""
    turn, *others = clips[:: rng.choice([1, -1])]
    day = _day(rng)
    others = [day(clip) for clip in others[::-1]]
    return Heard(_steps(here(_day(rng)(turn))), [_steps(here(clip)) for clip in others], _steps(elsewhere(others[0])))


def _steps(samples: Floats) -> Steps:
    return steps_of(frames_of(samples.astype(np.float32)))


def _day(rng: np.random.Generator) -> Channel:
    if rng.random() >= OTHER_DAY_SHARE:
        return np.asarray
    rate = round(RATE * (1 + rng.uniform(-DAY_SPEED, DAY_SPEED)), -2)
    response = augmentation.random_colouring(rng.uniform(*DAY_COLOUR_DB), rng)
    return lambda clip: augmentation.reverberate(soxr.resample(clip, rate, RATE), response)


def _channel(clean: bool, band: Band, rng: np.random.Generator) -> Channel:
    response: Floats = np.ones(1)
    if rng.random() < ROOM_SHARE:
        response = augmentation.random_room(rng)
    elif rng.random() < MICROPHONE_SHARE:
        response = augmentation.through_microphone(response, rng)
    if rng.random() < EARLY_SHARE:
        response = augmentation.with_early_reflections(response, rng)
    if rng.random() < COLOURED_SHARE:
        response = signal.fftconvolve(response, augmentation.random_colouring(rng.uniform(*COLOUR_DB), rng))
    noise = augmentation.random_noise(NOISE_SAMPLES, rng)
    below_db = rng.uniform(*(NOISY_DB if rng.random() < NOISY_SHARE else QUIET_DB))
    if rng.random() < HUM_SHARE:
        noise, below_db = augmentation.random_hum(NOISE_SAMPLES, rng), rng.uniform(*HUM_DB)
    edges_hz = min(rng.uniform(*NARROW_LOW_HZ), HIGHEST_LOW_HZ), rng.uniform(*NARROW_HIGH_HZ)
    telephone = signal.butter(rng.integers(*NARROW_ORDERS), edges_hz, "bandpass", fs=RATE, output="sos")

    def heard(clip: Floats) -> Floats:
        if not clean:
            stretch = noise[rng.integers(len(noise) - len(clip)) :]
            clip = augmentation.mix(augmentation.reverberate(clip, response), stretch, below_db + rng.uniform(-2, 2))
        return signal.sosfilt(telephone, clip) if band is Band.NARROW else clip

    return heard
