"""The second half of `tractd run`, in a new interpreter: the daemon would keep the command line's 15 MB for months."""

import json
import os
import sys
from functools import partial
from typing import Any, NoReturn

from tractd import system
from tractd.cli import DAEMON_VARIABLE, failures


def become_daemon(flags: dict[str, Any], wait: bool, quiet: bool) -> NoReturn:
    """Replace this process. Its arguments stay, but only for `ps` to show."""
    variables = os.environ | {DAEMON_VARIABLE: json.dumps([flags, wait, quiet], default=str)}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "tractd", *sys.argv[1:]], variables)


def run(handed_over: str) -> None:
    from tractd.config.settings import load_settings
    from tractd.daemon.log import start_logging
    from tractd.daemon.supervisor import main as supervisor

    system.name_process("tractd")
    flags, wait, quiet = json.loads(handed_over)
    with failures.reported():
        start_logging(quiet)
        supervisor.run(partial(load_settings, **flags), wait)
