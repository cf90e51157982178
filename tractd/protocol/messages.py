"""The public messages. `docs/protocol.md` describes them for other languages."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType, json

VERSION = 1
TOPICS = ("features", "articulation", "speaker", "turn", "status")

type InputState = Literal["starting", "listening", "silent", "stalled", "absent"]


class Message(Struct, tag_field="topic", tag=str.lower, gc=False):
    v: int

    @property
    def topic(self) -> str:
        return str(self.__struct_config__.tag)


class Framed(Message):
    """A message about one frame."""

    stream: str  # new whenever capture starts; from `analyze`, the file's name
    frame: int
    t: float  # the frame's centre, in seconds from the stream's first sample


class Features(Framed):
    speech: bool
    voiced: bool
    level_db: float  # relative to full scale
    f0: float | None  # Hz
    mfcc: list[float]  # log energy, then c1-c13
    formants: list[float | None] | None  # F1-F4 in Hz
    bandwidths: list[float | None] | None  # Hz
    amplitudes: list[float | None] | None  # dB
    time: float | UnsetType = UNSET  # Unix time; live only
    sibilant_peak: float | None = None  # Hz, in a fricative
    sibilant_centroid: float | None = None


class Articulation(Framed):
    state: Literal["tracked", "held", "rest"]
    params: dict[str, float]  # the bundled model's are in standard deviations
    std: dict[str, float]
    measures: dict[str, float] | None  # mm; None with a user's own reference
    mouth_open: float  # 0 to 1
    scale: float  # this voice's formants over the reference's
    speaker: str | None  # whose model was used
    time: float | UnsetType = UNSET
    visemes: dict[str, float] = {}  # the fifteen Oculus weights, which sum to 1


class Score(Struct, gc=False):
    name: str
    score: float


class Speaker(Framed):
    speech: bool
    name: str | None
    confidence: float  # 0 to 1
    scores: list[Score]  # the best five, best first
    time: float | UnsetType = UNSET
    voice: int | None = None  # a stranger's number within the stream, from 1


class Turn(Message):
    stream: str
    start: float  # seconds, on the same clock as `t`
    end: float
    name: str | None
    confidence: float
    time: float | UnsetType = UNSET  # Unix time of `end`
    voice: int | None = None  # a stranger's number within the stream, from 1


class Worker(Struct):
    pid: int | None  # None while it waits to be started again
    restarts: int


class Status(Message):
    time: float
    input: InputState
    dropped: int  # frames lost since the daemon started
    latency_ms: float | None  # the last second's worst, from a frame's centre to its articulation
    workers: dict[str, Worker]
    problems: list[str]  # each a cause and a remedy; empty when all is well
    adapt: bool
    speaker: str | None  # chosen by hand
    endpoint: str
    paused: bool = False  # the user has paused learning


type AnyMessage = Features | Articulation | Speaker | Turn | Status


def json_line(message: Message) -> bytes:
    return json.encode(message) + b"\n"
