import os
import struct
import sys
import tracemalloc
import warnings

import numpy as np
import pytest
import soundfile
import soxr

from tests.dsp.sounds import analysed, assert_same_speech, speech
from tractd.dsp.audiofile import AudioFile, audio_files, read_mono
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frontend import FrontEnd, frames_of
from tractd.errors import TractdError, TractdWarning

pytestmark = pytest.mark.filterwarnings("error::tractd.errors.TractdWarning")


def written(path, rate=16000, **options):
    soundfile.write(path, soxr.resample(speech(), 16000, rate), rate, **options)
    return path


def read(path, **options):
    with AudioFile(path) as file:
        return np.concatenate([np.zeros((0, 1)), *file.blocks(**options)])[:, 0]


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        *(("a.wav", rate, {}) for rate in (22050, 32000, 44100, 48000, 96000, 192000)),
        *(("a.wav", 16000, {"subtype": subtype}) for subtype in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        ("a.wav", 48000, {"format": "WAVEX"}),
        ("a.wav", 48000, {"format": "RF64"}),
        ("é è.FLAC", 44100, {}),
        ("a.aiff", 44100, {}),
    ],
)
def test_lossless_files_give_the_same_speech(tmp_path, name, rate, options):
    assert_same_speech(frames_of(read_mono(written(tmp_path / name, rate, **options), 10)), analysed(speech()))


@pytest.mark.parametrize(
    ("name", "subtype", "timbre_share"),
    [("a.mp3", None, 0.3), ("a.ogg", "VORBIS", 0.3), ("a.ogg", "OPUS", 0.3), ("a.wav", "PCM_U8", 0.6)],
)
def test_lossy_files_give_nearly_the_same_speech(tmp_path, name, subtype, timbre_share):
    frames = frames_of(read_mono(written(tmp_path / name, 48000, subtype=subtype), 10))
    assert_same_speech(frames, analysed(speech()), 0.015, timbre_share)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_block_size_makes_no_difference(tmp_path, suffix):
    path = written(tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(read(path, seconds=0.01), read(path), atol=1e-6)


def test_starting_later(tmp_path):
    path = written(tmp_path / "a.flac")
    np.testing.assert_array_equal(read(path, start_seconds=1.5), read(path)[24000:])
    assert len(read(path, start_seconds=3)) == len(read(path, start_seconds=99)) == 0


@pytest.mark.parametrize(
    "sizes", [(0, 0), (36, 0), (36, 8000), (2**32 - 1, 0), (2**31 - 1, 2**31 - 1), (2**32 - 1, 2**32 - 1)]
)
def test_a_wav_saved_from_a_pipe_with_an_extra_chunk(tmp_path, sizes):
    path = written(tmp_path / "a.wav")
    whole, data = read(path), path.read_bytes()
    path.write_bytes(
        struct.pack("<4sI28s4sI6s4sI", b"RIFF", sizes[0], data[8:36], b"note", 5, b"data!", b"data", sizes[1])
        + data[44:]
    )
    np.testing.assert_array_equal(read(path), whole)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "aiff"])
def test_a_damaged_header_gives_audio_or_one_line(tmp_path, suffix):
    warnings.simplefilter("ignore", TractdWarning)
    rng, path = np.random.default_rng(0), tmp_path / f"a.{suffix}"
    soundfile.write(path, speech()[:2000], 16000)
    original = np.fromfile(path, np.uint8)
    for _ in range(40):
        data = original.copy()
        data[rng.integers(4, 60, 2)] = rng.choice([0, 255, 1, 127], 2)
        data.tofile(path)
        try:
            assert np.isfinite(read_mono(path, 10)).all()
        except TractdError as error:
            assert "\n" not in str(error)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", [b"caf\xe9.w\xe4v", b"-a.wav", b"pipe:0", b"concat:a|b.wav", b"%03d.png", b"a.mp3"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert len(read(written(tmp_path / "a.wav").rename(os.fsdecode(name)))) == 48000


def test_refusals_name_the_file(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.raw").write_text("not audio" * 99)
    (tmp_path / "folder.wav").mkdir()
    written(tmp_path / "long.wav")
    for name in ("empty.wav", "text.raw", "folder.wav", "missing.wav", "long.wav"):
        with pytest.raises(TractdError, match=name):
            read_mono(tmp_path / name, 2)


def test_memory_does_not_grow_with_the_file(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.tile(speech(), 60), 16000)
    conditioner, front_end = Conditioner(16000, 1), FrontEnd()
    tracemalloc.start()
    with AudioFile(tmp_path / "long.wav") as file:
        count = sum(len(front_end.push(conditioner.push(block))) for block in file.blocks(seconds=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 17998 and peak < 2 * 10**6


def test_a_folder_gives_every_recording_and_counts_the_rest(tmp_path):
    for name in ("b.WAV", "a/c.m4a", "notes.txt", "a/x.pos", ".DS_Store", "._b.WAV", ".trash/d.wav", "e.wav/f.rf64"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(50_000))
    for name in ("take.001", "no suffix"):
        written(tmp_path / name, format="WAV")
    (tmp_path / "a" / "circle").symlink_to(tmp_path)
    (tmp_path / "link").symlink_to(tmp_path / "e.wav")
    with pytest.warns(TractdWarning, match="passed over 2 of the files .* 1 .pos, 1 .txt"):
        found = [str(path.relative_to(tmp_path)) for path in audio_files(tmp_path, count_others=True)]
    assert found == ["a/c.m4a", "b.WAV", "e.wav/f.rf64", "link/f.rf64", "no suffix", "take.001"]
