"""Decodes one audio track with FFmpeg, on the clock of its file, and notes what is missing from it. This loads PyAV."""

import contextlib
import logging
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from tractd.dsp.containers import TAGS, Part, Window, is_partial_mp3_frame

JITTER_SECONDS = 0.1  # timestamps and stated lengths may be this far out with nothing lost
ROUNDING_SECONDS = 0.002  # Matroska counts in milliseconds
LAST_FRAMES = 3  # a fault in these is where the file was cut
MOST_SILENCE_SECONDS = 600  # put into a track's gaps; more would come from a damaged timestamp
BATCH_VALUES = 2**16  # converting many packets at once is several times as fast as one by one
WAV_PACKETS, LEAST_PACKET_BYTES = 16, 4096
SEEK_EXACTLY = ("wav", "w64", "aiff", "flac")
READ_AHEAD = ("matroska,webm", "ogg")  # on opening; what others log then is mostly about their tags
NMS_TAG = "\x38\0\0\0"  # in a WAV's header; FFmpeg takes it for AMR
G721_TAG = "\x40\0\0\0"  # its first sample is in a byte's low half, and FFmpeg looks in the high half
SWAP_HALVES = bytes(byte % 16 * 16 + byte // 16 for byte in range(256))
NO_SOUND = "is damaged, and none of its sound can be decoded"

# Most damage raises no error, and shows only in FFmpeg's log.
av.logging.set_skip_repeated(False)
av.logging.set_level(max(av.logging.WARNING, av.logging.get_level() or 0))
logging.getLogger("libav").addHandler(logging.NullHandler())  # or what is not captured would be printed

type Log = list[tuple[int, str, str]]  # level, source and message


class Undecodable(Exception):
    """Its text completes the sentence "The file ..."."""


class Decoder:
    """A part's default audio track, timed from the start of the picture if there is one.

    `rate` and `layout` are those with which it begins. It may begin as late as `start_seconds`: see `seconds`.
    """

    def __init__(self, file: BinaryIO, part: Part, suffix: str, start_seconds: float = 0.0) -> None:
        self._container, log = _open(file, part, suffix)
        self._part, self._format = part, self._container.format.name
        self.format_is_certain = not _mentions(log, "low score")
        self._states_length = not _mentions(log, "Estimating duration")
        self._faulty_ahead = self._format in READ_AHEAD and _has_errors([e for e in log if e[1] == self._format])
        self._faulty = False  # since the last frame
        self._last_packet: Any = b""
        self._first_fault: float | None = None
        self.damaged_at: float | None = None  # the first fault's time, once more sound has followed it

        tracks = [track for track in self._container.streams.audio if track.codec_context]
        if not tracks:
            raise Undecodable("has no sound track that tractd can decode")
        self._track = next((track for track in tracks if track.disposition & track.disposition.default), tracks[0])
        self.track_number, self.track_count = tracks.index(self._track) + 1, len(tracks)
        for stream in self._container.streams:
            if stream.index != self._track.index:
                stream.discard = av.stream.Discard.all  # so that a video's pictures need not be read
        self._codec, self._tick = _codec(self._track.codec_context, part), float(self._track.time_base)

        trusted = self._states_length or self._codec.name.startswith("pcm_")
        self.stated_seconds: float = (self._container.duration or 0) / av.time_base if trusted else 0.0

        seeks = start_seconds > 0 and self._format in SEEK_EXACTLY
        if seeks:
            with contextlib.suppress(av.FFmpegError, OverflowError):  # then it is decoded from the beginning
                self._container.seek(int(start_seconds / self._tick), stream=self._track)
        frames = self._decoded()
        first = next(frames, None)
        self._frames = chain([] if first is None else [first], frames)
        self.rate: int = (first or self._codec).sample_rate
        self.layout: av.AudioLayout = (first or self._codec).layout
        if self.rate < 1 or not self.layout.nb_channels or (first is None and self._faulty and not seeks):
            raise Undecodable(NO_SOUND)
        begins = start_seconds if first is None else (first.pts or 0) * self._tick
        self._origin = 0.0 if seeks else min([begins, *_picture_starts(self._container)])
        self.seconds = begins if seeks else 0.0  # the end of what has been decoded

    def close(self) -> None:
        self._container.close()

    def samples(self, rate: int, layout: av.AudioLayout) -> Iterator[NDArray[np.float32]]:
        """Pieces (samples, channels) of the track, converted where its own rate or layout is not this."""
        for _, run in groupby(self._with_silence(), _shape):
            resampler = av.AudioResampler("flt", layout, rate)
            for batch in chain(_batches(run), [None]):
                for frame in resampler.resample(batch):
                    yield np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1)

    def is_cut(self) -> bool:
        """Once all is decoded: whether the track should have gone on."""
        if self._part.cut is not None:
            return self._part.cut
        if self._states_length and self._track.duration:
            stated = ((self._track.start_time or 0) + self._track.duration) * self._tick - self._origin
            if self.seconds < stated - JITTER_SECONDS:
                return True
            if self._format == "flac":  # it states its length exactly, so whatever follows is a tag
                return False
        if self._format == "mp3":  # a last packet that cannot be decoded may be a tag
            return is_partial_mp3_frame(bytes(self._last_packet), self._codec.sample_rate)
        faulty = self._faulty or self._faulty_ahead or self._first_fault is not None
        return faulty and self._format != "aiff"  # its last packet may be padding

    def _decoded(self) -> Iterator[av.AudioFrame]:
        """The frames that can be decoded. Whatever cannot sets `_faulty`."""
        packets, swapped = self._container.demux(self._track), self._track.codec_context.codec_tag == G721_TAG
        while True:
            packet: Any = b""
            with av.logging.Capture() as log:
                try:
                    packet = next(packets)
                    if packet.size:
                        self._last_packet = packet
                    if swapped and packet.size:
                        packet.update(bytes(packet).translate(SWAP_HALVES))
                    frames = self._codec.decode(packet)
                except StopIteration:
                    return
                except av.FFmpegError:
                    self._faulty |= not bytes(packet).startswith(TAGS)  # as between MP3s that were joined end to end
                    continue
            ends_wav = packet.is_corrupt and self._part.is_wav  # a last packet of many seconds, sound up to the cut
            if log and _has_errors(log) and not ends_wav:
                self._faulty = True
            yield from frames
            if packet.is_corrupt and not ends_wav:  # as when the file ends within it
                self._faulty = True

    def _with_silence(self) -> Iterator[av.AudioFrame]:
        """The frames, with silence wherever their timestamps leave a gap, so that later sound keeps its time."""
        allowance, since_fault = float(MOST_SILENCE_SECONDS), 0
        for number, frame in enumerate(self._frames):
            gap = 0.0 if frame.pts is None else frame.pts * self._tick - self._origin - self.seconds
            jumped = number > 1 and gap > JITTER_SECONDS  # a fragmented MP4 delays its sound by a gap after the first
            if self._first_fault is None and (self._faulty or jumped):
                self._first_fault = self.seconds
            since_fault += self._first_fault is not None
            if jumped or since_fault > LAST_FRAMES:
                self.damaged_at = self._first_fault
            if (ROUNDING_SECONDS if self._faulty or not number else JITTER_SECONDS) < gap <= allowance:
                yield from _silence(round(gap * frame.sample_rate), frame)
                allowance, self.seconds = allowance - gap, self.seconds + gap
            self._faulty = False
            self.seconds += frame.samples / frame.sample_rate
            yield frame


