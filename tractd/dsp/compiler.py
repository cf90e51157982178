"""Compiles a kernel to machine code that needs only Python and the C library to run. This loads numba.

Whatever extends numba is imported here, and nowhere else.

numba translates each function to LLVM's language, and LLVM then optimises the whole kernel once. Left to itself numba
would optimise and assemble every inner function again in each of its callers. Stopping that takes
private hooks, so `pyproject.toml` bounds numba's version and `tests/dsp/test_compiled.py` tests them.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from tractd.dsp import jit, simd_llvm  # noqa: F401  # it registers its operations
from tractd.dsp.jit import ArgumentType, Function

_OPTIONS: Any = {
    "fastmath": {"reassoc", "contract", "nsz"},  # sums may be vectorised; division, NaN and infinity stay exact
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "_nrt": False,  # no allocation, so no reference counting
}

_INT, _SIZE, _POINTER = ir.IntType(32), cgutils.intp_t, cgutils.voidptr_t
# Fields of numpy's `PyArrayObject`, which are fixed by its binary interface.
_ARRAY = ir.LiteralStructType([
    ir.ArrayType(ir.IntType(8), object.__basicsize__),
    _POINTER, _INT, _SIZE.as_pointer(), _SIZE.as_pointer(), _POINTER, _POINTER, _INT,
])  # fmt: skip
_DATA, _DIMENSIONS, _SHAPE, _STRIDES, _BASE, _DTYPE, _FLAGS = range(1, 8)
_EQUAL = 2  # Python's Py_EQ


def compile_kernel(function: Function, argument_types: list[ArgumentType], machine: Any) -> bytes:
    """An object file that exports `jit.ENTRY`."""
    signature = tuple(map(_numba_type, argument_types))
    with global_compiler_lock, _translating_only():
        _register_marked()
        dispatcher: Any = numba.njit(function, **_OPTIONS)
        dispatcher.compile(signature)
        result = dispatcher.overloads[signature]
        if result.library.has_dynamic_globals:
            raise TypeError(f"{function.__name__} uses a global array that is large or not contiguous; pass it in")
    module = llvm.parse_assembly(str(_entry_module(result, argument_types)))
    module.link_in(llvm.parse_assembly(result.library.get_llvm_str()))
    _optimise(module, machine)
    for each in module.functions:  # LLVM would end the process on loading the code
        if each.is_declaration and not each.name.startswith("llvm.") and not hasattr(ctypes.pythonapi, each.name):
            raise TypeError(f"{function.__name__} needs {each.name} from numba's run-time library; do without")
    return machine.emit_object(module)


def _numba_type(argument: ArgumentType) -> Any:
    element = numba.from_dtype(argument.dtype)
    if not argument.dimensions:
        return element
    layout: Any = "C" if argument.flags & jit.C_ORDER else "A"
    read_only, aligned = not argument.flags & jit.WRITEABLE, bool(argument.flags & jit.ALIGNED)
    return types.Array(element, argument.dimensions, layout, read_only, aligned=aligned)


class _Translation(JITCodeLibrary):
    """A function in LLVM's language, neither optimised nor assembled."""

    def _skip(self, *_: object) -> None:
        pass

    _optimize_functions = _optimize_final_module = _finalize_specific = _skip


@contextmanager
def _translating_only() -> Iterator[None]:
    """For our functions, and not for those of a program that imports us.

    NUMBA_DISABLE_JIT is ignored, since plain Python cannot keep up with speech.
    """
    context = cpu_target.target_context
    with (
        patch.object(numba.config, "DISABLE_JIT", False),
        patch.multiple(context.codegen(), _library_class=_Translation, _add_module=lambda _: None),
        patch.object(context, "get_executable", lambda *_: [].clear),  # any new built-in function: it is only a key
    ):
        yield


def _register_marked() -> None:
    while jit.marked:
        _register(*jit.marked.pop())


def _register(kind: str, function: Function) -> None:
    # numba wants each overload to have the same signature as the lambda that it returns.
    def constant():  # type: ignore[no-untyped-def]
        value = function()
        return lambda: value

    if kind == "inner":
        extending.register_jitable(**_OPTIONS)(function)
    else:
        extending.overload(function, jit_options=_OPTIONS, inline="always")(constant)


def _entry_module(result: Any, argument_types: list[ArgumentType]) -> Any:
    """`entry(expected, arguments, count)`, a built-in function. `expected` has each argument's class and dtype."""
    context = result.target_context
    module = context.create_module(jit.ENTRY)
    entry = ir.Function(module, ir.FunctionType(_POINTER, [_POINTER, _POINTER.as_pointer(), _SIZE]), jit.ENTRY)
    builder = ir.IRBuilder(entry.append_basic_block())
    python = context.get_python_api(builder)
    expected, arguments, count = entry.args

    def require(found: Any, wanted: Any) -> None:
        with builder.if_then(builder.icmp_unsigned("!=", found, wanted), likely=False):
            python.incref(refusal := python.get_c_object("_Py_NotImplementedStruct"))
            builder.ret(refusal)

    def field(array: Any, number: int) -> Any:
        return builder.load(cgutils.gep_inbounds(builder, builder.bitcast(array, _ARRAY.as_pointer()), 0, number))

    require(count, _SIZE(len(argument_types)))
    values = []
    for n, (kind, numba_type) in enumerate(zip(argument_types, result.signature.args, strict=True)):
        argument = builder.load(builder.gep(arguments, [_SIZE(n)]))
        python.decref(its_class := python.object_type(argument))
        require(its_class, python.tuple_getitem(expected, 2 * n))
        if not kind.dimensions:
            values.append(python.to_native_value(numba_type, argument).value)
            continue
        require(field(argument, _DIMENSIONS), _INT(kind.dimensions))
        require(builder.and_(field(argument, _FLAGS), _INT(jit.ARRAY_FLAGS)), _INT(kind.flags))
        compare = cgutils.get_or_insert_function(
            module, ir.FunctionType(_INT, [_POINTER, _POINTER, _INT]), "PyObject_RichCompareBool"
        )
        dtypes = field(argument, _DTYPE), python.tuple_getitem(expected, 2 * n + 1)
        require(builder.call(compare, [*dtypes, _INT(_EQUAL)]), _INT(1))
        shape, strides = (
            [builder.load(builder.gep(field(argument, number), [_SIZE(axis)])) for axis in range(kind.dimensions)]
            for number in (_SHAPE, _STRIDES)
        )
        array = context.make_array(numba_type)(context, builder)
        data = builder.bitcast(field(argument, _DATA), array.data.type)
        itemsize = _SIZE(kind.dtype.itemsize)
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None)
        values.append(array._getvalue())

    with builder.if_then(cgutils.is_not_null(builder, python.err_occurred()), likely=False):  # a number too large
        builder.ret(_POINTER(None))
    returned, callee = result.signature.return_type, context.declare_function(module, result.fndesc)
    status, value = context.call_conv.call_function(builder, callee, returned, result.signature.args, values)
    with builder.if_then(status.is_error, likely=False):
        python.err_set_string("PyExc_RuntimeError", f"the kernel {result.fndesc.qualname} raised an exception")
        builder.ret(_POINTER(None))
    builder.ret(python.from_native_value(returned, value))
    return module


def _optimise(module: Any, machine: Any) -> None:
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != jit.ENTRY:
            symbol.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False  # as in numba
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
