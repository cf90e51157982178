"""Recordings as phones, browsers, cameras and crashed recorders leave them. The test speech lasts 3 s."""

import socket
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import correlate

from tests.dsp.sounds import speech
from tractd.dsp.audiofile import AudioFile
from tractd.errors import TractdError, TractdWarning

pytestmark = pytest.mark.filterwarnings("error")
INDEX_FIRST = {"movflags": "faststart"}
FORMATS = [
    ("a.wav", "pcm_s16le", {}),
    ("a.wav", "pcm_s24le", {"rf64": "always"}),
    ("a.w64", "pcm_s16le", {}),
    ("a.caf", "pcm_s16le", {}),
    ("a.aiff", "pcm_s16be", {}),
    ("a.flac", "flac", {}),
    ("a.mp3", "libmp3lame", {}),
    ("a.opus", "libopus", {"page_duration": "100000"}),
    ("a.m4a", "aac", INDEX_FIRST),
    ("a.m4a", "alac", INDEX_FIRST),
    ("a.webm", "libopus", {"cluster_time_limit": "200"}),
    ("a.webm", "libopus", {"cluster_time_limit": "200", "live": "1"}),
]


def encoded(path, codec, options=None, rate=48000, layout="mono", delay=0.0, picture=None, silent_track=False):
    """`picture` is "video" or "cover", and the sound begins `delay` seconds after it."""
    with av.open(str(path), "w", options=options or {}) as file:
        video = picture and file.add_stream("mpeg4" if picture == "video" else "mjpeg", 5, width=16, height=16)
        tracks = [file.add_stream(codec, rate, layout=layout) for _ in range(1 + silent_track)]
        tracks[-1].disposition = av.stream.Disposition.default
        if picture == "cover":
            video.disposition, video.cctx.pix_fmt = av.stream.Disposition.attached_pic, "yuvj420p"
        if video:
            for _ in range(25 if picture == "video" else 1):
                file.mux(video.encode(av.VideoFrame(16, 16, video.cctx.pix_fmt)))
            file.mux(video.encode(None))
        for track in tracks:
            samples = soxr.resample(speech() * (track is tracks[-1]), 16000, rate).astype("float32")
            for start in range(0, len(samples), 1000):
                frame = av.AudioFrame.from_ndarray(samples[None, start : start + 1000], "flt", "mono")
                frame.rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(delay * rate) + start
                file.mux(track.encode(frame))
            file.mux(track.encode(None))
    return path


def read(path):
    """The first channel at 16 kHz."""
    with AudioFile(path) as file:
        return soxr.resample(np.concatenate(list(file.blocks()))[:, 0], file.rate, 16000)


def assert_speech_at(seconds, samples, within=0.005, likeness=0.9):
    first = max(0, round((seconds - 0.2) * 16000))
    nearby = samples[first : first + 56000]
    products = correlate(nearby, speech())
    assert (first + products.argmax() - 47999) / 16000 == pytest.approx(seconds, abs=within)
    assert products.max() > likeness * np.linalg.norm(speech()) * np.linalg.norm(nearby[4000:47000])


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS)
def test_a_file_is_read_whole_and_one_cut_short_says_so(tmp_path, name, codec, options):
    whole = read(path := encoded(tmp_path / name, codec, options))
    assert len(whole) == pytest.approx(48000, abs=400)
    assert_speech_at(0, whole)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with pytest.warns(TractdWarning, match="cut short"):
        part = read(path)
    assert 0.4 < len(part) / len(whole) < 0.7
    np.testing.assert_allclose(part[:-1500], whole[: len(part) - 1500], atol=1e-4)


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS[5:])
def test_sound_after_damage_is_read_and_keeps_its_time(tmp_path, name, codec, options):
    whole, data = read(path := encoded(tmp_path / name, codec, options)), bytearray(path.read_bytes())
    length = 6000 if codec == "alac" else len(data) // 12
    data[len(data) // 3 : len(data) // 3 + length] = bytes(length)
    path.write_bytes(data)
    with pytest.warns(TractdWarning, match=r"damaged at [01]\.\d s"):
        damaged = read(path)
    assert correlate(damaged[-14000:], whole[-14000:]).max() > 0.9 * np.sum(whole[-14000:] ** 2)
    assert len(damaged) == pytest.approx(len(whole), abs=6000 if name == "a.mp3" else 100)  # it has no timestamps


def test_an_m4a_that_was_never_finished_is_refused_with_the_cause(tmp_path):
    path = encoded(tmp_path / "a.m4a", "aac")
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(TractdError, match="lacks its index"):
        read(path)


@pytest.mark.parametrize("options", [{}, {"write_xing": "0"}])
def test_tags_after_an_mp3_are_not_damage(tmp_path, options):
    whole = read(path := encoded(tmp_path / "a.mp3", "libmp3lame", options))
    item = struct.pack("<II", 9000, 2) + b"Cover\0" + np.random.default_rng(0).bytes(9000)
    header, footer = (b"APETAGEX" + struct.pack("<4I8x", 2000, len(item) + 32, 1, f << 29) for f in (5, 4))
    path.write_bytes(path.read_bytes() + header + item + footer + b"TAG" + bytes(125))
    tagged = read(path)
    assert len(tagged) == pytest.approx(len(whole), abs=400)
    np.testing.assert_allclose(tagged[:47000], whole[:47000], atol=1e-6)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "libopus"), ("a.mov", "pcm_s16le")])
