"""Raw sample formats: their names in each recording program, and their decoding."""

import re
from typing import NamedTuple, Self

import numpy as np

from tractd.errors import TractdError


class Encoding(NamedTuple):
    sample_bytes: int
    dtype: str
    other_names: tuple[str, ...]  # in parec, pw-record and ffmpeg


ENCODINGS = {  # by ALSA's names. Its S24_LE takes four bytes, and PulseAudio's s24le three.
    "U8": Encoding(1, "u1", ()),
    "S16_LE": Encoding(2, "<i2", ("s16le", "s16")),
    "S24_3LE": Encoding(3, "<i4", ("s24le", "s24")),
    "S24_LE": Encoding(4, "<i4", ("s24-32le",)),
    "S32_LE": Encoding(4, "<i4", ("s32le", "s32")),
    "FLOAT_LE": Encoding(4, "<f4", ("float32le", "f32le", "f32")),
    "FLOAT64_LE": Encoding(8, "<f8", ("f64le", "f64")),
}
_BY_ANY_NAME = {other.lower(): name for name, each in ENCODINGS.items() for other in (name, *each.other_names)}


class PcmFormat(NamedTuple):
    encoding: str  # a key of ENCODINGS
    rate: int
    channels: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """From ENCODING:RATE:CHANNELS, with the encoding as the recording program names it."""
        found = re.fullmatch(r"([\w-]+):(\d{1,9}):(\d{1,4})", text)
        if not found or found[1].lower() not in _BY_ANY_NAME:
            raise TractdError(
                f"{text!r} is no raw format; give ENCODING:RATE:CHANNELS, such as s16le:44100:2, "
                f"with an encoding from {', '.join(_BY_ANY_NAME)}"
            )
        return cls.checked(_BY_ANY_NAME[found[1].lower()], int(found[2]), int(found[3]))

    @classmethod
    def checked(cls, encoding: str, rate: int, channels: int) -> Self:
        if rate < 1 or channels < 1:
            raise TractdError(f"a sample rate of {rate} Hz in {channels} channels is no audio; check the format")
        return cls(encoding, rate, channels)

    def __str__(self) -> str:
        return f"{self.encoding}:{self.rate}:{self.channels}"

    @property
    def frame_bytes(self) -> int:
        """Of one sample in every channel."""
        return ENCODINGS[self.encoding].sample_bytes * self.channels

    def decode(self, data: bytes) -> np.ndarray:
        """From whole sample frames to (samples, channels), in a type that the conditioner takes."""
        if self.encoding == "S24_3LE":  # numpy has no such type, so give each sample a fourth, lowest byte
            data = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), [(0, 0), (1, 0)]).tobytes()
        samples = np.frombuffer(data, ENCODINGS[self.encoding].dtype).reshape(-1, self.channels)
        return samples << 8 if self.encoding == "S24_LE" else samples  # its highest byte means nothing
