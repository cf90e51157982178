"""Many streams on one model and one set of people."""

import numpy as np

from tractd.dsp.frames import HOP_SAMPLES, WINDOW_SAMPLES
from tractd.models.contracts import Guess, Turn
from tractd.models.speakers import Identifier
from tractd.models.speakers.recent_samples import KEPT_SAMPLES, RecentSamples


def enrolled(system, people):
    shared = system.enrolled()
    shared.update(people)
    return shared


def turns(events):
    return [(event.start, event.end, event.name) for event in events if isinstance(event, Turn)]


def test_interleaved_streams_answer_as_each_would_alone(system, people, conversation, enrolments, play):
    shared, inputs = enrolled(system, people), [conversation, enrolments["John"]]
    streams, events = [Identifier(system, shared, adapt=False) for _ in inputs], [[], []]
    for start in range(0, len(conversation), 37):
        for stream, frames, own in zip(streams, inputs, events, strict=True):
            own += stream.push(frames[start : start + 37])
    for stream, frames, own in zip(streams, inputs, events, strict=True):
        alone = turns(play(Identifier(system, enrolled(system, people), adapt=False), frames))
        assert turns(own + stream.flush()) == alone
        assert "John" in [name for _, _, name in alone]


def test_someone_forgotten_is_no_longer_named_by_any_stream(system, people, enrolments):
    shared, frames = enrolled(system, people), enrolments["Linda"]
    stream = Identifier(system, shared)
    assert stream.push(frames[:300])[-1].name == "Linda"
    shared.update({"Linda": None})
    guesses = [event for event in stream.push(frames[300:350]) if isinstance(event, Guess)]
    assert guesses and "Linda" not in str(guesses)


def test_learning_reaches_the_shared_people_and_not_a_copy(system, people, enrolments, play):
    shared = enrolled(system, people)
    before = shared.copy()
    play(Identifier(system, shared), enrolments["Linda"])
    assert list(shared.take_learned()) == ["Linda"]
    assert before.take_learned() == {}
    guess = Identifier(system, before).identify([enrolments["Linda"]])
    assert guess == Identifier(system, enrolled(system, people)).identify([enrolments["Linda"]])


def test_any_order_of_changes_gives_the_same_scores(system, people, conversation):
    rng, changed, present = np.random.default_rng(0), system.enrolled(), {}
    for _ in range(30):
        change = {str(rng.integers(8)): [None, *people.values()][rng.integers(3)] for _ in range(3)}
        changed.update(change)
        present = {name: person for name, person in (present | change).items() if person}
    fresh = enrolled(system, present)
    assert sorted(changed.names) == sorted(present)
    scores = [dict(Identifier(system, one).identify([conversation[:400]]).scores) for one in (changed, fresh)]
    np.testing.assert_allclose(*(sorted(one.values()) for one in scores), atol=1e-3)


def test_recent_samples_are_those_of_the_frames_and_are_bounded():
    signal, recent = np.arange(3 * KEPT_SAMPLES, dtype=np.float32), RecentSamples()
    cuts = np.unique([0, *np.random.default_rng(0).integers(len(signal), size=200)])
    for first, block in zip(cuts, np.split(signal, cuts[1:]), strict=True):
        recent.append(first, block)
    start, end = 2 * KEPT_SAMPLES // HOP_SAMPLES, 3 * KEPT_SAMPLES // HOP_SAMPLES - 5
    expected = signal[start * HOP_SAMPLES : (end - 1) * HOP_SAMPLES + WINDOW_SAMPLES]
    np.testing.assert_array_equal(recent.of_frames(start, end), expected)
    assert len(recent.of_frames(0, end)) < 1.1 * KEPT_SAMPLES