def test_a_video_is_timed_from_its_picture(tmp_path, name, codec):
    assert_speech_at(1.5, read(encoded(tmp_path / name, codec, delay=1.5, picture="video")))


def test_a_fragmented_video_whose_sound_is_delayed_is_not_damaged(tmp_path):
    path = encoded(tmp_path / "a.mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}, delay=1.5, picture="video")
    assert_speech_at(1.5, read(path), within=0.03)


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
def test_mp3s_joined_end_to_end_are_whole_until_the_last_is_cut(tmp_path, rate):
    path = encoded(tmp_path / "a.mp3", "libmp3lame", {"write_xing": "0"}, rate)
    path.write_bytes(2 * path.read_bytes())
    assert len(read(path)) == pytest.approx(2 * 48000, rel=0.06)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.warns(TractdWarning, match="cut short"):
        read(path)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.mp4", "aac")])
def test_cover_art_changes_nothing(tmp_path, name, codec):
    assert_speech_at(0, read(encoded(tmp_path / name, codec, picture="cover")))


def test_an_edit_list_is_obeyed(tmp_path):
    assert len(read(encoded(tmp_path / "a.m4a", "aac", delay=-1))) == pytest.approx(32000, abs=400)


def test_the_default_track_of_several_is_read(tmp_path):
    with pytest.warns(TractdWarning, match="2 sound tracks; only number 2"):
        assert_speech_at(0, read(encoded(tmp_path / "a.mkv", "flac", picture="video", silent_track=True)))


def test_a_video_without_sound_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        video = file.add_stream("mpeg4", 5, width=16, height=16)
        file.mux(video.encode(av.VideoFrame(16, 16, "yuv420p")) + video.encode(None))
    with pytest.raises(TractdError, match="no sound track"):
        read(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "codecs"), [("a.ogg", ["libopus", "flac", "libopus"]), ("a.wav", ["pcm_s16le", "pcm_u8", "pcm_f32le"])]
)
def test_chained_recordings_may_change_codec_rate_and_layout(tmp_path, name, codecs):
    links = zip(codecs, [48000, 22050, 16000], ["mono", "stereo", "mono"], strict=True)
    path = tmp_path / name
    path.write_bytes(b"".join(encoded(path, codec, None, rate, layout).read_bytes() for codec, rate, layout in links))
    samples = read(path)
    assert len(samples) == pytest.approx(3 * 48000, abs=50)
    for seconds in (0, 3, 6):
        assert_speech_at(seconds, samples)


def test_a_stream_may_change_rate_and_layout(tmp_path):
    path, bare = tmp_path / "a.mp3", {"write_xing": "0", "id3v2_version": "0"}
    shapes = [(44100, "stereo"), (16000, "mono")]
    path.write_bytes(b"".join(encoded(path, "libmp3lame", bare, *shape).read_bytes() for shape in shapes))
    assert_speech_at(3.1, read(path), within=0.1)


