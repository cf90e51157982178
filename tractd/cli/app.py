"""The table of commands, and what happens when one fails."""

import functools
import os
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tractd import __version__
from tractd.cli import (
    bridges,
    demo,
    enrolment,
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
from tractd.cli.terminal import complain, group
from tractd.errors import TractdError, TractdWarning


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A failure that the user can put right is one line, with no traceback, and so is a warning."""
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # any name, in any locale
        warnings.filterwarnings("always", category=TractdWarning)
        complain_once = functools.cache(complain)  # a recording may be read several times
        warnings.showwarning = lambda message, *_: complain_once(str(message))
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:  # the reader has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit from None
        except TractdError as error:
            complain(str(error))
        except OSError as error:
            complain(f"{error.filename or 'output'}: {error.strerror}; check the path, its permissions and the disk")
        raise typer.Exit(1)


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
