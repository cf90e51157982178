"""Enrolling, calibrating and moving profiles."""

import itertools
import shutil
import stat
import subprocess
import time

import msgspec
import numpy as np
import pytest
import soxr

import tractd
from tests.harness import RATE, TRACTD, conversation, line
from tractd import demo
from tractd.config.settings import load_settings
from tractd.daemon.inputs import live_recording
from tractd.dsp.audiofile import audio_files, read_mono
from tractd.errors import TractdError
from tractd.models.articulation.synthesis import synthesise
from tractd.models.articulation.tract import VOWELS
from tractd.profiles.audio_recording import AudioRecording
from tractd.profiles.enrolment import Enroller, VoiceMismatchError
from tractd.profiles.serialisation import pack, to_flac
from tractd.profiles.store import Store
from tractd.profiles.store_requests import Derived
from tractd.profiles.transfer import ProfileFile, export_profile, import_profile


def enrol(name, *recordings, force=False):
    return Enroller(load_settings()).enrol(name, [AudioRecording.of(samples) for samples in recordings], force)


def test_bad_input_is_one_line_and_changes_nothing(home):
    before = home.store.read_bytes()
    good = home.write("good.wav", line(2))
    assert "too little speech" in home.refusal("enroll", "Ada", home.write("short.wav", line(2)[:RATE]))
    assert "all zeros" in home.refusal("enroll", "Ada", home.write("mute.wav", np.zeros(5 * RATE)))
    assert "gone.wav" in home.refusal("enroll", "Ada", good, "gone.wav")
    assert home.store.read_bytes() == before


def test_a_folder_of_people_with_strays_and_a_bad_file(box):
    box.write("people/Zoe\u0308 B/ONE.WAV", line(0))
    box.write("people/Al/inner/one.flac", line(1))
    for stray in ("Al/notes.txt", "Al/._one.wav", ".DS_Store", "Al/memo.m4a"):
        (box.path / "people" / stray).write_text("not audio")
    done = box.attempt("enroll", "--from", "people")
    assert (done.returncode, "as not audio: 1 .txt" in done.stderr, "memo.m4a" in done.stderr) == (1, True, True)
    assert [person["name"] for person in box.json("speakers", "--json")] == ["Al", "Zoë B"]


def test_advice(home):
    assert enrol("Cori", line(2)).advice == []
    faults = {
        "too quiet": line(2) / 100,
        "clipped": np.clip(line(2) * 10, -1, 1),
        "mostly silence": np.concatenate([np.zeros(30 * RATE), line(2)]),
        "matches 'John'": line(1),
    }
    for words, samples in faults.items():
        assert words in str(enrol("Cori", samples, force=True).advice)
    assert "unlike this name's" in str(enrol("John", line(0), force=True).advice)


@pytest.mark.parametrize(
    ("name", "numbers", "words"),
    [
        ("John", [[0]], "not the voice that 'John' enrolled"),
        ("Ada", [[0, 1]], "a recording holds more than one voice"),
        ("Ada", [[0], [1]], "the recordings hold more than one voice"),
    ],
)
def test_another_voice_is_refused_unless_forced(home, name, numbers, words):
    recordings = [np.concatenate([line(number) for number in own]) for own in numbers]
    before = home.store.read_bytes()
    with pytest.raises(VoiceMismatchError, match=words):
        enrol(name, *recordings)
    assert home.store.read_bytes() == before
    assert enrol(name, *recordings, force=True).name == name


def test_a_real_voice_from_another_day_is_accepted(box, speech_data):
    people = (audio_files(folder) for folder in sorted((speech_data / "speakers").iterdir()))
    for paths in itertools.islice((paths for paths in people if len(paths) > 1), 3):
        for path in paths[:2]:
            enrol(path.parent.name, read_mono(path, 60)[: 4 * RATE])
    assert [entry.enrolments for entry in Store(box.store).entries()] == [2, 2, 2]


def test_real_noise_does_not_enrol_even_if_forced(box, speech_data):
    for path in audio_files(speech_data / "noise")[2::3]:
        with pytest.raises(TractdError, match=r"too little speech|other sound"):
            enrol("It", np.tile(read_mono(path, 60), 3), force=True)


def test_the_chosen_channel_is_enrolled(box):
    box.run(
        "enroll",
        "Ada",
        box.write("both.wav", np.column_stack([line(0)[:60_000], line(1)[:60_000] / 5])),
        "--channel",
        2,
    )
    answers = box.json("identify", box.write("0.wav", line(3)), box.write("1.wav", line(4)), "--json")
    assert [answer["name"] for answer in answers] == [None, "Ada"]


