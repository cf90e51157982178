"""Starting with machine code that is stored, stale, damaged or impossible to store."""

import ast
import importlib
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tractd
from tractd.dsp.compiled import imported_files, will_compile
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frontend import frames_of
from tractd.dsp.jit import kernel

TINY = """
from tractd.dsp.jit import inner, kernel, table
from tractd.dsp.frames import HOP_SAMPLES

@table
def samples():
    return HOP_SAMPLES

@inner
def same(value):
    return value

@kernel
def hop():
    return same(samples())
"""
RUN_TINY = "import sys; from tractd.dsp.tiny import hop; print(hop(), int('numba' not in sys.modules))"


def python(code, folder, **variables):
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR" or "HOME" not in variables}
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=env | variables, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.split()


@pytest.fixture
def installation(tmp_path):
    """A copy of the package with one small kernel. A file in place of __pycache__ stops even root from writing."""
    dsp = tmp_path / "tractd" / "dsp"
    shutil.copytree(Path(tractd.__file__).parent / "dsp", dsp, ignore=shutil.ignore_patterns("__pycache__"))
    (dsp.parent / "__init__.py").touch()
    (dsp / "__pycache__").touch()
    (dsp / "tiny.py").write_text(TINY)
    return tmp_path


def test_a_warm_start_is_foreseen_and_loads_no_compiler():
    frames_of(Conditioner(44100, 2).push(np.ones((44100, 2))))
    assert not will_compile()
    code = """
import sys, numpy
from tractd.dsp import audiofile, compiled, frames
print(compiled.will_compile(), "numba" in sys.modules)
from tractd.dsp import conditioner, frontend
print(len(frontend.frames_of(conditioner.Conditioner(44100, 2).push(numpy.ones((44100, 2))))))
print(any(name in sys.modules for name in ("numba", "scipy", "python_speech_features")))
"""
    assert python(code, Path(tractd.__file__).parents[1]) == ["False", "False", "99", "False"]


def test_a_read_only_installation_keeps_its_code_in_the_users_cache_and_survives_damage(installation):
    home = {"HOME": str(installation / "home"), "XDG_CACHE_HOME": ""}
    assert python(RUN_TINY, installation, **home) == ["160", "0"]
    (code,) = installation.glob("home/**/*.o.z")
    code.write_bytes(code.read_bytes()[:-9] + b"some harm")
    assert python(RUN_TINY, installation, **home) == ["160", "0"]
    assert python(RUN_TINY, installation, **home) == ["160", "1"]


def test_a_change_to_an_imported_constant_retires_the_stored_code_and_no_other_change_does(installation):
    def run_after_changing(module):
        with (installation / "tractd" / "dsp" / module).open("a") as file:
            file.write("HOP_SAMPLES = 80\n")
        return python(RUN_TINY, installation, NUMBA_CACHE_DIR=str(installation))

    assert run_after_changing("pitch.py") == ["160", "0"]
    assert run_after_changing("pitch.py") == ["160", "1"]
    assert run_after_changing("frames.py") == ["80", "0"]


def test_the_cache_follows_every_import_that_python_does():
    package = Path(tractd.__file__).parent
    with_kernels = [path for path in package.rglob("*.py") if "@kernel" in path.read_text()]
    assert len(with_kernels) > 3
    for files in map(imported_files, with_kernels):
        for node in (node for path in files for node in ast.walk(ast.parse(path.read_bytes()))):
            if isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("tractd")):
                module = importlib.import_module(node.module)
                used = [module, *filter(inspect.ismodule, (getattr(module, name.name, None) for name in node.names))]
                assert {Path(each.__file__) for each in used if each.__name__.startswith("tractd")} <= files


def test_the_switch_that_disables_numba_is_left_to_the_users_own_functions(installation):
    code = f"{RUN_TINY}; import numba; print(numba.config.DISABLE_JIT)"
    assert python(code, installation, NUMBA_CACHE_DIR=str(installation), NUMBA_DISABLE_JIT="1") == ["160", "0", "1"]


def test_a_program_can_use_numba_before_and_after_our_kernels_are_compiled(installation):
    own = "print(numba.njit(lambda x: max(x.sum(), len(str(x.size))))(numpy.ones(3)))"
    code = f"import numba, numpy; {own}; {RUN_TINY}; {own}"
    assert python(code, installation, NUMBA_CACHE_DIR=str(installation)) == ["3.0", "160", "0", "3.0"]


@kernel
def weighted_sum(values, weight):
    total = 0.0
    for value in values.flat:
        total += weight * value
    return values.size, total


def test_a_kernel_never_takes_one_type_of_argument_for_another():
    values = np.arange(12.0)
    read_only = np.frombuffer(values.tobytes())
    for _ in range(2):
        for array in (values, values[::2], values.reshape(3, 4), values.astype(np.int64), read_only):
            assert weighted_sum(array, 2) == (array.size, 2 * array.sum())
        assert weighted_sum(values, 0.5) == weighted_sum(values, np.float64(0.5)) == (12, 33)
    with pytest.raises(TypeError, match="arrays and numbers"):
        weighted_sum([1.0], 2)
    with pytest.raises(OverflowError):
        weighted_sum(values, 2**70)


def test_a_kernel_keeps_no_reference_to_its_arguments():
    values = np.arange(12.0)
    weighted_sum(values, 2)
    before = sys.getrefcount(values), sys.getrefcount(values.dtype)
    for _ in range(100):
        weighted_sum(values, 2)
    assert (sys.getrefcount(values), sys.getrefcount(values.dtype)) == before


@kernel
def refuse(number):
    if number:
        raise ValueError


def test_an_exception_in_a_kernel_is_raised():
    assert refuse(0) is None
    with pytest.raises(RuntimeError, match="refuse"):
        refuse(1)


def test_a_full_disk_costs_only_the_compilation(installation):
    code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); {RUN_TINY}"
    assert python(code, installation, NUMBA_CACHE_DIR=str(installation)) == ["160", "0"]
    assert python(RUN_TINY, installation, NUMBA_CACHE_DIR=str(installation)) == ["160", "0"]


def test_it_runs_with_nowhere_to_write(installation):
    code = (
        f"from tractd.dsp.compiled import *; print(will_compile(), cache_folder(PACKAGE / 'dsp/tiny.py')); {RUN_TINY}"
    )
    nowhere = str(installation / "tractd" / "__init__.py")
    assert python(code, installation, HOME=nowhere, XDG_CACHE_HOME="") == ["True", "None", "160", "0"]
