"""Random scenes for the phone network to learn from: aligned speech, held phones and other sounds, in rooms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from tractd.dsp import phones
from tractd.dsp.frames import HOP_SAMPLES, RATE, WINDOW_SAMPLES
from tractd.models.mixture import Floats
from tractd.training import nonspeech
from tractd.training.augmentation import mix, random_room, reverberate
from tractd.training.held_sounds import VOICED_BELOW_HZ, hold
from tractd.training.phone_corpus import UNKNOWN, Aligned, log_energies

SCENE_FRAMES = 640
HELD_SHARE, NONSPEECH_SHARE = 0.12, 0.09  # of scenes; the rest are running speech
ROOM_SHARE, NOISY_SHARE, LATE_START_SHARE = 0.25, 0.65, 0.25
# Playing speech faster raises its pitch and formants: by a fifth from a man to a woman, and again to a child.
SPEEDS_IN_20THS = (17, 18, 19, 19, 20, 20, 20, 20, 21, 21, 22, 23, 24, 26)
TEMPO = (0.72, 1.3)  # set apart from that, by the spacing of the frames
NOISE_DB, FAINT_NOISE_DB, OTHER_VOICE_DB = (7, 27), (30, 70), (15, 35)  # below the sound
LEVEL_SD_DB = 5.0  # between the sounds of one scene
HELD_SECONDS = (0.3, 4.0)
# Those that learners hold most, and that are most alike when held, are drawn three times as often.
OFTEN_HELD = ("S", "SH", "F", "M", "N", "L")
CRIED = ("AE", "EH", "AA", "AH")
LEAST_TOKEN_SAMPLES = 1700  # a shorter phone never reaches its target, so is not worth holding
AUDIBLE_DB = 30.0  # further below its peak, a sound that is not speech counts as silence
BANK = 300  # rooms and synthetic noises are drawn once, this many of each


class Scene(NamedTuple):
    logs: NDArray[np.float32]  # (SCENE_FRAMES, BANDS)
    phones: NDArray[np.int64]  # (SCENE_FRAMES,) into PHONES, or UNKNOWN
    second_part: NDArray[np.int64]  # (SCENE_FRAMES,) 0 or 1 in a phone of two parts, otherwise UNKNOWN


class Token(NamedTuple):
    """One phone of a recording, in samples."""

    recording: Aligned
    start: int
    end: int

    @property
    def middle(self) -> Floats:
        margin = (self.end - self.start) // 5
        return self.recording.samples[self.start + margin : self.end - margin]


_CHANGES = np.full(len(phones.PHONES) + 1, np.nan)  # the last is for UNKNOWN
_CHANGES[[phones.INDEX[phone] for phone in phones.TWO_PARTS]] = [parts.change for parts in phones.TWO_PARTS.values()]


class Scenes:
    """Draws scenes from aligned recordings, and from recordings of `noises` that hold no speech."""

    def __init__(
        self, speech: Sequence[Aligned], noises: Sequence[Floats], rng: np.random.Generator, bank: int = BANK
    ) -> None:
        self._speech, self._noises, self._rng = speech, noises, rng
        weights = np.array([len(one.samples) * one.weight for one in speech])
        self._shares = weights / weights.sum()
        self._rooms = [random_room(rng)[: RATE // 2] for _ in range(bank)]
        self._tokens = _tokens_to_hold(speech)
        self._to_hold = [phone for phone in (*self._tokens, *OFTEN_HELD, *OFTEN_HELD) if phone in self._tokens]
        self._to_cry = [phone for phone in CRIED if phone in self._tokens]
        self._backgrounds = [self._background() for _ in range(bank)]

    def draw(self) -> Scene:
        rng = self._rng
        speed = int(rng.choice(SPEEDS_IN_20THS))
        hop = round(HOP_SAMPLES * np.exp(rng.uniform(*np.log(TEMPO))) * 20 / speed)
        count = SCENE_FRAMES * hop + WINDOW_SAMPLES
        kind = rng.random()
        if kind < NONSPEECH_SHARE:
            sound, speed = self._nonspeech(count), 20
        elif kind < NONSPEECH_SHARE + HELD_SHARE and self._tokens:
            sound = self._held(count * speed // 20 + 1)
        else:
            sound = self._running(count * speed // 20 + 1)
        samples = self._surround(signal.resample_poly(sound.samples, 20, speed)[:count])

        centres = (np.arange(SCENE_FRAMES) * hop + WINDOW_SAMPLES // 2) * speed / 20
        places = sound.places(centres)
        labels = sound.phones[places]
        passed = (centres - sound.bounds[places]) / np.diff(sound.bounds)[places]
        second_part = np.where(np.isnan(_CHANGES[labels]), UNKNOWN, passed >= _CHANGES[labels])
        return Scene(log_energies(samples, hop)[:SCENE_FRAMES], labels, second_part)

    def _excerpt(self, count: int) -> Aligned:
        """At most `count` samples of some recording."""
        recording = self._speech[self._rng.choice(len(self._speech), p=self._shares)]
        start = int(self._rng.integers(max(len(recording.samples) - count, 0) + 1))
        return recording.cut(start, start + count)

    def _levelled(self, sound: Aligned) -> Aligned:
        gain = 10 ** (self._rng.normal(0, LEVEL_SD_DB) / 20) / max(float(sound.samples.std()), 1e-6)
        return sound._replace(samples=sound.samples * np.float32(gain))

    def _running(self, count: int) -> Aligned:
        rng, pieces = self._rng, []
        if rng.random() < LATE_START_SHARE:  # after silence, or after some other sound, which may be much louder
            length = int(rng.integers(RATE // 10, 2 * RATE))
            pieces.append(_pause(length) if rng.random() < 0.6 else self._nonspeech(length))
        while sum(len(piece.samples) for piece in pieces) < count:
            pieces += [self._levelled(self._excerpt(count)), _pause(RATE // 4)]
        return Aligned.join(pieces).cut(0, count)

    def _held(self, count: int) -> Aligned:
        """Phones held alone, or in the middle of their words."""
        rng = self._rng
        pieces = [_pause(int(rng.integers(1, RATE)) if rng.random() < 0.65 else 1)]
        while sum(len(piece.samples) for piece in pieces) < count:
            phone = str(rng.choice(self._to_hold))
            token, length = self._token(phone), int(RATE * np.exp(rng.uniform(*np.log(HELD_SECONDS))))
            samples = hold(token.middle, phone, length, rng)
            before, after = rng.random(2) < 0.2
            before &= len(pieces) > 1
            ramps = [20 if joined else int(rng.integers(RATE // 100, RATE // 8)) for joined in (before, after)]
            samples *= np.interp(np.arange(length), [0, ramps[0], length - ramps[1], length], [0, 1, 1, 0])
            recording, middle = token.recording, (token.start + token.end) // 2
            word = [recording.cut(max(middle - RATE // 2, 0), middle)] if before else []
            word.append(Aligned(samples, np.array([0, length]), np.array([phones.INDEX[phone]])))
            word += [recording.cut(middle, middle + RATE // 2)] if after else []
            pieces += [self._levelled(Aligned.join(word)), _pause(int(rng.integers(RATE // 5, 3 * RATE // 4)))]
        return Aligned.join(pieces).cut(0, count)

    def _token(self, phone: str) -> Token:
        return self._tokens[phone][self._rng.integers(len(self._tokens[phone]))]

    def _nonspeech(self, count: int) -> Aligned:
        samples = self._other_sound(count, steady_share=0.2)
        if self._rng.random() < 0.5:
            samples[: self._rng.integers(count // 3)] = 0
        bounds = np.append(np.arange(0, count, HOP_SAMPLES), count)
        energies = np.add.reduceat(samples**2, bounds[:-1])
        audible = energies > energies.max() * 10 ** (-AUDIBLE_DB / 10)
        return Aligned(samples, bounds, np.where(audible, phones.NOISE, phones.SILENCE))

    def _background(self) -> Floats:
        """Mostly steady noise, which masks more of a consonant than a tick or a bark of the same power."""
        while True:
            sound = self._other_sound(4 * RATE, steady_share=0.6)
            powers = np.square(sound).reshape(-1, RATE // 10).mean(axis=1)
            if np.percentile(powers, 20) > 0.2 or self._rng.random() < 0.25:
                return sound

    def _other_sound(self, count: int, steady_share: float) -> Floats:
        """A sound of unit power that is not speech."""
        rng = self._rng
        if self._noises and rng.random() < 0.45:
            noise = self._noises[int(rng.integers(len(self._noises)))]
            noise = np.roll(noise, rng.integers(len(noise)))[: 2 * count]
            samples = np.resize(signal.resample_poly(noise, 20, rng.integers(14, 29)), count)
        elif rng.random() < steady_share:
            samples = nonspeech.steady_noise(count, rng)
        elif self._to_cry and rng.random() < 0.3:
            samples = nonspeech.cries(self._token(str(rng.choice(self._to_cry))).middle, count, rng)
        else:
            samples = (nonspeech.knocks, nonspeech.tones, nonspeech.calls)[rng.integers(3)](count, rng)
        return (samples / max(samples.std(), 1e-9)).astype(np.float32)

    def _surround(self, samples: Floats) -> Floats:
        rng = self._rng
        if rng.random() < ROOM_SHARE:
            room = self._rooms[rng.integers(len(self._rooms))]
            delay = int(np.abs(room).argmax())
            samples = reverberate(np.pad(samples, (0, delay)), room)[delay:]
        if rng.random() < 0.05:
            samples = mix(samples, self._excerpt(len(samples)).samples, rng.uniform(*OTHER_VOICE_DB))
        for share, below_db in ((NOISY_SHARE, NOISE_DB), (0.6, FAINT_NOISE_DB)):
            if rng.random() < share:
                noise = self._backgrounds[rng.integers(len(self._backgrounds))]
                samples = mix(samples, np.roll(noise, rng.integers(len(noise))), rng.uniform(*below_db))
        return samples


def _pause(count: int) -> Aligned:
    return Aligned(np.zeros(count, np.float32), np.array([0, count]), np.array([phones.SILENCE]))


def _tokens_to_hold(speech: Sequence[Aligned]) -> dict[str, list[Token]]:
    """For each phone that can be held, its long tokens."""
    tokens: dict[str, list[Token]] = {}
    for one in speech:
        long = np.diff(one.bounds) >= LEAST_TOKEN_SAMPLES
        for phone in VOICED_BELOW_HZ:
            for n in np.flatnonzero(long & (one.phones == phones.INDEX[phone])):
                tokens.setdefault(phone, []).append(Token(one, one.bounds[n], one.bounds[n + 1]))
    return tokens
