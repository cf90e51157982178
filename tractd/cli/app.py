"""The table of commands."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tractd import __version__
from tractd.cli import (
    bridges,
    demo,
    enrolment,
    failures,
    files,
    lipsync,
    models,
    practice,
    running,
    setup,
    speakers,
    training,
    ui,
    vowels,
    wyoming,
)
from tractd.cli.terminal import group


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # any name, in any locale
        with failures.reported():
            return super().invoke(ctx)


app = group(cls=Commands, no_args_is_help=True, add_completion=True)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tractd {__version__}")
        raise typer.Exit


@app.callback()
def tractd(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Formants, tongue and lip movement, and who is speaking, live from a microphone.

    Example: tractd demo
    """


for command in (
    demo.demo, running.run, running.listen, running.status, ui.ui, files.analyze, files.identify, files.plot,
    vowels.vowels, lipsync.lipsync, enrolment.enroll, enrolment.calibrate, bridges.osc, running.learning,
    running.devices, setup.config, setup.keys, training.train,
):  # fmt: skip
    app.command()(command)
app.add_typer(speakers.app, name="speakers")
app.add_typer(models.app, name="models")
app.add_typer(practice.app, name="practice")
app.add_typer(wyoming.app, name="wyoming")
app.add_typer(setup.service, name="service")
