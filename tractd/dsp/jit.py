"""Marks the inner loops that numba compiles. Their machine code is stored, and then runs without importing numba.

That import would add 0.2 s and 20 MB to every process. `compiler.py` makes the code, and `compiled.py` stores it.
"""

import ctypes
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from tractd.dsp import compiled

type Function = Callable[..., Any]

ENTRY = "entry"  # the one symbol that a kernel's machine code exports
C_ORDER, ALIGNED, WRITEABLE = 0x1, 0x100, 0x400  # of an array's flags
ARRAY_FLAGS = C_ORDER | ALIGNED | WRITEABLE
_METH_FASTCALL = 0x80

marked: list[tuple[Literal["inner", "table"], Function]] = []  # until the compiler takes them


class ArgumentType(NamedTuple):
    """What a kernel's machine code depends on, of one argument. A number has no dimensions."""

    dtype: np.dtype
    dimensions: int = 0
    flags: int = 0


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, at its first call with each combination of types.

    It takes arrays and numbers, by position, and returns None, a number or a tuple of numbers. It may not allocate
    arrays. To debug one, call its `__wrapped__`.
    """
    entries: list[Function] = []
    module = Path(inspect.getfile(function))
    compiled.cache_folder(module)  # now, since an upgrade may change the source before the first call

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        for entry in entries:
            if (result := entry(*arguments)) is not NotImplemented:
                return result
        entries.append(entry := _entry(function, module, arguments))
        return entry(*arguments)

    return call


def inner(function: Function) -> Function:
    """Compile a function into the kernels that call it. Called from Python, it runs as plain Python."""
    marked.append(("inner", function))
    return function


def table(function: Callable[[], Any]) -> Callable[[], Any]:
    """Run a function while compiling and keep its result as a constant, so that later starts skip its imports."""
    marked.append(("table", function))
    return function


def _entry(function: Function, module: Path, arguments: tuple[Any, ...]) -> Function:
    """A built-in function that runs the kernel, or returns NotImplemented for arguments of other types than these."""
    from llvmlite import binding as llvm

    types = [_type_of(argument) for argument in arguments]
    path = compiled.code_path(module, function.__name__, repr((_processor(), types)))
    if not (code := compiled.read(path)):
        from tractd.dsp.compiler import compile_kernel

        compiled.write(path, code := compile_kernel(function, types, _machine()))
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    definition = _MethodDefinition(function.__name__.encode(), engine.get_function_address(ENTRY), _METH_FASTCALL)
    expected = [each for argument, kind in zip(arguments, types, strict=True) for each in (type(argument), kind.dtype)]
    _loaded.append((engine, definition))
    return _new_built_in(definition, tuple(expected), None)


def _type_of(argument: Any) -> ArgumentType:
    if isinstance(argument, np.ndarray) and argument.ndim:
        return ArgumentType(argument.dtype, argument.ndim, argument.flags.num & ARRAY_FLAGS)
    if isinstance(argument, int | float | np.number | np.bool_):
        return ArgumentType(np.dtype(type(argument)))
    raise TypeError(f"a kernel takes arrays and numbers, not {argument!r}")


@functools.cache
def _processor() -> tuple[str, str]:
    """Its model and its instruction sets."""
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # some systems give only the model, which implies the rest
        return llvm.get_host_cpu_name(), ""


def _machine() -> Any:
    """A new one each time, since an engine takes it for its own."""
    from llvmlite import binding as llvm

    model, features = _processor()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(model, features, opt=3, jit=True)


class _MethodDefinition(ctypes.Structure):
    """Python's `PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("documentation", ctypes.c_char_p),
    )


_loaded: list[tuple[Any, _MethodDefinition]] = []  # the built-in functions point into these
_new_built_in = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_MethodDefinition), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))
