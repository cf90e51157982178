"""Streams in which strangers also talk: households, noise, an hour of strangers, poisoning and a new room."""

import numpy as np

from benchmarks.speakers import surroundings
from benchmarks.speakers.streaming import meeting_frames
from benchmarks.speakers.trials import (
    Clips,
    Stream,
    analyse,
    arguments,
    identifier_of,
    people,
    percent,
    play,
    read,
    row,
    score,
    statistics_of,
    turns,
)
from tractd.dsp.audiofile import audio_files
from tractd.models.speakers import load_system

GAP_SECONDS = 0.8
HOUR_CLIPS = 750


def enrol(system, clips, chosen, audio=None):
    return people(system, {clips.speaker[clip]: [analyse((audio or clips.audio)[clip])] for clip in chosen})


def households(system, clips):
    """Members are enrolled from one clip, and speak all their others in random order among the guests'."""
    row(
        "Enrolled", "Households", "Right %", "Wrong %", "Guests named %", "Not adapting: right %", "wrong %", "guests %"
    )
    for label, audio, size, count in (
        ("1", clips.audio, 1, 24),
        ("6", clips.audio, 6, 12),
        ("40", clips.audio, 40, 1),
        ("1, all in one living room", clips.living_room, 1, 12),
        ("6, all in one living room", clips.living_room, 6, 6),
    ):
        rng, outcomes = np.random.default_rng(0), []
        for _ in range(count):
            members = rng.choice(clips.regulars, size, replace=False)
            first = [rng.choice(clips.of(name)) for name in members]
            guests = rng.choice(np.setdiff1d(clips.names, members), max(4, min(size, 12)), replace=False)
            own = np.setdiff1d(np.flatnonzero(np.isin(clips.speaker, members)), first)
            script = rng.permutation(
                np.concatenate([own, *(clips.beside(rng.choice(clips.of(name))) for name in guests)])
            )
            stream, enrolled = Stream([audio[clip] for clip in script], GAP_SECONDS), enrol(system, clips, first, audio)
            said = [
                stream.names(play(identifier_of(system, enrolled, adapt=adapt), stream.frames))
                for adapt in (True, False)
            ]
            outcomes += zip(
                np.isin(script, own),
                *(flags for names in said for flags in (names == clips.speaker[script], names.astype(bool))),
                strict=True,
            )
        member, *flags = np.array(outcomes).T
        rates = [
            percent(rate)
            for right, named in (flags[:2], flags[2:])
            for rate in (right[member], (named & ~right)[member], named[~member])
        ]
        row(label, count, *rates)


def outsiders(system, clips):
    """Sounds and voices that nobody enrolled should be named for."""
    firsts = [clips.of(name)[0] for name in clips.names]
    noises = [analyse(read(path)) for path in audio_files(clips.data / "noise")]
    row("Heard", "Enrolled", "Turns", "Named", "Learned from")
    for size in (1, 6, len(firsts)):
        everyone = [enrol(system, clips, firsts[start : start + size]) for start in range(0, min(6 * size, 52), size)]
        for label, recordings in (
            ("Noise", noises),
            ("Meetings", [frames for frames, _ in meeting_frames(clips.data)]),
        ):
            identifiers = [identifier_of(system, enrolled) for enrolled in everyone]
            found = [
                turn for identifier in identifiers for frames in recordings for turn in turns(play(identifier, frames))
            ]
            learned = sum(len(identifier.take_learned()) for identifier in identifiers)
            row(label, size, len(found), sum(turn.name is not None for turn in found), learned)


def hour(system, clips):
    """An hour of strangers who share the members' channel. A turn teaches both voice and mouth, or neither."""
    rng, everywhere = np.random.default_rng(0), surroundings.held_out(clips.data)
    row("An hour of strangers", "Enrolled", "Turns", "Named", "Taught")
    for name, size in (("Living room", 1), ("Telephone band", 4), ("Mains buzz 15 dB down", 4)):
        audio = [everywhere[name](clip).astype(np.float32) for clip in clips.audio]
        members = [clips.of(one)[0] for one in rng.choice(clips.names, size, replace=False)]
        script = rng.permutation(np.flatnonzero(~np.isin(clips.speaker, clips.speaker[members])))[:HOUR_CLIPS]
        identifier = identifier_of(system, enrol(system, clips, members, audio))
        found = turns(play(identifier, Stream([audio[clip] for clip in script], GAP_SECONDS).frames))
        row(name, size, len(found), sum(bool(turn.name) for turn in found), sum(bool(turn.teaches) for turn in found))


def named(identifier, clips, chosen, frames=None):
    return np.array([identifier.identify([(frames or clips.frames)[clip]]).name is not None for clip in chosen])


def poisoning(system, clips):
    """Each person, enrolled alone, hears all clips of the most similar other, four times over and cut anew."""
    firsts = [clips.of(name)[0] for name in clips.names]
    scores = score(system, [[clips.frames[first]] for first in firsts], statistics_of(system, clips.frames))
    likeness = np.array([scores[clips.of(name)].mean(axis=0) for name in clips.names]) - 1e3 * np.eye(len(firsts))
    before, after, poisoned = [], [], 0
    for first, rival in zip(firsts, likeness.argmax(axis=0), strict=True):
        theirs, own = clips.of(clips.names[rival]), clips.of(clips.speaker[first])[1:]
        identifier = identifier_of(system, enrol(system, clips, [first]))
        before.append([percent(named(identifier, clips, chosen)) for chosen in (theirs, own)])
        frames = np.concatenate([clips.frames[clip] for clip in theirs])
        for shift in range(0, 400, 100):
            shifted = np.roll(frames, shift)
            shifted["index"] = np.arange(len(frames))
            play(identifier, shifted)
        poisoned += len(identifier.take_learned())
        after.append([percent(named(identifier, clips, chosen)) for chosen in (theirs, own)])
    row("Poisoning", "Profiles changed", "Rival named %", "after", "Owner named %", "after")
    row(
        "Most similar stranger",
        f"{poisoned} of {len(firsts)}",
        *np.column_stack([np.mean(before, 0), np.mean(after, 0)]).ravel(),
    )


def new_room(system, clips):
    """Six people enrol clean. Half of their other clips are heard in a room, and the rest are tested there."""
    rng, frames, results = np.random.default_rng(0), [analyse(clip) for clip in clips.living_room], []
    for members in rng.permutation(clips.regulars)[:36].reshape(-1, 6):
        firsts = [clips.of(name)[0] for name in members]
        heard, tested = np.array_split(rng.permutation(np.concatenate([clips.of(name)[1:] for name in members])), 2)
        identifier = identifier_of(system, enrol(system, clips, firsts))
        guests = rng.choice(np.flatnonzero(~np.isin(clips.speaker, members)), 100, replace=False)
        for _ in range(2):
            right = [identifier.identify([frames[clip]]).name == clips.speaker[clip] for clip in tested]
            results.append((percent(right), percent(named(identifier, clips, guests, frames))))
            play(identifier, Stream([clips.living_room[clip] for clip in heard], GAP_SECONDS).frames)
    row("A new room", "Right %", "after", "Guests named %", "after")
    row("Living room", *np.mean(np.reshape(results, (-1, 2, 2)), axis=0).T.ravel())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (households, outsiders, hour, poisoning, new_room)}
    options = arguments(__doc__, list(parts))
    test_clips = Clips(options.data)
    for chosen_part in options.only:
        parts[chosen_part](load_system(), test_clips)
