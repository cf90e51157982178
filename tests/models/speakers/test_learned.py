from dataclasses import replace

import numpy as np
import pytest

from tractd.dsp.frontend import frames_of
from tractd.errors import TractdError
from tractd.models.contracts import Person
from tractd.models.mixture import DiagonalMixture
from tractd.models.speakers.bands import Band
from tractd.models.speakers.hearing import steps_of
from tractd.models.speakers.learned import MEMORY_FRAMES, add_turn, as_statistics


@pytest.fixture(scope="module")
def learned(identifier_of, people, play, conversation):
    identifier = identifier_of(people)
    play(identifier, conversation[:1500])
    return identifier.take_learned()


def best_score(identifier, samples):
    return identifier.identify([frames_of(samples)]).scores[0][1]


def test_learning_survives_a_restart_and_can_be_reset(identifier_of, people, play, conversation, lines, learned):
    running = identifier_of(people)
    before = best_score(running, lines[3])
    play(running, conversation[:1500])
    restarted = identifier_of({name: person._replace(learned=learned[name]) for name, person in people.items()})
    assert best_score(restarted, lines[3]) == pytest.approx(best_score(running, lines[3]), abs=1e-3)
    assert best_score(running, lines[3]) != pytest.approx(before, abs=0.1)
    assert list(running.take_learned()) == ["John", "Linda"]
    assert running.take_learned() == {}

    running.set_people(people)
    assert best_score(running, lines[3]) == pytest.approx(before, abs=1e-3)


def test_learning_helps_with_new_words(system, identifier_of, enrolments, play, lines):
    identifier = identifier_of({"John": Person([system.describe(enrolments["John"][:250])])})
    before = best_score(identifier, lines[4])
    for frames in (enrolments["John"][250:], frames_of(lines[1])):
        play(identifier, frames)
    assert best_score(identifier, lines[4]) > before + 1


def test_nothing_is_learned_when_not_adapting_or_handed_over_once_forgotten(identifier_of, people, play, conversation):
    identifier = identifier_of(people, adapt=False)
    play(identifier, conversation[:1000])
    assert identifier.take_learned() == {}
    identifier.adapt = True
    play(identifier, conversation[:1000])
    identifier.set_people({"Linda": None})
    assert list(identifier.take_learned()) == ["John"]


def test_a_stranger_is_not_learned_even_when_named(identifier_of, people, play, lines):
    identifier = identifier_of({"Linda": people["Linda"]}, threshold=1e-9)
    assert play(identifier, frames_of(lines[2]))[-1].name == "Linda"
    assert identifier.take_learned() == {}


def test_a_stranger_who_got_into_a_profile_gets_no_further(system, identifier_of, people, play, lines):
    background, frames = system.spaces[Band.WIDE].background, frames_of(lines[2])
    turn = system.accumulate(steps_of(frames)).statistics(Band.WIDE)
    identifier = identifier_of({"John": people["John"]._replace(learned=add_turn(turn.scaled(5), None, background))})
    assert play(identifier, frames)[-1].confidence > 0.99
    assert identifier.take_learned() == {}


def test_memory_is_bounded_and_old_turns_fade(system, learned):
    background = system.spaces[Band.WIDE].background
    kept, turn = learned["Linda"], as_statistics(learned["John"], background)
    for _ in range(200):
        kept = add_turn(turn, kept, background)
    system.check([], kept)
    assert kept["counts"].sum() == pytest.approx(MEMORY_FRAMES, rel=1e-3)
    assert sum(array.nbytes for array in kept.values()) < 50_000
    heard = turn.counts > 1
    np.testing.assert_allclose(kept["means"][heard], learned["John"]["means"][heard], atol=0.05)


def test_what_is_kept_does_not_depend_on_the_order_of_the_frames(system, enrolments):
    background, steps = system.spaces[Band.WIDE].background, steps_of(enrolments["John"])
    one, other = (
        add_turn(system.accumulate(order).statistics(Band.WIDE), None, background)
        for order in (steps, np.random.default_rng(0).permutation(steps))
    )
    for key in one:
        np.testing.assert_allclose(one[key], other[key], rtol=1e-3, atol=0.5 if key == "scatter" else 1e-2)


def test_another_background_model_sorts_it_afresh(system, learned):
    old = system.spaces[Band.WIDE].background
    reversed_mixture = DiagonalMixture(old.mixture.weights[::-1], old.mixture.means[::-1], old.mixture.variances[::-1])
    kept, moved = (as_statistics(learned["John"], one) for one in (old, replace(old, mixture=reversed_mixture)))
    np.testing.assert_allclose(moved.sums.sum(axis=0), kept.sums.sum(axis=0), atol=0.1)
    sorted_afresh, copied = (np.corrcoef(counts, kept.counts)[0, 1] for counts in (moved.counts[::-1], moved.counts))
    assert sorted_afresh > copied + 0.3


DAMAGE = {
    "missing": lambda arrays: {key: value for key, value in arrays.items() if key != "counts"},
    "extra": lambda arrays: arrays | {"more": np.zeros(1)},
    "shape": lambda arrays: arrays | {"counts": arrays["counts"][1:]},
    "text": lambda arrays: arrays | {"counts": arrays["counts"].astype(str)},
    "nan": lambda arrays: arrays | {"scatter": arrays["scatter"] * np.nan},
    "huge": lambda arrays: arrays | {"counts": arrays["counts"].astype(float) * 1e200},
    "negative": lambda arrays: arrays | {"counts": -arrays["counts"]},
    "not a covariance": lambda arrays: arrays | {"scatter": -arrays["scatter"]},
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_arrays_are_refused(system, people, learned, damage):
    [given] = people["John"].given
    system.check([given], learned["John"])
    for arguments in (([damage(given)], None), ([given], damage(learned["John"]))):
        with pytest.raises(TractdError, match="a stored voice"):
            system.check(*arguments)
