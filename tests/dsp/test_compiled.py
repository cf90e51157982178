"""Starting with machine code that is stored, stale, damaged or impossible to store."""

import ast
import importlib
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tractd
from tractd.dsp.compiled import imported_files, will_compile
from tractd.dsp.conditioner import Conditioner
from tractd.dsp.frontend import FrontEnd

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
RUN_TINY = "from tractd.dsp.tiny import hop; print(hop(), len(hop.stats.cache_hits))"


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
    Conditioner(44100, 2), FrontEnd()
    assert not will_compile()
    code = """
import sys, numpy
from tractd.dsp import audiofile, compiled, frames
print(compiled.will_compile(), "numba" in sys.modules)
from tractd.dsp import conditioner, frontend
print(len(frontend.frames_of(conditioner.Conditioner(44100, 2).push(numpy.ones((44100, 2))))))
print(any(name in sys.modules for name in ("scipy.linalg", "scipy.signal", "scipy.fft", "python_speech_features")))
"""
    assert python(code, Path(tractd.__file__).parents[1]) == ["False", "False", "99", "False"]


def test_a_read_only_installation_keeps_its_code_in_the_users_cache_and_survives_damage(installation):
    home = {"HOME": str(installation / "home"), "XDG_CACHE_HOME": ""}
    assert python(RUN_TINY, installation, **home) == ["160", "0"]
    (index,) = installation.glob("home/**/*.nbi")
    index.write_bytes(b"damaged")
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


def test_a_full_disk_costs_only_the_compilation(installation):
    code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); {RUN_TINY}"
    assert python(code, installation, NUMBA_CACHE_DIR=str(installation)) == ["160", "0"]
    assert not any(installation.glob("**/*.nbc"))


def test_it_runs_with_nowhere_to_write(installation):
    code = (
        f"from tractd.dsp.compiled import *; print(will_compile(), cache_folder(PACKAGE / 'dsp/tiny.py')); {RUN_TINY}"
    )
    nowhere = str(installation / "tractd" / "__init__.py")
    assert python(code, installation, HOME=nowhere, XDG_CACHE_HOME="") == ["True", "None", "160", "0"]
