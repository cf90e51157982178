"""Trains a phone network on a folder of recordings, and scores it on some that it has not heard."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tractd.dsp import phones
from tractd.dsp.audiofile import audio_files, mono_blocks
from tractd.dsp.frames import HOP_SAMPLES, WINDOW_SAMPLES
from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.contracts import Progress
from tractd.models.phone_weights import save_phone_weights
from tractd.training.phone_corpus import UNKNOWN, Aligned, find_phones, read_corpus
from tractd.training.phone_scenes import BANK, Scenes

HELD_OUT_ONE_IN = 12
FIRST_SHARE = 0.2  # of the steps, for the network that labels the recordings without a TextGrid
NOISE_SECONDS = 30  # of each recording of noise
# A phone's frames count as its frequency to this power, so that "th" is not always taken for "f" or "d".
RARITY_POWER, RAREST = -0.4, 0.25  # none counts as rarer than this share of the mean
NOISE_WEIGHT = 1.3  # over silence's

NO_TORCH = "training a phone network needs PyTorch; install it with `pipx inject tractd torch`, or `pip install torch`"


class Report(NamedTuple):
    """The share of held-out frames of speech whose likeliest phone is the labelled one."""

    live: float
    with_hindsight: float
    recordings: int

    def __str__(self) -> str:
        return (
            f"Frames of speech with the right phone, in {self.recordings} held-out recordings: "
            f"{self.live:.0%} live, {self.with_hindsight:.0%} with hindsight."
        )


def train_phone_network(
    folder: Path, out: Path, *, noises: Path | None = None, steps: int, seed: int = 0, progress: Progress
) -> Report:
    """Recordings without a TextGrid are taken for speech, and labelled by a first network."""
    if not importlib.util.find_spec("torch"):
        raise TractdError(NO_TORCH)
    from tractd.training import phone_network

    other_sounds = _read_noises(noises) if noises else []
    aligned, bare = read_corpus(folder, progress)
    if len(aligned) < 2:
        raise TractdError(f"{folder} holds one aligned recording, so none can be held out; split it or add more")
    rng = np.random.default_rng(seed)
    order = [aligned[n] for n in rng.permutation(len(aligned))]
    unseen = order[::HELD_OUT_ONE_IN]
    speech = [one for n, one in enumerate(order) if n % HELD_OUT_ONE_IN]
    network, weights = phone_network.Network(seed), class_weights(speech)

    def fit(stage: str, count: int) -> None:
        scenes = Scenes(speech, other_sounds, rng, bank=min(BANK, count))
        for done, _ in enumerate(phone_network.fit(network, scenes, weights, count, rng), 1):
            progress(stage, done, count)

    first_steps = int(FIRST_SHARE * steps) if bare else 0
    if first_steps:
        fit("training on aligned phones", first_steps)
        first = network.quantised()
        speech += [find_phones(samples, first) for samples in bare]
    fit("training", steps - first_steps)
    save_phone_weights(out, network.quantised())
    return score(network.quantised(), unseen)


def class_weights(speech: Sequence[Aligned]) -> NDArray:
    """How much a frame of each of PHONES counts in training."""
    samples = np.zeros(len(phones.PHONES))
    for one in speech:
        known = one.phones != UNKNOWN
        np.add.at(samples, one.phones[known], np.diff(one.bounds)[known])
    weights = np.maximum(samples / max(samples.mean(), 1), RAREST) ** RARITY_POWER
    weights[phones.NOISE] = NOISE_WEIGHT * weights[phones.SILENCE]
    return weights


def score(weights: NDArray, recordings: Sequence[Aligned]) -> Report:
    spoken = live = with_hindsight = 0
    for one in recordings:
        frames = frames_of(one.samples, weights)
        labels = one.phones[one.places(frames["index"] * HOP_SAMPLES + WINDOW_SAMPLES // 2)]
        places = np.flatnonzero((labels != UNKNOWN) & (labels < phones.SILENCE))
        places = places[places < len(frames) - phones.BEHIND_FRAMES]
        spoken += len(places)
        live += np.sum(frames["phones"][places].argmax(axis=1) == labels[places])
        with_hindsight += np.sum(
            frames["phones_behind"][places + phones.BEHIND_FRAMES].argmax(axis=1) == labels[places]
        )
    return Report(float(live / max(spoken, 1)), float(with_hindsight / max(spoken, 1)), len(recordings))


def _read_noises(folder: Path) -> list[NDArray[np.float32]]:
    noises = [np.concatenate(list(mono_blocks(path, seconds=NOISE_SECONDS))) for path in audio_files(folder)]
    if not (audible := [noise for noise in noises if noise.any()]):
        raise TractdError(f"{folder} holds no sound; give --noises a folder of recordings without speech")
    return audible
