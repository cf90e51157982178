import subprocess
import sys

import numpy as np
import pytest

from tractd.errors import TractdError
from tractd.models.archive import save_model
from tractd.models.speakers import load_system
from tractd.models.speakers.bundle import KIND


def test_fingerprints_differ_wherever_descriptions_do(system):
    others = [("paper-index", 5), ("paper-index", 6), ("paper-distance", 5)]
    assert len({system.fingerprint, *(load_system(None, *choice).fingerprint for choice in others)}) == 4


@pytest.mark.parametrize(
    ("method", "neighbours"), [("paper-distance", 21), ("paper-index", 0), ("paper-index", 201), ("neural", None)]
)
def test_impossible_settings_are_refused(method, neighbours):
    with pytest.raises(TractdError, match="choose"):
        load_system(None, method, neighbours)


def test_a_model_with_parts_missing_is_refused(tmp_path):
    save_model(tmp_path / "model.npz", KIND, {"coarse.weights": np.ones(1)})
    with pytest.raises(TractdError, match="lacks"):
        load_system(tmp_path / "model.npz")


def test_a_recording_without_speech_cannot_be_enrolled(system, conversation):
    for frames in (conversation[:0], conversation[:30]):
        with pytest.raises(TractdError, match="no speech"):
            system.describe(frames)


def test_identifying_needs_neither_scipy_nor_numba():
    code = (
        "import sys, tractd.models.speakers as s; s.load_system(); exit(bool({'scipy', 'llvmlite'} & {*sys.modules}))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