def vowel(ipa):
    return np.concatenate([np.zeros(RATE // 4), synthesise(VOWELS[ipa], 1.5), np.zeros(RATE)])


def test_calibration_from_files_keeps_only_the_good_recordings(home):
    vowels = {
        "EE": vowel("i"),
        "ah": vowel("ɑ"),
        "oo": vowel("u"),
        "eh": 0 * vowel("ɛ"),
        "aw": np.clip(30 * vowel("ɔ"), -1, 1),
    }
    for key, samples in vowels.items():
        home.write(f"vowels/{key}.wav", samples)
    before = tractd.analyze(vowel("e"), speaker="John", adapt=False).params["tongue_body"]
    done = home.attempt("calibrate", "john", "vowels", "--skip", "oo")
    assert (done.returncode, "clipped" in done.stderr, "zeros" in done.stderr) == (1, True, True)
    assert {recording.prompt for recording in Store(home.store).profile("John").recordings} == {None, "ee", "ah"}
    assert not np.allclose(tractd.analyze(vowel("e"), speaker="John", adapt=False).params["tongue_body"], before)


def test_live_calibration_keeps_its_answers_when_the_input_ends(home):
    daemon = home.daemon().play(vowel("i"), speed=2)
    daemon.heard.wait_for("features")
    calibrating = home.spawn([*TRACTD, "calibrate", "John"], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    next(text for text in calibrating.stderr if text.startswith(b"2/"))
    daemon.finish()
    assert calibrating.wait(40) == 1
    assert "ee" in {recording.prompt for recording in Store(home.store).profile("John").recordings}


def test_short_files_count_together(box):
    assert enrol("Ada", *np.array_split(line(0), 4)).speech_seconds > 2.5


def test_a_profile_moves_whole(home):
    daemon = home.daemon()
    daemon.feed(conversation())
    daemon.finish()
    before, results = Store(home.store).profile("Linda"), home.run("analyze", demo.CONVERSATION)
    assert before.learning
    home.run("speakers", "export", "Linda", "linda.tractd")
    assert stat.S_IMODE((home.path / "linda.tractd").stat().st_mode) == 0o600
    assert "already exists" in home.refusal("speakers", "export", "John", "linda.tractd")
    assert "already enrolled" in home.refusal("speakers", "import", "linda.tractd")
    home.run("speakers", "forget", "Linda")
    home.run("speakers", "import", "linda.tractd")
    assert Store(home.store).profile("Linda") == before
    assert home.run("analyze", demo.CONVERSATION) == results


def test_malformed_profile_files_are_refused(home):
    settings, path, rng = load_settings(), home.path / "profile", np.random.default_rng(0)
    export_profile(settings, "John", path)
    whole, before = path.read_bytes(), home.store.read_bytes()

    def altered(change):
        content = msgspec.msgpack.decode(whole, type=ProfileFile)
        change(content)
        return msgspec.msgpack.encode(content)

    def learned(stage, arrays):
        return altered(lambda file: file.profile.learning.append(Derived(stage, "any model", arrays)))

    for content in (
        b"",
        rng.bytes(1000),
        whole[: len(whole) // 2],
        altered(lambda file: setattr(file, "version", 3)),
        altered(lambda file: setattr(file.profile.recordings[0], "flac", b"fLaC" + rng.bytes(999))),
        altered(lambda file: setattr(file.profile.recordings[0], "flac", to_flac(np.zeros(601 * RATE)))),
        learned("mapper", pack({"odd": np.full(3, np.nan)})),
        learned("identifier", pack({"odd": np.ones(3)})),
        learned("identifier", msgspec.msgpack.encode({"a": ["|O8", [1], bytes(8)]})),
    ):
        path.write_bytes(content)
        with pytest.raises(TractdError, match="cannot import"):
            import_profile(settings, path, "Copy")
    assert home.store.read_bytes() == before


@pytest.mark.parametrize("rate", [16000, 44100])
def test_a_clipped_file_gets_the_advice_and_a_loud_one_does_not(box, rate):
    voice = soxr.resample(line(0), RATE, rate)
    voice /= np.abs(voice).max()
    for gain, scale, clipped in [(1, 1, False), (5, 1, True), (1, 32767, False), (5, 32767, True)]:
        path = box.write("voice.wav", scale * np.clip(gain * voice, -1, 1), rate, subtype="FLOAT")
        assert AudioRecording.from_file(path).quality.clipped == clipped


def test_an_oversized_enrolment_is_refused_before_it_is_decoded(box):
    first = box.write("0.flac", np.zeros(590 * RATE))  # decoding it would be another error: it is all zeros
    paths = [first, *(shutil.copyfile(first, box.path / f"{number}.flac") for number in range(1, 14))]
    assert "last over 2 hours" in box.refusal("enroll", "Ada", *paths)


def test_an_enrolment_stops_reading_at_the_profiles_limit(box, monkeypatch):
    sound = AudioRecording.of(line(0))
    monkeypatch.setattr("tractd.profiles.enrolment.MOST_PROFILE_BYTES", 3 * len(sound.flac))
    with pytest.raises(TractdError, match="a profile holds at most"):
        Enroller(load_settings()).enrol("Ada", itertools.repeat(sound))
    assert not box.store.exists()


def test_an_answer_that_never_ends_is_refused_and_not_cut(box, monkeypatch):
    monkeypatch.setattr(live_recording, "_live_audio", lambda _: (line(0) for _ in itertools.count()))
    monkeypatch.setattr(live_recording, "LONGEST_LIVE_SECONDS", 5)
    with pytest.raises(TractdError, match="had not ended"):
        live_recording.record_answer(load_settings(), lambda _: None)


def test_recordings_are_listed_and_removed(home):
    assert enrol("linda", line(3)).name == "Linda"
    first, second = home.json("speakers", "recordings", "LINDA", "--json")
    assert (first["prompt"], second["seconds"]) == (None, round(len(line(3)) / RATE, 1))
    assert first["added"] < second["added"] <= time.time()
    home.run("speakers", "remove", "Linda", first["number"])
    assert list(Store(home.store).recordings("Linda")) == [second["number"]]


def test_nobody_is_given_the_name_of_strangers(box):
    with pytest.raises(TractdError, match="does not know"):
        enrol("someone  Else", line(0))
