"""Encodes arrays and audio as the bytes that are stored and sent. Decoding validates its input."""

import hashlib
import io
from typing import Annotated

import msgspec
import numpy as np

from tractd.dsp.frames import RATE
from tractd.errors import TractdError
from tractd.models.contracts import Arrays

LONGEST_RECORDING_SECONDS = 600

_FLAC_MD5 = slice(26, 42)  # of the samples, in the STREAMINFO block
_NumberType = Annotated[str, msgspec.Meta(pattern=r"^[<>|][biuf][1248]$")]
_decoder = msgspec.msgpack.Decoder(dict[str, tuple[_NumberType, list[int], bytes]])


def pack(arrays: Arrays) -> bytes:
    return msgspec.msgpack.encode({key: (a.dtype.str, a.shape, a.tobytes()) for key, a in arrays.items()})


def unpack(packed: bytes) -> Arrays:
    try:
        parts = _decoder.decode(packed).items()
        return {key: np.frombuffer(data, kind).reshape(shape).copy() for key, (kind, shape, data) in parts}
    except (ValueError, TypeError, msgspec.DecodeError) as error:
        raise TractdError(f"its numbers are malformed ({error})") from error


def to_flac(samples: np.ndarray) -> bytes:
    """24 bits, so that a quiet recording loses nothing."""
    import soundfile

    file = io.BytesIO()
    soundfile.write(file, np.clip(samples, -1, 1), RATE, "PCM_24", format="FLAC")
    return file.getvalue()


def from_flac(flac: bytes) -> np.ndarray:
    """The samples, which must match the checksum in the FLAC's header, since its decoder can pass over damage."""
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(flac)) as file:
            expected = (file.format, file.subtype, file.samplerate, file.channels) == ("FLAC", "PCM_24", RATE, 1)
            if not expected or file.frames > LONGEST_RECORDING_SECONDS * RATE:
                raise TractdError(f"a recording is not 24-bit 16 kHz mono of at most {LONGEST_RECORDING_SECONDS} s")
            integers = file.read(dtype="int32")
    except soundfile.LibsndfileError as error:
        raise TractdError(f"a recording is malformed ({error.error_string})") from error
    pcm = integers.astype("<i4").view(np.uint8).reshape(-1, 4)[:, 1:]
    if hashlib.md5(pcm.tobytes(), usedforsecurity=False).digest() != flac[_FLAC_MD5]:
        raise TractdError("a recording does not match its checksum")
    return np.multiply(integers, 2.0**-31, dtype=np.float32)
