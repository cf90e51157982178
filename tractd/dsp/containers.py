"""Finds where the recordings in a file begin and end, where FFmpeg would trust a wrong size or miss a cut."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

_WAV = re.compile(rb"(RIFF|RIFX|RF64|BW64)....WAVE", re.DOTALL)
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
TAGS = (b"ID3", b"TAG", b"APETAGEX")  # music players append these to any file
_PLACEHOLDER_BYTES = 0x7FFF0000  # a recorder that cannot know the size states about 2 or 4 GiB
_HEADER_BYTES = 4096
_UNFINISHED_W64_DATA = b"data" + bytes.fromhex("f3acd3118cd100c04f8edb8a") + struct.pack("<Q", 2**63 - 1)
_OGG_HEADER_BYTES, _OGG_FIRST_PAGE, _OGG_LAST_PAGE = 27, 2, 4
_MP3_HEADER = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x10-\xef]")
_MPEG1_KILOBITS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG2_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


class Part(NamedTuple):
    """A range of bytes that is a file of its own. Chained Ogg, and WAV files joined end to end, have several."""

    start: int
    end: int
    is_wav: bool = False
    cut: bool | None = None  # None if only decoding will tell
    open_ended: bool = False  # a WAV whose samples run to the end, whatever size it states
    big_endian: bool = False
    sizes: tuple[tuple[int, bytes], ...] = ()  # bytes to be read at these places, where sizes were never filled in


class Window(io.RawIOBase):
    """A part of an open file, seen as a whole file."""

    def __init__(self, file: BinaryIO, part: Part, name: str) -> None:
        self.name = name
        self._file, self._start, self._size, self._position = file, part.start, part.end - part.start, 0
        self._sizes = {place + n: byte for place, size in part.sizes for n, byte in enumerate(size)}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        data = _read(self._file, self._start + self._position, min(len(buffer), self._size - self._position))
        buffer[: len(data)] = data
        for place, byte in self._sizes.items():
            if 0 <= place - self._position < len(data):
                buffer[place - self._position] = byte
        self._position += len(data)
        return len(data)


def parts(file: BinaryIO, size: int) -> Iterator[Part]:
    """The parts of a file of any format, in order."""
    header = _read(file, 0, _HEADER_BYTES)
    if header.startswith(b"OggS"):
        yield from _ogg_links(file, size)
    elif _WAV.match(header):
        start = 0
        while start < size:
            yield (part := _wav(file, start, size))
            start = part.end
    elif (data := header.find(b"SSND\0\0\0\0")) > 0 and header.startswith(b"FORM") and size < 2**31:  # unfinished AIFF
        yield Part(0, size, sizes=((4, struct.pack(">I", size - 8)), (data + 4, struct.pack(">I", size - data - 8))))
    elif (data := header.find(_UNFINISHED_W64_DATA)) > 0 and header.startswith(b"riff"):
        yield Part(0, size, sizes=((16, struct.pack("<Q", size)), (data + 16, struct.pack("<Q", size - data))))
    else:
        yield Part(0, size)


def is_partial_mp3_frame(packet: bytes, rate: int) -> bool:
    """Whether it is shorter than its own header says. Nothing else shows that an MP3 with no index is cut."""
    if not _MP3_HEADER.match(packet):
        return False
    samples, kilobits = (1152, _MPEG1_KILOBITS) if packet[1] & 8 else (576, _MPEG2_KILOBITS)
    return len(packet) < 125 * kilobits[(packet[2] >> 4) - 1] * samples // rate


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _ogg_links(file: BinaryIO, size: int) -> Iterator[Part]:
    """A link begins with its streams' first pages, and a whole one ends with a last page."""
    start, position, flags = 0, 0, _OGG_FIRST_PAGE
    while len(page := _read(file, position, _OGG_HEADER_BYTES + 255)) >= _OGG_HEADER_BYTES:
        if not page.startswith(b"OggS"):  # damage
            position += page.find(b"OggS") if b"OggS" in page else len(page) - 3
            continue
        if page[5] & _OGG_FIRST_PAGE and not flags & _OGG_FIRST_PAGE:
            yield Part(start, position, cut=not flags & _OGG_LAST_PAGE)
            start = position
        flags, segments = page[5], page[_OGG_HEADER_BYTES - 1]
        position += _OGG_HEADER_BYTES + segments + sum(page[_OGG_HEADER_BYTES:][:segments])
    yield Part(start, size, cut=position > size or not flags & _OGG_LAST_PAGE)


def _wav(file: BinaryIO, start: int, size: int) -> Part:
    """The stated size of the samples is believed if the end of the file, a chunk or a tag follows them."""
    part = Part(start, size, is_wav=True, cut=False, big_endian=_read(file, start, 4) == b"RIFX")
    chunks = {}
    for name, body, length in _chunks(file, start + 12, part):
        chunks[name] = body, length
        if name == b"data":
            break
    else:
        return part
    long_size = int.from_bytes(_read(file, chunks[b"ds64"][0] + 8, 8), "little") if b"ds64" in chunks else None
    end = body + (length if long_size is None else long_size)
    if end > size:
        placeholder = long_size is None and length >= _PLACEHOLDER_BYTES
        return part._replace(cut=not placeholder, open_ended=True)
    if size - end < 8 or _read(file, end, 8).startswith(TAGS):
        return part
    for after in (end + (end - body) % 2, end):  # not every program pads to an even size
        believed = False
        for _, body, length in _chunks(file, after, part):
            if _WAV.match(_read(file, body - 8, 12)):
                return part._replace(end=body - 8)
            believed = believed or body + length <= size
        if believed:
            return part
    return part._replace(open_ended=True)


def _chunks(file: BinaryIO, position: int, part: Part) -> Iterator[tuple[bytes, int, int]]:
    """The name, the body's position and the stated length of each RIFF chunk from here on."""
    while position + 8 <= part.end:
        name, length = struct.unpack(">4sI" if part.big_endian else "<4sI", _read(file, position, 8))
        if not _CHUNK_NAME.fullmatch(name):
            return
        yield name, position + 8, length
        position += 8 + length + length % 2
