"""Teaches numba the vectors of `simd.py`. Each operation gives its result's type and the code that computes it."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from tractd.dsp import simd

# From the arguments' types to the result's and a function of (context, builder, *values), or None if they do not fit.
type Definition = Callable[..., tuple[Any, Callable[..., Any]] | None]


class _Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        assert lanes.bit_count() == 1, "LLVM would take any other length apart"
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes))


def _defines(function: Callable[..., Any], *patterns: tuple[Any, ...]) -> Callable[[Definition], Definition]:
    """A function that numba already knows needs the `patterns` of argument types that are ours."""

    def register(define: Definition) -> Definition:
        @infer_global(function)
        class Typing(AbstractTemplate):
            prefer_literal = True

            def generic(self, kinds: Any, _: Any) -> Any:
                ours = not patterns or any(isinstance(kind, _Vector) for kind in kinds)
                return found[0](*kinds) if ours and (found := define(*kinds)) else None

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            found = define(*signature.args)
            return found and found[1](context, builder, *values)

        for pattern in patterns or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *pattern)(generate)
        return define

    return register


def _shuffle(builder: Any, lanes: Iterable[int], first: Any, second: Any = None) -> Any:
    """Those lanes of the two vectors end to end."""
    order = list(lanes)
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(order)), order)
    return builder.shuffle_vector(first, first if second is None else second, mask)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: _Vector) -> Any:
    """A number stands for itself in every lane."""
    if given == wanted:
        return value
    number = context.cast(builder, value, given, wanted.dtype)
    one_lane = builder.insert_element(context.get_value_type(wanted)(None), number, cgutils.int32_t(0))
    return _shuffle(builder, [0] * wanted.lanes, one_lane)


def _address(context: Any, builder: Any, kinds: tuple[Any, Any], array: Any, index: Any, lanes: int) -> Any:
    array_kind, index_kind = kinds
    assert array_kind.layout == "C"
    many = isinstance(index_kind, types.BaseTuple)
    given = zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True) if many else [(index, index_kind)]
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in given]
    assert len(indices) == array_kind.ndim
    first = cgutils.get_item_pointer(
        context, builder, array_kind, context.make_array(array_kind)(context, builder, array), indices
    )
    return builder.bitcast(first, context.get_value_type(_Vector(array_kind.dtype, lanes)).as_pointer())


@_defines(len, (_Vector,))
def _len(vector: _Vector) -> Any:
    return types.literal(vector.lanes), lambda *_: cgutils.intp_t(vector.lanes)


@_defines(simd.zeros)
def _zeros(lanes: Any, dtype: Any) -> Any:
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    result = _Vector(dtype.dtype, lanes.literal_value)
    return result, lambda context, *_: context.get_value_type(result)(None)


@_defines(simd.load)
def _load(array: Any, index: Any, lanes: Any) -> Any:
    if not isinstance(lanes, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, values: Any, place: Any, _: Any) -> Any:
        return builder.load(_address(context, builder, (array, index), values, place, lanes.literal_value), align=1)

    return _Vector(array.dtype, lanes.literal_value), generate


@_defines(simd.store)
def _store(array: Any, index: Any, vector: _Vector) -> Any:
    def generate(context: Any, builder: Any, values: Any, place: Any, new: Any) -> Any:
        if array.dtype != vector.dtype:
            convert = builder.fptrunc if array.dtype < vector.dtype else builder.fpext
            new = convert(new, context.get_value_type(_Vector(array.dtype, vector.lanes)))
        builder.store(new, _address(context, builder, (array, index), values, place, vector.lanes), align=1)
        return context.get_dummy_value()

    return types.none, generate


def _greater(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _lane_by_lane(on_floats: Any, on_integers: Any, left: Any, right: Any) -> Any:
    result = left if isinstance(left, _Vector) else right
    combine = on_floats if isinstance(result.dtype, types.Float) else on_integers
    if not (combine and all(kind == result or isinstance(kind, types.Number) for kind in (left, right))):
        return None

    def generate(context: Any, builder: Any, first: Any, second: Any) -> Any:
        return combine(
            builder,
            _as_vector(context, builder, first, left, result),
            _as_vector(context, builder, second, right, result),
        )

    return result, generate


def _across_lanes(combine: Any, vector: _Vector) -> Any:
    def generate(_: Any, builder: Any, value: Any) -> Any:
        while half := value.type.count // 2:
            value = combine(builder, *(_shuffle(builder, range(n, n + half), value) for n in (0, half)))
        return builder.extract_element(value, cgutils.int32_t(0))

    return vector.dtype, generate


def _reordered(order: Callable[[range], Iterable[int]], *vectors: _Vector) -> Any:
    lanes = list(order(range(vectors[0].lanes)))
    return _Vector(vectors[0].dtype, len(lanes)), lambda _, builder, *values: _shuffle(builder, lanes, *values)


@_defines(simd.pair_products)
def _pair_products(pairs: _Vector, _: _Vector) -> Any:
    """In the form in which LLVM knows it for one instruction."""

    def generate(_: Any, builder: Any, many: Any, one: Any) -> Any:
        wide, repeated = (
            ir.VectorType(cgutils.int32_t, pairs.lanes),
            _shuffle(builder, [0, 1] * (pairs.lanes // 2), one),
        )
        products = builder.mul(builder.sext(many, wide), builder.sext(repeated, wide))
        return builder.add(*(_shuffle(builder, range(n, pairs.lanes, 2), products) for n in (0, 1)))

    return _Vector(types.int32, pairs.lanes // 2), generate


_BUILD: Any = ir.IRBuilder
for _functions, _instructions in {
    (operator.add, operator.iadd): (_BUILD.fadd, _BUILD.add),
    (operator.sub, operator.isub): (_BUILD.fsub, _BUILD.sub),
    (operator.mul, operator.imul): (_BUILD.fmul, _BUILD.mul),
    (operator.truediv, operator.itruediv): (_BUILD.fdiv, None),
    (simd.maximum,): (_greater, None),
}.items():
    for _function in _functions:
        _patterns = (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)
        _defines(_function, *_patterns)(partial(_lane_by_lane, *_instructions))
_defines(simd.total)(partial(_across_lanes, _BUILD.fadd))
_defines(simd.largest)(partial(_across_lanes, _greater))
_defines(simd.reverse)(partial(_reordered, reversed))
_defines(simd.evens)(partial(_reordered, lambda lanes: lanes[::2]))
_defines(simd.odds)(partial(_reordered, lambda lanes: lanes[1::2]))
_defines(simd.interleave)(partial(_reordered, lambda lanes: chain(*((n, n + len(lanes)) for n in lanes))))
