"""`tractd models`: the models in use, and the one that is downloaded."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import typer

from tractd.cli import terminal
from tractd.cli.terminal import AsJson
from tractd.errors import TractdError

if TYPE_CHECKING:
    from tractd.config.settings import Settings

app = terminal.group()


class Listed(NamedTuple):
    model: str
    state: str
    path: Path | None


@app.callback(invoke_without_command=True)
def models(context: typer.Context, as_json: AsJson = False) -> None:
    """List the models, and download or remove the neural speaker model.

    Example: tractd models get
    """
    if context.invoked_subcommand is None:
        list_models(context, as_json)


@app.command("list")
def list_models(context: typer.Context, as_json: AsJson = False) -> None:
    """List the models, and where each is.

    Example: tractd models list --json
    """
    from tractd.config.settings import load_settings
    from tractd.models.archive import BUNDLED

    as_json = terminal.wants_json(context)
    settings = load_settings()
    for model, state, path in (
        _trained("articulation", settings.reference, BUNDLED / "reference.npz"),
        _trained("phones", settings.phones, BUNDLED.parents[1] / "dsp" / "phone_network.npz"),
        _trained("speakers", settings.background, BUNDLED / "speakers.npz"),
        _embedder(settings),
    ):
        if as_json:
            terminal.print_json({"model": model, "state": state, "path": path and str(path)})
        else:
            print(f"{model:<14}{state:<12}{path or ''}".rstrip())
    if settings.lacks_embedder:
        terminal.complain("`tractd models get` downloads the embedder, which names people more accurately")


def _trained(model: str, chosen: str, bundled: Path) -> Listed:
    if not chosen:
        return Listed(model, "bundled", bundled)
    return Listed(model, "chosen" if Path(chosen).is_file() else "missing", Path(chosen))


def _embedder(settings: Settings) -> Listed:
    path = settings.embedder_path
    if path is None:
        return Listed("embedder", "absent" if settings.lacks_embedder else "off", None)
    from tractd.models.speakers.embedder import load_embedder

    try:
        load_embedder(path)
    except TractdError as error:
        terminal.complain(str(error))
        return Listed("embedder", "unusable", path)
    return Listed("embedder", "chosen" if settings.embedder else "downloaded", path)


@app.command()
def get() -> None:
    """Download the neural speaker model, CAM++, from huggingface.co.

    It is used from then on, also by a daemon that is running. Nobody needs to enrol again.

    Example: tractd models get
    """
    from tractd.config.downloads import EMBEDDER
    from tractd.config.settings import downloaded_embedder, load_settings
    from tractd.profiles.embedder import install

    settings, path = load_settings(), downloaded_embedder()
    with terminal.progress_bars(piped_lines=True) as progress:
        install(settings, lambda share: progress(f"Downloading {EMBEDDER.megabytes} MB", int(100 * share), 100))
    print(f"The embedder is at {path}.")
    if settings.embedder_path != path:
        terminal.complain(f"it is not used while the setting embedder is {settings.embedder!r}")


@app.command()
def remove() -> None:
    """Delete the downloaded neural speaker model. People stay enrolled.

    Example: tractd models remove
    """
    from tractd.config.settings import downloaded_embedder

    path = downloaded_embedder()
    if path.exists():
        path.unlink()
        print(f"Removed {path}.")
    else:
        terminal.complain("the embedder has not been downloaded, so there is nothing to remove")


def offer_embedder(settings: Settings) -> None:
    """Ask a person at a terminal whether to download it. A failed download is reported, and is no failure."""
    from tractd.config.downloads import EMBEDDER_OFFER

    if not (settings.lacks_embedder and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    terminal.say(EMBEDDER_OFFER)
    try:
        if typer.confirm("Download it now?", default=False, err=True):
            get()
        else:
            terminal.say("`tractd models get` downloads it at any time.")
    except TractdError as error:
        terminal.complain(str(error))
