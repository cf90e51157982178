"""Compiles every stage's kernels and stores their machine code: python -m tractd.analysis.compilation"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np

from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frames import FRAME
from tractd.dsp.frontend import FrontEnd
from tractd.models.articulation import Mapper, load_reference
from tractd.protocol import encoding


def compile_other_stages() -> None:
    """Together they take about as long as the front end."""
    frames, reference = np.zeros(1, FRAME), load_reference()
    Conditioner(44100, 2)
    reference.describe(frames, None)
    encoding.features(frames, "")
    encoding.articulation(Mapper(reference).push(frames), "")


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as pool:
        others = pool.submit(compile_other_stages)
        FrontEnd()
        others.result()
