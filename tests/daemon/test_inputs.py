import contextlib
import io
import os
import subprocess
import threading
import time

import numpy as np
import pytest
import soundfile

from tests.harness import pcm, wav_header
from tractd.daemon.inputs import alsa, microphone
from tractd.daemon.inputs.losses import LossDetector
from tractd.daemon.inputs.paced_file import PacedFile
from tractd.daemon.inputs.pipe import open_pipe
from tractd.daemon.shared_state import InputPosition
from tractd.dsp.conditioner import INTEGER_SCALES
from tractd.errors import TractdError

SAMPLES = np.random.default_rng(0).uniform(-0.9, 0.9, (30_001, 3))


def through_pipe(stream, raw=""):
    """Each chunk is taken by a new reader, as after a restart of capture."""
    reading, writing = os.pipe()

    def write():
        with contextlib.suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            pipe.write(stream)

    threading.Thread(target=write).start()
    position, blocks = InputPosition(), [np.zeros(0)]
    with os.fdopen(reading):
        while chunk := next(iter(open_pipe(reading, raw, position, lambda: None)), None):
            scale = INTEGER_SCALES.get(chunk.samples.dtype, 1)
            blocks.append(chunk.samples.ravel().astype(float) * scale - (chunk.samples.dtype == np.uint8))
    return np.concatenate(blocks)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        ("WAV", "PCM_U8"),
        ("WAV", "PCM_16"),
        ("WAVEX", "PCM_24"),
        ("RF64", "PCM_32"),
        ("WAVEX", "FLOAT"),
        ("WAV", "DOUBLE"),
    ],
)
def test_a_pipe_reads_as_a_file_does(container, subtype):
    stream = io.BytesIO()
    soundfile.write(stream, SAMPLES, 22050, subtype, format=container)
    expected = soundfile.read(io.BytesIO(stream.getvalue()))[0]
    np.testing.assert_allclose(through_pipe(stream.getvalue()), expected.ravel(), atol=1e-7)


@pytest.mark.parametrize("size", [0, 1000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_impossible_sizes_and_a_last_half_sample_are_ignored(size):
    found = through_pipe(wav_header(size=size) + pcm(SAMPLES[:, 0]) + b"\x01")
    np.testing.assert_allclose(found, SAMPLES[:, 0], atol=1e-4)


@pytest.mark.parametrize("container", ["WAV", "RF64"])
def test_chunks_after_the_samples_are_not_sound(container):
    stream = io.BytesIO()
    with soundfile.SoundFile(stream, "w", 16000, 3, format=container) as file:
        file.write(SAMPLES)
        file.comment = "x" * 500
    assert stream.getvalue().index(b"LIST") > stream.getvalue().index(b"data")
    assert len(through_pipe(stream.getvalue())) == SAMPLES.size


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize(
    ("options", "raw"),
    [("-f wav -rf64 always", ""), *((f"-f {name}", f"{name}:8000:3") for name in ("s24le", "f32le", "s16le"))],
)
def test_what_ffmpeg_writes_to_a_pipe(options, raw):
    command = f"ffmpeg -f f64le -ar 8000 -ac 3 -i - {options} -".split()
    stream = subprocess.run(command, input=SAMPLES.tobytes(), capture_output=True, check=True).stdout
    np.testing.assert_allclose(through_pipe(stream, raw), SAMPLES.ravel(), atol=1e-4)


@pytest.mark.needs("arecord")
@pytest.mark.parametrize(
    ("encoding", "kind"), [("S24_LE", "wav"), ("S24_LE", "raw"), ("S24_3LE", "wav"), ("S32_LE", "raw")]
)
def test_what_arecord_writes_to_a_pipe(encoding, kind, tmp_path):
    """ALSA converts one period of a file of floats to each encoding, as it would a sound card's samples."""
    SAMPLES.astype("<f4").tofile(tmp_path / "in")
    source = f'type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{tmp_path}/in"'
    (tmp_path / "conf").write_text(f"pcm.default {{ type plug; slave {{ format FLOAT_LE; pcm {{ {source} }} }} }}")
    command = f"arecord -f {encoding} -t {kind} -r 8000 -c 3 -s 1000".split()
    env = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "conf")}
    stream = subprocess.run(command, env=env, capture_output=True, check=True).stdout
    found = through_pipe(stream, f"{encoding}:8000:3" if kind == "raw" else "")
    np.testing.assert_allclose(found, SAMPLES[:1000].ravel(), atol=1e-6)


