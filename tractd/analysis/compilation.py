"""Compiles every stage's kernels and stores their machine code: python -m tractd.analysis.compilation"""

import multiprocessing
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np

from tractd import system
from tractd.dsp import compiled
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import FRAME
from tractd.dsp.frontend import FrontEnd
from tractd.models.articulation import Mapper, load_reference
from tractd.protocol import encoding


def compile_apart() -> None:
    """In other processes, which use two cores and take the compiler's memory with them when they end.

    If that fails, the caller compiles for itself when it needs a kernel, and so meets the cause.
    """
    subprocess.run([sys.executable, "-P", "-m", __name__], stdin=subprocess.DEVNULL, capture_output=True)


def _compile_other_stages() -> None:
    """Together they take about as long as the front end."""
    system.die_with_parent()
    frames, reference = np.zeros(1, FRAME), load_reference()
    Conditioner(44100, 2)
    reference.describe(frames, None)
    encoding.features(frames, "")
    encoding.articulation(Mapper(reference).push(frames), "")


def _main() -> None:
    system.die_with_parent()
    if not (folder := compiled.cache_folder(compiled.FRONT_END)):
        return
    with ExitStack() as stack:
        while not stack.enter_context(system.try_lock(folder)):  # another process is compiling the same
            time.sleep(0.1)
        others = multiprocessing.get_context("fork").Process(target=_compile_other_stages)
        others.start()
        FrontEnd()
        others.join()


if __name__ == "__main__":
    _main()