def _open(file: BinaryIO, part: Part, suffix: str) -> tuple[Any, Log]:
    options = {"protocol_whitelist": "none"}  # so that a playlist can open neither a file nor a URL
    if part.is_wav:  # each packet has a cost, and so has each byte of the first, which is searched for other formats
        packet_bytes = min(max((part.end - part.start) // WAV_PACKETS, LEAST_PACKET_BYTES), BATCH_VALUES)
        options |= {"ignore_length": str(int(part.open_ended)), "max_probe_packets": "0", "max_size": str(packet_bytes)}
    name = "audio" + (suffix if suffix[1:].isascii() and suffix[1:].isalnum() else "")  # for formats with no header
    with av.logging.Capture() as log:
        try:
            return av.open(Window(file, part, name), "r", container_options=options), log
        except (av.FFmpegError, ValueError) as error:
            if _mentions(log, "moov atom not found"):
                raise Undecodable("lacks its index, as when a recording or a copy is not finished") from error
            raise Undecodable("is damaged, or is not audio in a format that tractd reads") from error


def _mentions(log: Log, words: str) -> bool:
    return any(words in message for _, _, message in log)


def _has_errors(log: Log) -> bool:
    return any(level <= av.logging.ERROR for level, _, _ in log)


def _picture_starts(container: Any) -> Iterator[float]:
    for video in container.streams.video:
        if video.start_time is not None and not video.disposition & video.disposition.attached_pic:
            yield float(video.start_time * video.time_base)


def _codec(chosen: Any, part: Part) -> Any:
    """FFmpeg's choice of decoder, put right where it would give noise or drop samples."""
    name = chosen.name
    if chosen.codec_tag == NMS_TAG:
        raise Undecodable("is in NMS ADPCM, which tractd does not read")
    if name == "g726le" and chosen.bit_rate == 5 * chosen.sample_rate:  # libsndfile's would come out as noise
        raise Undecodable("is in five-bit G.723, which tractd does not read")
    if name == "alac":  # its last packet is already short, and would be trimmed again
        chosen.options = {"flags2": "+skip_manual"}
    if part.big_endian and name.startswith("pcm_") and name.endswith("le"):
        codec: Any = av.CodecContext.create(name.removesuffix("le") + "be", "r")
        codec.sample_rate, codec.layout = chosen.sample_rate, chosen.layout
        return codec
    chosen.thread_count = 1
    return chosen


def _shape(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _batches(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    queue, values = av.AudioFifo(), 0
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        values += frame.samples * frame.layout.nb_channels
        if values >= BATCH_VALUES:
            yield queue.read()
            values = 0
    if values:
        yield queue.read()


def _silence(samples: int, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    for start in range(0, samples, BATCH_VALUES):
        frame = av.AudioFrame("flt", like.layout, min(BATCH_VALUES, samples - start))
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        frame.sample_rate = like.sample_rate
        yield frame
