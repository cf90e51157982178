"""What the commands share: common options, and how they talk. Only results go to standard output."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tractd.cli.failures import complain

if TYPE_CHECKING:
    from tractd.client import Client
    from tractd.models.contracts import Progress

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]
NoAdapt = Annotated[bool, typer.Option("--no-adapt", help="Learn nothing from what is heard.")]
SpeakerName = Annotated[str | None, typer.Option("--speaker", metavar="NAME", help="Say who is talking.")]
Channel = Annotated[int | None, typer.Option(help="The channel to use, from 1. By default, the one with the voice.")]
ReferencePath = Annotated[Path | None, typer.Option("--reference", help="An articulatory reference from `train`.")]
Endpoint = Annotated[str | None, typer.Option(metavar="URL", help="The daemon's endpoint, if it is not your own.")]
ServerKey = Annotated[str | None, typer.Option(metavar="KEY", help="The daemon's public key, for CURVE.")]
KeyFile = Annotated[Path | None, typer.Option(help="Your secret key from `tractd keys`, for CURVE.")]


def group(**options: Any) -> typer.Typer:
    """Plain help, since loading rich would double the time that it takes."""
    options = {"add_completion": False, "context_settings": {"help_option_names": ["-h", "--help"]}, **options}
    return typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, **options)


def wants_json(context: typer.Context) -> bool:
    """Whether --json was given to this subcommand, or before it."""
    return any(one.params.get("as_json") for one in (context, context.parent) if one)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    import msgspec

    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def explain_first_start(compile_now: bool = True) -> None:
    from tractd.dsp import compiled

    if not compiled.will_compile():
        return
    say("tractd: compiling the signal processing for this machine; only the first start takes these seconds")
    if compile_now:
        from rich import progress
        from rich.console import Console

        from tractd.analysis.compilation import compile_apart

        columns = progress.BarColumn(), progress.TimeElapsedColumn()
        shown = sys.stderr.isatty()
        with progress.Progress(*columns, console=Console(stderr=True), transient=True, disable=not shown) as bar:
            bar.add_task("", total=None)
            compile_apart()


def subscribe(topics: Sequence[str], endpoint: str | None, server_key: str | None, key_file: Path | None) -> Client:
    from tractd.client import Client
    from tractd.config.settings import load_settings
    from tractd.config.sockets import DaemonSockets

    client = Client(*topics, endpoint=endpoint, server_key=server_key, key_file=key_file)
    if not endpoint and not DaemonSockets(load_settings()).daemon_is_running():
        complain("waiting for the daemon; start it with `tractd run`")
    return client


@contextmanager
def progress_bars(show: bool = True, piped_lines: bool = False) -> Iterator[Progress]:
    """A bar for each step on a terminal. Elsewhere nothing, or with `piped_lines` a line as each step begins."""
    steps: dict[str, Any] = {}
    if not (show and sys.stderr.isatty()):

        def note(step: str, _done: int, _total: int) -> None:
            if piped_lines and step not in steps:
                steps[step] = None
                say(step)

        yield note
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def draw(step: str, done: int, total: int) -> None:
            if step not in steps:
                steps[step] = bars.add_task(step)
            bars.update(steps[step], completed=done, total=total)

        yield draw


class Failures:
    """A batch reports each failure as it happens, carries on, and exits with 1 in the end."""

    def __init__(self) -> None:
        self._any = False

    def add(self, problem: object) -> None:
        self._any = True
        complain(str(problem))

    def __enter__(self) -> Failures:
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        if self._any and kind is None:
            raise typer.Exit(1)
