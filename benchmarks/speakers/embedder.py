"""What the embedder adds to the GMMs: names in five surroundings, the learning guard, and its cost."""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.speakers.trials import Clips, percent, read, row
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.models.contracts import Person
from tractd.models.speakers import DEFAULT_THRESHOLD, EnrolledEmbeddings, Identifier, Utterance, load_system
from tractd.models.speakers.embedder import load_embedder
from tractd.models.speakers.evidence import TurnEvidence
from tractd.models.speakers.hearing import steps_of
from tractd.models.speakers.recent_samples import RecentSamples
from tractd.models.speakers.recognition import Recogniser
from tractd.training.augmentation import reverberate

HOUSEHOLD, HEARD_CLIPS = 4, 2
HEADSET = signal.cheby1(7, 0.5, (280, 3500), "bandpass", fs=RATE, output="sos")


def heard(samples):
    """Conditioned samples, after rounding to 16 bits, and their frames."""
    samples = Conditioner(RATE, 1).push(np.round(16000 * samples / np.abs(samples).max()).astype(np.int16))
    return samples, frames_of(samples)


def surroundings(data):
    """{label: (how enrolments sound, how later speech does)}"""
    rain, room = read(sorted((data / "noise").glob("rain*"))[0]), read(data / "rooms" / "living-room.flac")

    def noisy(clip, below_db=10):
        return clip + np.resize(rain, len(clip)) * clip.std() / rain.std() * 10 ** (-below_db / 20)

    def headset(clip):
        return signal.sosfilt(HEADSET, clip)

    return {
        "Clean": (np.asarray, np.asarray),
        "Rain at 10 dB": (noisy, noisy),
        "Headset": (headset, headset),
        "Enrolled clean, heard on a headset": (np.asarray, headset),
        "Enrolled clean, 1.5 s across a room": (np.asarray, lambda c: noisy(reverberate(c, room), 20)[RATE:][:24000]),
    }


def evidence_of(system, embedder, samples, frames):
    held = RecentSamples()
    held.append(0, samples)
    return TurnEvidence(system, held).of_start(steps_of(frames), embedder)


def households(system, embedder, statistics):
    """A recogniser for each four of {name: (the GMMs' statistics, the embedder's)}."""
    names = list(statistics)
    for first in range(0, len(names) - HOUSEHOLD + 1, HOUSEHOLD):
        people, embeddings = system.enrolled(), EnrolledEmbeddings(embedder)
        for name in names[first : first + HOUSEHOLD]:
            people.update({name: Person([statistics[name][0]])})
            embeddings.set_people({name: Person([statistics[name][1]])})
        yield Recogniser(people, embeddings)


def rates(recognisers, speakers, turns):
    """In %: members named right, guests named, and guests whose turn the learning guard accepts."""
    right, named, accepted = [], [], []
    for recogniser in recognisers:
        verdicts = recogniser.judge(recogniser.score(turns))
        for speaker, turn, verdict in zip(speakers, turns, verdicts, strict=True):
            if speaker in recogniser.people.names:
                right.append(verdict.name(DEFAULT_THRESHOLD) == speaker)
            else:
                named.append(verdict.name(DEFAULT_THRESHOLD) is not None)
                accepted.append(recogniser.accepts(verdict, turn))
    return f"{percent(right):.0f} / {percent(named):.1f} / {percent(accepted):.1f}"


def names(system, embedder, clips):
    """Each person enrols from their last recording, is heard in their first, and is a guest of all other households."""
    row("Members named / guests named / guests learned, %", "GMMs", "With the embedder")
    tested = np.concatenate([clips.of(name)[:HEARD_CLIPS] for name in clips.regulars])
    enrolments = {}
    for label, (enrolled, later) in surroundings(clips.data).items():
        if enrolled not in enrolments:
            sounds = {name: heard(enrolled(clips.audio[clips.of(name)[-1]])) for name in clips.regulars}
            enrolments[enrolled] = {
                name: (system.describe(f), embedder.describe(f, x)) for name, (x, f) in sounds.items()
            }
        fused = list(households(system, embedder, enrolments[enrolled]))
        alone = [Recogniser(recogniser.people) for recogniser in fused]
        turns = [evidence_of(system, embedder, *heard(later(clips.audio[clip]))) for clip in tested]
        row(label, *(rates(recognisers, clips.speaker[tested], turns) for recognisers in (alone, fused)))
    return fused[0]


def cost(system, recogniser, clips):
    samples, frames = heard(np.concatenate([clips.audio[clips.of(name)[0]] for name in clips.names[:15]]))
    row("CPU time", "GMMs", "With the embedder")
    shares, command_ms = [], []
    for embeddings in (None, recogniser.embeddings):
        identifier, start = Identifier(system, recogniser.people, embeddings, adapt=False), time.process_time()
        for first in range(0, len(frames), 10):
            identifier.samples.append(160 * first, samples[160 * first : 160 * (first + 10)])
            identifier.push(frames[first : first + 10])
        shares.append(100 * (time.process_time() - start) * RATE / len(samples))
        utterance, start = Utterance(system, recogniser.people, embeddings), time.process_time()
        utterance.samples.append(0, samples[: 3 * RATE])
        utterance.push(frames[:298])
        utterance.finish()
        command_ms.append(1000 * (time.process_time() - start))
    row("The identifier in unbroken speech, % of a core", *shares)
    row("A command of 3 s, ms", *command_ms)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("embedder", type=Path)
    given = parser.parse_args()
    gmms, test_clips = load_system(), Clips(given.data)
    cost(gmms, names(gmms, load_embedder(given.embedder), test_clips), test_clips)
