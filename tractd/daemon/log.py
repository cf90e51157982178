"""The daemon's log: plain lines on standard error, with priorities when that is the journal."""

import logging
import os
import time
import warnings

SYSLOG_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}
REPEAT_SECONDS = 600.0

log = logging.getLogger("tractd")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        journal = "JOURNAL_STREAM" in os.environ and not os.isatty(2)
        return (f"<{SYSLOG_PRIORITIES[record.levelno]}>" if journal else "tractd: ") + super().format(record)


def start_logging(quiet: bool = False) -> None:
    """Log, warnings too, through a copy of standard error, which outlives `silence_c_libraries`."""
    handler = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    handler.setFormatter(_Formatter())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    warnings.showwarning = lambda message, *_: log.warning("%s", message)


class ProblemLog:
    """Logs a problem when it appears and when it has gone, but not each time that one comes and goes."""

    def __init__(self) -> None:
        self._logged_at: dict[str, float] = {}
        self._open: set[str] = set()

    def update(self, problems: list[str]) -> None:
        now = time.monotonic()
        for problem in self._open - set(problems):
            log.info("resolved: %s", problem.partition(";")[0])
        self._open &= set(problems)
        self._logged_at = {p: at for p, at in self._logged_at.items() if p in problems or now - at < REPEAT_SECONDS}
        for problem in problems:
            if problem not in self._logged_at:
                self._logged_at[problem] = now
                self._open.add(problem)
                log.warning("%s", problem)