@pytest.mark.parametrize(
    ("stream", "raw", "cause"),
    [
        (pcm(SAMPLES), "", "give --raw"),
        (wav_header() + pcm(SAMPLES), "s16le:16000:1", "begin with a file's header"),
        (wav_header(channels=0), "", "neither plain"),
        (b"", "s16be:16000:1", "no raw format"),
        (b"", "s16le:16000:0", "no audio"),
    ],
    ids=["raw as WAV", "WAV as raw", "WAV of no channels", "unknown encoding", "no channels"],
)
def test_a_stream_in_another_format_than_stated_is_refused(stream, raw, cause):
    with pytest.raises(TractdError, match=cause):
        through_pipe(stream, raw)


def test_a_busy_alsa_microphone_is_named_with_its_holder(tmp_path, monkeypatch):
    files = {
        "asound/cards": " 1 [Device         ]: USB-Audio - USB Audio Device\n    C-Media at usb-0000:00:14.0-2\n",
        "asound/card1/pcm0c/info": "card: 1\ndevice: 0\nsubdevice: 0\nid: USB Audio\nname: USB Audio\n",
        "asound/card1/pcm0c/sub0/status": "state: RUNNING\nowner_pid   : 4321\ntrigger_time: 12.5\n",
        "asound/card1/pcm1c/sub0/status": "closed\n",
        "4321/comm": "pipewire\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(alsa, "PROC", tmp_path)
    monkeypatch.setattr(microphone, "devices", list)
    for wanted in ("usb", "hw:1,0", "USB Audio Device: USB Audio (hw:1,0)"):
        with pytest.raises(TractdError, match="is busy: pipewire holds it"):
            microphone.find_device(wanted)
    with pytest.raises(TractdError, match="no input device"):
        microphone.find_device("hw:1,1")


def test_a_file_comes_no_faster_than_speech_and_is_taken_up_where_it_was_left(tmp_path):
    soundfile.write(tmp_path / "talk.wav", SAMPLES[:4000], 16000, "FLOAT")
    position, began = InputPosition(), time.monotonic()
    first = next(iter(PacedFile(str(tmp_path / "talk.wav"), position)))
    rest = list(PacedFile(str(tmp_path / "talk.wav"), position))
    assert time.monotonic() - began >= 0.25
    np.testing.assert_allclose(np.concatenate([chunk.samples for chunk in [first, *rest]]), SAMPLES[:4000], atol=1e-7)


def losses(true_times, stamps, delays):
    detector = LossDetector()
    arrivals = np.maximum.accumulate(true_times + delays)
    return np.array([detector.lost_before(0.01, *pair) for pair in zip(stamps, arrivals, strict=True)])


@pytest.mark.parametrize("seed", range(5))
def test_late_audio_a_slow_card_and_a_clock_that_is_set_are_no_loss(seed):
    rng = np.random.default_rng(seed)
    times = 50 + np.arange(20_000) * 0.010002
    delays = rng.exponential(0.001, len(times))
    delays[rng.integers(len(times), size=5)] = 2.0
    stamps = times + 3600 * (np.arange(len(times)) > 10) + rng.normal(0, 1e-4, len(times))
    stamps -= 0.01 * (rng.random(len(times)) < 0.02)  # as PulseAudio's do
    assert not losses(times, stamps, delays).any()


@pytest.mark.parametrize(("stamped", "within_blocks"), [(True, 0), (False, 105)])
def test_a_loss_is_found_with_its_length(stamped, within_blocks):
    times = 50 + np.arange(1000) * 0.01 + 0.285 * (np.arange(1000) >= 400)
    found = losses(times, times * stamped, np.random.default_rng(0).exponential(0.001, 1000))
    [where] = np.flatnonzero(found)
    assert 400 <= where <= 400 + within_blocks
    assert found[where] == pytest.approx(0.285, abs=0.003)
