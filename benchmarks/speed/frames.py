"""The arithmetic of one frame, fed as a live program would feed it."""

import time

import numpy as np

from benchmarks.speed.bench import Corpus, show
from benchmarks.speed.peers import PRAAT_SAMPLES, Peers
from tractd.config.settings import Settings
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import HOP_SAMPLES, RATE
from tractd.dsp.frontend import FrontEnd
from tractd.models.articulation import Mapper
from tractd.models.selection import Models
from tractd.models.speakers import Identifier
from tractd.profiles import loading
from tractd.profiles.stages import stage_model
from tractd.profiles.store import Store


def one_at_a_time(corpus: Corpus) -> None:
    audio, models = corpus.talk(60), Models(Settings())
    conditioner, front_end = Conditioner(RATE, 1), FrontEnd()
    identifier, mapper = Identifier(models.speakers), Mapper(models.reference)
    with corpus.household() as box:
        identifier.set_people(loading.people(Store(box.store), stage_model(models, "identifier")))
        mapper.set_people(loading.people(Store(box.store), stage_model(models, "mapper")))

    started = time.process_time()
    for block in audio.reshape(-1, HOP_SAMPLES):
        frames = front_end.push(conditioner.push(block))
        for event in identifier.push(frames):
            mapper.push_event(event)
        mapper.push(frames)
    ours = (time.process_time() - started) / (len(audio) / HOP_SAMPLES)

    peers, samples, ends = Peers(), audio.astype(np.float64), range(PRAAT_SAMPLES, 10 * RATE, HOP_SAMPLES)
    started = time.process_time()
    for end in ends:
        peers.frame(samples, end)
    theirs = (time.process_time() - started) / len(ends)
    show("one frame", f"{1e6 * ours:.0f} µs; the peers {1e6 * theirs:.0f} µs; {theirs / ours:.0f} times less")
