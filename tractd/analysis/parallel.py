"""Runs one function over many recordings, in several processes."""

import signal
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import starmap
from typing import Any


def in_parallel[Result](
    function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int
) -> Iterator[Result]:
    """The result of each task's arguments, in order. `jobs` is -1 for one a core. This process shows warnings."""
    if jobs == 1:
        yield from starmap(function, tasks)
        return
    from joblib import Parallel, delayed

    ignore_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is this process's to deal with
    pool = Parallel(jobs, return_as="generator", initializer=ignore_interrupts)
    for result, notes in pool(delayed(_with_warnings)(function, task) for task in tasks):
        for note in notes:
            warnings.warn(note, stacklevel=2)
        yield result


def _with_warnings[Result](
    function: Callable[..., Result], task: tuple[Any, ...]
) -> tuple[Result, list[Warning | str]]:
    with warnings.catch_warnings(record=True) as notes:
        return function(*task), [note.message for note in notes]
