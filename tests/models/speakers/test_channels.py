"""A shared or a changed channel must not decide who is named."""

import zlib
from pathlib import Path

import numpy as np
import pytest
import soxr
from scipy import signal

from tractd.dsp.audiofile import read_mono
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.models.contracts import Person
from tractd.models.speakers import load_system
from tractd.models.speakers.bands import Band, features
from tractd.models.speakers.hearing import steps_of
from tractd.training.augmentation import mix, random_noise, random_room, reverberate

CLIP = 4 * RATE


def telephone(samples):
    return signal.sosfilt(signal.butter(8, (300, 3400), "bandpass", fs=RATE, output="sos"), samples)


def through(rate):
    return lambda samples: soxr.resample(soxr.resample(samples, RATE, rate), rate, RATE)


def noise(samples):
    """Synthetic noise, a different stretch of it for each clip."""
    sound = random_noise(20 * RATE, np.random.default_rng(3))
    return mix(samples, sound[zlib.crc32(samples.tobytes()) % (len(sound) - CLIP) :], 10)


def buzz(samples):
    return mix(samples, signal.sawtooth(2 * np.pi * 100 * np.arange(RATE) / RATE), 15)


CHANNELS = {
    "telephone": telephone,
    "8 kHz": through(8000),
    "buzz": buzz,
    "noise": noise,
    "room": lambda samples: reverberate(samples, random_room(np.random.default_rng(3))),
}


@pytest.fixture(scope="module")
def readers(speech_data):
    """Four clips of each of twelve real voices."""
    folders = sorted((speech_data / "speakers").iterdir())[:12]
    return [read_mono(min(folder.iterdir()), 60)[: 4 * CLIP].reshape(-1, CLIP) for folder in folders]


@pytest.mark.parametrize(
    ("channel", "band"),
    [(np.copy, Band.WIDE), (buzz, Band.WIDE), (telephone, Band.NARROW), (through(8000), Band.NARROW)],
)
def test_the_band_is_detected(system, lines, channel, band):
    assert {system.accumulate(steps_of(frames_of(channel(line)))).band for line in lines[:3]} == {band}


def test_narrow_features_hardly_change_with_the_band(lines):
    (whole, weights), (cut, _) = (
        features(steps_of(frames_of(samples)), Band.NARROW) for samples in (lines[0], through(8000)(lines[0]))
    )
    loud = weights > 0.5
    assert np.mean(np.std((whole - cut)[loud], axis=0) / np.std(whole[loud], axis=0)) < 0.4


def test_a_filter_decaying_into_digital_silence_leaves_the_narrow_features_finite(lines):
    samples = telephone(np.concatenate([lines[0], np.zeros(RATE), lines[3]])).astype(np.float32)
    assert np.isfinite(features(steps_of(frames_of(samples)), Band.NARROW)[0]).all()


def test_a_person_enrolled_alone_is_named_in_another_recording(system, identifier_of, speech_data):
    recordings = [sorted(folder.iterdir()) for folder in sorted((speech_data / "speakers").iterdir())]
    pairs = [[frames_of(read_mono(path, 60)[CLIP : 2 * CLIP]) for path in own[:2]] for own in recordings if own[1:]][
        :16
    ]
    identifiers = [identifier_of({"Only": Person([system.describe(first)])}) for first, _ in pairs]
    named = np.array([[one.identify([later]).name is not None for _, later in pairs] for one in identifiers])
    assert named.diagonal().mean() >= 0.6
    assert named[~np.eye(len(pairs), dtype=bool)].mean() <= 0.03


def test_people_of_both_bands_are_named_in_either(system, identifier_of, people, lines):
    identifier = identifier_of(
        {"Linda": people["Linda"], "John": Person([system.describe(frames_of(telephone(lines[1])))])}
    )
    for channel in (np.copy, telephone):
        guesses = [identifier.identify([frames_of(channel(line))]) for line in lines[3:]]
        assert [guess.scores[0][0] for guess in guesses] == ["Linda", "John"]


def test_a_band_limited_turn_leaves_the_wide_model_alone(system, people, lines):
    enrolled = system.enrolled()
    enrolled.update(people)
    assert enrolled.learn("Linda", system.accumulate(steps_of(frames_of(telephone(lines[0])))), confirmed=True)
    assert enrolled.take_learned() == {}


def test_scores_do_not_depend_on_how_people_came_to_be_enrolled(system, people, lines):
    turns = [system.accumulate(steps_of(frames_of(samples))) for samples in (lines[3], telephone(lines[4]))]
    at_once, in_turn = system.enrolled(), system.enrolled()
    at_once.update(people)
    in_turn.update({"Gone": people["John"], "John": people["John"]})
    in_turn.score(turns)
    in_turn.update({"Gone": None, "Linda": people["Linda"]})
    order = [in_turn.names.index(name) for name in at_once.names]
    np.testing.assert_allclose(in_turn.score(turns)[:, order], at_once.score(turns), atol=1e-3)


def test_a_model_file_without_a_narrow_band_borrows_the_bundled_one(identifier_of, enrolments, lines):
    system = load_system(Path(__file__).parents[2] / "released" / "0.1.0" / "background.npz")
    identifier = identifier_of({name: Person([system.describe(own)]) for name, own in enrolments.items()}, system)
    assert [identifier.identify([frames_of(telephone(line))]).scores[0][0] for line in lines[3:]] == ["Linda", "John"]


@pytest.mark.parametrize("channel", CHANNELS.values(), ids=CHANNELS)
def test_guests_in_the_members_channel_are_seldom_named_and_never_learned(system, identifier_of, readers, channel):
    frames = [[frames_of(channel(clip)) for clip in clips] for clips in readers]
    people = {str(number): Person([system.describe(own[0])]) for number, own in enumerate(frames[:4])}
    identifier, enrolled = identifier_of(people), system.enrolled()
    enrolled.update(people)
    members = [identifier.identify([clip]).name == name for name in people for clip in frames[int(name)][1:]]
    guests = [clip for own in frames[4:] for clip in own]
    assert np.mean(members) >= 0.5
    most_named = 0.35 if channel is noise else 0.1  # loud, strongly coloured noise is a known limit
    assert np.mean([identifier.identify([clip]).name is not None for clip in guests]) <= most_named
    turns = [system.accumulate(steps_of(clip)) for clip in guests]
    assert not any(enrolled.accepts(name, turn) for name in people for turn in turns)
