"""Lip sync in Rhubarb's four formats, laid out as Rhubarb lays them out, and as CSV curves."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from tractd.analysis.lip_sync import Cue, mouth_cues, viseme_curves
from tractd.analysis.lip_sync.cues import rest_shape
from tractd.analysis.lip_sync.decoding import FILM_RATE
from tractd.dsp.phones import VISEMES
from tractd.models.articulation.blend_shapes import ARKIT, blend
from tractd.names import printable

CURVES = ("oculus", "arkit")
CURVE_RATE = 60
PRESTON_BLAIR = {"A": "MBP", "B": "etc", "C": "E", "D": "AI", "E": "O", "F": "U", "G": "FV", "H": "L", "X": "rest"}
_BEGINNINGS = re.compile(
    rb'0\.00\t[A-Za-z]+\s|MohoSwitch1|\{\s*"metadata":\s*\{\s*"soundFile"|<\?xml[^>]*>\s*<rhubarb|time,(sil|jawOpen),|\Z'
)


@dataclass(frozen=True)
class LipSyncExport:
    format: str  # tsv, json, xml, dat, or one of CURVES
    extended_shapes: str = "GHX"
    frame_rate: float | None = None
    preston_blair: bool = False
    channel: int | None = None  # from 0
    phone_weights: np.ndarray | None = None  # None for the bundled network

    @property
    def suffix(self) -> str:
        return ".csv" if self.format in CURVES else f".{self.format}"

    def text(self, recording: str | Path) -> str:
        lines = self._curves(recording) if self.format in CURVES else self._cues(recording)
        return "".join(f"{line}\n" for line in lines)

    def _cues(self, recording: str | Path) -> Iterator[str]:
        rate = FILM_RATE if self.frame_rate is None else self.frame_rate
        cues = mouth_cues(recording, self.extended_shapes, rate, self.channel, self.phone_weights)
        cues.append(Cue(cues[-1].end, cues[-1].end, rest_shape(self.extended_shapes)))
        if self.preston_blair:
            cues = [cue._replace(shape=PRESTON_BLAIR[cue.shape]) for cue in cues]
        if self.format == "tsv":
            return (f"{cue.start:.2f}\t{cue.shape}" for cue in cues)
        if self.format == "dat":
            return _dat(cues, rate)
        return (_json if self.format == "json" else _xml)(cues[:-1], printable(Path(recording).absolute()))

    def _curves(self, recording: str | Path) -> Iterator[str]:
        rate = CURVE_RATE if self.frame_rate is None else self.frame_rate
        visemes = viseme_curves(recording, rate, self.channel, self.phone_weights)
        curves = dict(zip(VISEMES, visemes.T, strict=True))
        if self.format == "arkit":
            curves = blend(ARKIT, curves)
        yield ",".join(["time", *curves])
        row = "%.4f" + ",%.3f" * len(curves)
        for frame, weights in enumerate(np.column_stack(list(curves.values()))):
            yield row % (frame / rate, *weights.tolist())


def is_lip_sync(path: Path) -> bool:
    """Whether a file begins as one of these formats does, or is empty."""
    with path.open("rb") as file:
        return bool(_BEGINNINGS.match(file.read(200)))


def _dat(cues: Sequence[Cue], rate: float) -> Iterator[str]:
    """Moho's switch data. Frames count from 1, and each has at most one key."""
    yield "MohoSwitch1"
    frame = 0
    for cue in cues:
        frame = max(frame + 1, 1 + int(round(cue.start * rate, 6)))
        yield f"{frame} {cue.shape}"


def _json(cues: Sequence[Cue], sound_file: str) -> Iterator[str]:
    yield "{"
    yield '  "metadata": {'
    yield f'    "soundFile": {json.dumps(sound_file)},'
    yield f'    "duration": {cues[-1].end:.2f}'
    yield "  },"
    yield '  "mouthCues": ['
    entry = '    {{ "start": {:.2f}, "end": {:.2f}, "value": "{}" }}'
    yield ",\n".join(entry.format(*cue) for cue in cues)
    yield "  ]"
    yield "}"


def _xml(cues: Sequence[Cue], sound_file: str) -> Iterator[str]:
    sound_file = re.sub("[\0-\x1f\ufffe\uffff]", "\ufffd", sound_file)  # XML cannot hold these
    yield '<?xml version="1.0" encoding="utf-8"?>'
    yield "<rhubarbResult>"
    yield "  <metadata>"
    yield f"    <soundFile>{escape(sound_file)}</soundFile>"
    yield f"    <duration>{cues[-1].end:.2f}</duration>"
    yield "  </metadata>"
    yield "  <mouthCues>"
    for start, end, shape in cues:
        yield f'    <mouthCue start="{start:.2f}" end="{end:.2f}">{shape}</mouthCue>'
    yield "  </mouthCues>"
    yield "</rhubarbResult>"
