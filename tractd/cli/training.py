"""`tractd train`."""

from pathlib import Path
from typing import Annotated

import typer

from tractd.cli import terminal
from tractd.cli.terminal import AsJson
from tractd.errors import TractdError


def train(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The corpus.")],
    out: Annotated[Path, typer.Option(help="The folder for the models.")] = Path("models"),
    seed: Annotated[int, typer.Option(min=0)] = 0,
    track_rate: Annotated[float | None, typer.Option(help="The articulatory tracks' samples a second.")] = None,
    offset: Annotated[float, typer.Option(help="The time in the audio of a track's first sample, in seconds.")] = 0,
    channels: Annotated[str | None, typer.Option(metavar="A,B,...", help="The tracks' columns to use.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace models that are already there.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train models on your own corpus.

    With --track-rate, DIR holds one speaker's recordings, each beside its track (CSV or .npy), and the result is an
    articulatory reference. Without it, DIR holds a folder of recordings for each of many speakers, and the result
    is a speaker background model, and the bundled reference made afresh.

    Example: tractd train ema/ --track-rate 200 --channels tip_x,tip_y
    """
    reference, speakers = out / "reference.npz", out / "speakers.npz"
    if not folder.is_dir():
        raise TractdError(f"{folder} is not a folder; give the corpus's")
    if track_rate is None and (channels or offset):
        raise TractdError("--channels and --offset describe articulatory tracks; give their --track-rate too")
    for path in [reference, speakers] if track_rate is None else [reference]:
        if path.exists() and not force:
            raise TractdError(f"{path} already exists; give --force to replace it, or another --out")
    out.mkdir(parents=True, exist_ok=True)
    terminal.explain_first_start()
    from tractd.models.speakers.training import train_background
    from tractd.training.tract_reference import train_own_reference, train_tract_reference

    if track_rate is None:
        with terminal.progress_bars(piped_lines=True) as progress:
            train_background(folder, speakers, seed, progress)
            train_tract_reference(reference, seed, progress)
        terminal.say(
            f"To use them, set `background` to {speakers.absolute()} and `reference` to {reference.absolute()}."
        )
        return
    chosen = [name.strip() for name in channels.split(",")] if channels else None
    with terminal.progress_bars(piped_lines=True) as progress:
        report = train_own_reference(
            folder,
            reference,
            track_rate=track_rate,
            offset_seconds=offset,
            channels=chosen,
            seed=seed,
            progress=progress,
        )
    if as_json:
        terminal.print_json(report._asdict())
    else:
        print(report)
    terminal.say(f"To use it, give --reference {reference}, or set `reference`.")