@pytest.mark.parametrize("form", ["rf64", "w64", "aiff", "flac"])
def test_a_file_saved_from_a_pipe_is_whole(tmp_path, form):
    class Pipe:
        def write(self, data):
            chunks.append(bytes(data))

    chunks, codec = [], {"aiff": "pcm_s16be", "flac": "flac"}.get(form, "pcm_s16le")
    with av.open(Pipe(), "w", form.replace("rf64", "wav"), {"rf64": "always"} if form == "rf64" else {}) as file:
        track = file.add_stream(codec, 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(speech()[None].astype("float32"), "flt", "mono")
        frame.rate = 16000
        file.mux(track.encode(frame) + track.encode(None))
    (tmp_path / "a").write_bytes(b"".join(chunks))
    np.testing.assert_allclose(read(tmp_path / "a"), speech(), atol=1e-4)


@pytest.mark.parametrize("after", [b"LIST\x11\0\0\0INFOINAM\x05\0\0\0Zo\xeb\xe9\0\0", b"TAG" + b"\x7f" * 125])
def test_what_follows_a_wav_is_not_taken_for_samples(tmp_path, after):
    soundfile.write(path := tmp_path / "a.wav", speech(), 16000)
    path.write_bytes(path.read_bytes() + after)
    assert len(read(path)) == 48000


def test_a_tag_after_a_flac_is_no_cut(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", speech(), 16000)
    path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    assert len(read(path)) == 48000


@pytest.mark.parametrize("subtype", ["GSM610", "IMA_ADPCM", "MS_ADPCM"])
def test_a_compressed_wav_that_is_cut_within_a_block_says_where(tmp_path, subtype):
    soundfile.write(path := tmp_path / "a.wav", speech(), 16000, subtype)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 1])
    with pytest.warns(TractdWarning, match="cut short at 2.0 s"):
        assert len(read(path)) == pytest.approx(32000, abs=800)


SUBTYPES = [
    *((form, subtype, "FILE") for form in ("WAV", "AIFF", "AU", "CAF", "NIST", "IRCAM")
      for subtype in soundfile.available_subtypes(form) if not subtype.startswith(("MPEG", "DWVW"))
      and (form, subtype) != ("AIFF", "GSM610")),  # it is read, but FFmpeg miscounts its stated length
    *(("WAV", subtype, "BIG") for subtype in ("PCM_16", "PCM_24", "FLOAT")),
]  # fmt: skip


@pytest.mark.parametrize(("form", "subtype", "endian"), SUBTYPES)
def test_what_libsndfile_writes_is_read_or_refused_by_name(tmp_path, form, subtype, endian):
    soundfile.write(path := tmp_path / "a", speech(), 16000, subtype, endian, form)
    if subtype.startswith(("NMS", "G723_40")):
        with pytest.raises(TractdError, match=r"NMS|G\.723"):
            read(path)
    else:
        samples = read(path)
        assert 48000 <= len(samples) < 49100
        assert_speech_at(0, samples, likeness=0.8)


@pytest.mark.parametrize("channels", [3, 8, 9, 64])
def test_channels_keep_their_order(tmp_path, channels):
    values = np.random.default_rng(0).uniform(-1, 1, (5000, channels))
    soundfile.write(tmp_path / "a.wav", values, 16000, "PCM_24")
    with AudioFile(tmp_path / "a.wav") as file:
        np.testing.assert_allclose(np.concatenate(list(file.blocks())), values, atol=1e-6)


@pytest.mark.parametrize("named", ["other.mp3", "http://127.0.0.1:{port}/other.mp3"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.wav", "ffconcat version 1.0\nfile {}\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_nothing(tmp_path, monkeypatch, name, text, named):
    monkeypatch.chdir(encoded(tmp_path / "other.mp3", "libmp3lame").parent)
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(named.format(port=server.getsockname()[1])))
        with pytest.raises(TractdError, match="not audio"):
            read(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
