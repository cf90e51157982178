from itertools import groupby

import numpy as np

from tractd.dsp.audiofile import audio_files, read_mono
from tractd.dsp.frames import RATE
from tractd.dsp.frontend import frames_of
from tractd.models.contracts import Guess, Turn
from tractd.models.speakers import diarisation


def voices(events):
    return [voice for voice, _ in groupby(event.voice for event in events if isinstance(event, Turn))]


def test_strangers_keep_their_numbers_until_the_stream_ends(identifier_of, play, conversation, script):
    identifier = identifier_of({})
    events = play(identifier, conversation)
    assert voices(events) == [1, 2, 3, 1, 2]
    for line, voice in zip(script, [1, 2, 3, 1, 2], strict=True):
        during = [e.voice for e in events if isinstance(e, Guess) and line["start"] + 0.3 < e.frame / 100 < line["end"]]
        assert [number for number, _ in groupby(during)] == [None, voice]
    assert identifier.take_learned() == {}
    assert voices(play(identifier, conversation[round(100 * script[1]["start"]) :])) == [1, 2, 3, 1]


def test_people_have_names_and_no_numbers(identifier_of, people, play, conversation):
    events = play(identifier_of({"John": people["John"]}), conversation)
    assert voices(events) == [1, None, 2, 1, None]
    assert not any(event.name and event.voice for event in events)


def test_a_voice_that_was_forgotten_comes_back_under_a_new_number(identifier_of, play, conversation, monkeypatch):
    monkeypatch.setattr(diarisation, "MOST_VOICES", 2)
    assert voices(play(identifier_of({}), conversation)) == [1, 2, 3, 4, 5]


def test_two_men_with_no_pause_between_them_are_two_turns(identifier_of, play, speech_data):
    clips = [
        read_mono(audio_files(folder)[-1], 60)[: 4 * RATE]
        for folder in sorted((speech_data / "speakers").iterdir())[:14]
    ]
    men = [clip / np.abs(clip).max() for clip in clips if np.nanmedian(frames_of(clip)["f0"]) < 145]
    turns = [event for event in play(identifier_of({}), frames_of(np.concatenate(men))) if isinstance(event, Turn)]
    middles = [next(turn for turn in turns if turn.end > 400 * place + 200) for place in range(len(men))]
    assert len(men) >= 4
    assert len(set(middles)) == len(men)
    assert len({turn.voice for turn in middles}) >= len(men) - 1  # two of them are much alike


def test_a_turn_heard_partly_while_learning_was_off_is_not_learned(identifier_of, people, lines):
    frames = frames_of(lines[0])
    for paused in (False, True):
        identifier = identifier_of(people, adapt=not paused)
        identifier.push(frames[:100])
        identifier.adapt = True
        assert identifier.push(frames[100:]) and identifier.flush()
        assert list(identifier.take_learned()) == ([] if paused else ["Linda"])


def test_a_claimed_speaker_is_taught_only_by_turns_that_may_be_theirs(identifier_of, people, play, conversation):
    for claimed, expected in [("Linda", [0, 3]), ("Unenrolled", [2])]:
        identifier = identifier_of(people)
        identifier.claimed = claimed
        turns = [event for event in play(identifier, conversation) if isinstance(event, Turn)]
        assert [turn.teaches for turn in turns] == [claimed if place in expected else None for place in range(5)]
