"""A SIMD vector of sixteen float32s, which kernels handle as one value.

Numba vectorises loops, but will not keep a block of running sums in registers, which is what
makes a network fast. LLVM splits the sixteen into whatever the processor offers.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Vector(types.Type):
    pass


_vector = _Vector("Vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _zeros(_: Any) -> Any:
    """`zeros()`."""
    return _vector(), lambda *_: _VECTOR(None)


def _load(_: Any, array: Any, offset: Any) -> Any:
    """`load(array, offset)`: the floats from a flat offset into a contiguous array."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _vector(array, types.intp), generate


def _store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """`store(array, offset, vector)`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.none(array, types.intp, vector), generate


def _multiply_add(_: Any, factor: Any, vector: Any, addend: Any) -> Any:
    """`multiply_add(factor, vector, addend)`: a fused multiply-add. `factor` may be a float."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        factors = values[0] if factor == _vector else _spread(builder, values[0])
        return builder.call(fused, [factors, *values[1:]])

    return _vector(factor if factor == _vector else types.float32, vector, addend), generate


def _maximum(_: Any, vector: Any, least: Any) -> Any:
    """`maximum(vector, least)`: the greater of each float and `least`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        leasts = _spread(builder, values[1])
        return builder.select(builder.fcmp_ordered(">", values[0], leasts), values[0], leasts)

    return _vector(vector, types.float32), generate


def _up_to_one(_: Any, vector: Any) -> Any:
    """`up_to_one(vector)`: 1 for each float that is at most 1, and 0 for the others."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered("<=", values[0], _VECTOR(1.0)), _VECTOR)

    return _vector(vector), generate


def _total(_: Any, vector: Any) -> Any:
    """`total(vector)`: the sum of the floats, by halves."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        sums, numbers = values[0], ir.VectorType(ir.IntType(32), WIDTH)
        for half in (8, 4, 2, 1):
            partners = numbers([lane ^ half for lane in range(WIDTH)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(vector), generate


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


load, store, multiply_add, maximum = map(intrinsic, (_load, _store, _multiply_add, _maximum))
zeros, up_to_one, total = map(intrinsic, (_zeros, _up_to_one, _total))
