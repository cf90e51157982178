"""`tractd lipsync`. Its options also go by Rhubarb's names, so that a script for Rhubarb needs little change."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tractd.cli import terminal
from tractd.cli.files import Files, recordings
from tractd.cli.terminal import Channel, Failures
from tractd.errors import TractdError
from tractd.names import distinct


class Format(StrEnum):
    tsv = "tsv"
    json = "json"
    xml = "xml"
    dat = "dat"
    oculus = "oculus"
    arkit = "arkit"


FORMAT = typer.Option(
    "--format", "-f", "--exportFormat", case_sensitive=False, help="As --out ends, or tsv. The last two are CSV."
)
OUT = typer.Option("--out", "-o", "--output", metavar="PATH", help="The file to write, or the folder for several.")
SHAPES = typer.Option("--extended-shapes", "--extendedShapes", help="Which of G, H and X you have drawn; '' for none.")
RATE = typer.Option("--frame-rate", "--datFrameRate", min=1, max=1000, help="24 by default, and 60 for curves.")
NAMES = typer.Option("--preston-blair", "--datUsePrestonBlair", help="Name the shapes MBP, AI and so on.")


def lipsync(
    files: Files,
    form: Annotated[Format | None, FORMAT] = None,
    out_path: Annotated[str | None, OUT] = None,
    extended_shapes: Annotated[str, SHAPES] = "GHX",
    frame_rate: Annotated[float | None, RATE] = None,
    preston_blair: Annotated[bool, NAMES] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is not lip sync.")] = False,
    channel: Channel = None,
) -> None:
    """Write mouth cues in Rhubarb's formats, or blend-shape curves.

    Example: tractd lipsync line.wav --out line.json
    """
    terminal.explain_first_start()
    from tractd.analysis.lip_sync.cues import shape_set
    from tractd.config.settings import load_settings
    from tractd.exports.lip_sync import CURVES, LipSyncExport
    from tractd.models.selection import Models

    out = Path(out_path) if out_path else None
    form = form or _format_of(out)
    if form in CURVES and (preston_blair or shape_set(extended_shapes) != shape_set("GHX")):
        raise TractdError(f"{form} curves have no drawn shapes; leave out --preston-blair and --extended-shapes")
    settings = load_settings(channel=channel)
    weights = Models(settings).phone_weights
    export = LipSyncExport(form.value, extended_shapes, frame_rate, preston_blair, settings.channel_index, weights)
    sources = recordings(files)
    several = len(files) > 1 or Path(files[0]).is_dir()
    if out is None:
        if several:
            raise TractdError("several recordings cannot share standard output; give --out DIR")
        sys.stdout.buffer.write(export.text(sources[0]).encode())
        return

    stems = distinct([Path(source).stem for source in sources])
    is_folder = several or out.is_dir() or str(out_path).endswith("/")
    targets = [out / (stem + export.suffix) for stem in stems] if is_folder else [out]
    with Failures() as failures, terminal.progress_bars(show=several) as progress:
        for done, (source, stem, target) in enumerate(zip(sources, stems, targets, strict=True)):
            progress("animating", done, len(sources))
            if stem != Path(source).stem:
                terminal.complain(f"another file has the same stem, so {source} goes to {target}")
            try:
                _write(export.text(source), target, force)
            except TractdError as error:
                failures.add(error)


def _format_of(out: Path | None) -> Format:
    suffix = out.suffix.lower() if out else ""
    if suffix == ".csv":
        raise TractdError("there are two kinds of CSV; give --format oculus or --format arkit")
    return Format(suffix[1:]) if suffix in (".json", ".xml", ".dat") else Format.tsv


def _write(text: str, target: Path, force: bool) -> None:
    from tractd.dsp.audiofile import is_recording
    from tractd.exports.lip_sync import is_lip_sync
    from tractd.exports.whole_file import whole_file

    if target.is_file() and is_recording(target):
        raise TractdError(f"{target} is a recording, and would be lost; give another --out")
    if target.is_file() and not (force or is_lip_sync(target)):
        raise TractdError(f"{target} already exists, and is not lip sync; give --force to replace it, or another --out")
    with whole_file(target) as draft:
        draft.write_bytes(text.encode())
