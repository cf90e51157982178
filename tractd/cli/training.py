"""`tractd train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tractd.cli import terminal
from tractd.cli.terminal import AsJson
from tractd.errors import TractdError

PHONE_STEPS = 12_000  # about an hour of one core


def train(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The corpus.")],
    out: Annotated[Path, typer.Option(help="The folder for the models.")] = Path("models"),
    seed: Annotated[int, typer.Option(min=0)] = 0,
    track_rate: Annotated[float | None, typer.Option(help="The articulatory tracks' samples a second.")] = None,
    offset: Annotated[float, typer.Option(help="The time in the audio of a track's first sample, in seconds.")] = 0,
    channels: Annotated[str | None, typer.Option(metavar="A,B,...", help="The tracks' columns to use.")] = None,
    phones: Annotated[bool, typer.Option("--phones", help="Train the phone network, from TextGrids.")] = False,
    noises: Annotated[Path | None, typer.Option(metavar="DIR", help="Sounds that it must not take for speech.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, show_default=str(PHONE_STEPS), help="Its training steps.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace models that are already there.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train models on your own corpus.

    With --phones, DIR holds recordings, each beside a TextGrid of its phones in ARPAbet or IPA, and the result is a
    phone network. With --track-rate, DIR holds one speaker's recordings, each beside its track (CSV or .npy), and the
    result is an articulatory reference. With neither, DIR holds a folder of recordings for each of many speakers, and
    the result is a speaker background model, and the bundled reference made afresh.

    Example: tractd train ema/ --track-rate 200 --channels tip_x,tip_y
    """
    if not folder.is_dir():
        raise TractdError(f"{folder} is not a folder; give the corpus's")
    if track_rate is None and (channels or offset):
        raise TractdError("--channels and --offset describe articulatory tracks; give their --track-rate too")
    phones = phones or noises is not None or steps is not None
    if phones and track_rate is not None:
        raise TractdError("--phones, --noises and --steps are for the phone network; leave out them or --track-rate")

    if track_rate is not None:
        from tractd.training.tract_reference import train_own_reference

        (reference,) = _outputs(out, force, "reference")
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
        _show(report, as_json)
        terminal.say(f"To use it, give --reference {reference}, or set `reference`.")
    elif phones or _is_flat_and_aligned(folder):
        from tractd.training.phone_training import train_phone_network

        (network,) = _outputs(out, force, "phones")
        with terminal.progress_bars(piped_lines=True) as progress:
            scores = train_phone_network(
                folder, network, noises=noises, steps=steps or PHONE_STEPS, seed=seed, progress=progress
            )
        _show(scores, as_json)
        terminal.say(f"To use it, set `phones` to {network.absolute()}.")
    else:
        reference, speakers = _outputs(out, force, "reference", "speakers")
        _train_speakers(folder, reference, speakers, seed)


def _is_flat_and_aligned(folder: Path) -> bool:
    """Whether it has TextGrids and no speakers' folders, so that only a phone network can be meant."""
    from tractd.dsp.audiofile import audio_files
    from tractd.text.textgrid import textgrid_of

    recordings = audio_files(folder)
    return all(path.parent == folder for path in recordings) and any(textgrid_of(path).exists() for path in recordings)


def _outputs(out: Path, force: bool, *names: str) -> list[Path]:
    """Where to write these models, checked before any time is spent on them."""
    paths = [out / f"{name}.npz" for name in names]
    for path in paths:
        if path.exists() and not force:
            raise TractdError(f"{path} already exists; give --force to replace it, or another --out")
    out.mkdir(parents=True, exist_ok=True)
    terminal.explain_first_start()
    return paths


def _train_speakers(folder: Path, reference: Path, speakers: Path, seed: int) -> None:
    from tractd.models.speakers.training import train_background
    from tractd.training.tract_reference import train_tract_reference

    with terminal.progress_bars(piped_lines=True) as progress:
        train_background(folder, speakers, seed, progress)
        train_tract_reference(reference, seed, progress)
    terminal.say(f"To use them, set `background` to {speakers.absolute()} and `reference` to {reference.absolute()}.")


def _show(report: Any, as_json: bool) -> None:
    if as_json:
        terminal.print_json(report._asdict())
    else:
        print(report)
