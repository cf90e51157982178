"""The `tractd` command. Its modules import what they need inside each command, so that `--help` answers at once."""

import os

from tractd.system import SINGLE_THREADED

DAEMON_VARIABLE = "_TRACTD_RUN"  # what `tractd run` has read from its arguments


def main() -> None:
    os.environ.update(SINGLE_THREADED)
    if handed_over := os.environ.pop(DAEMON_VARIABLE, None):
        from tractd.cli import daemon

        daemon.run(handed_over)
    else:
        from tractd.cli.app import app

        app(prog_name="tractd")
