"""Two vector routines that numba's own vectoriser cannot find, each with a Python twin.

LLVM splits the wide vectors into whatever the processor has.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from cribbage_env.kernel.state import Array

LANES = 64
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def nonzero_lanes(values: Array, at: int) -> int:
    """A bit for each of the LANES values from `at` that is not zero."""
    return sum(1 << int(lane) for lane in np.flatnonzero(values[at : at + LANES]))


def add_rows(
    inputs: Array, weights: Array, active: Array, base: Array, floor: float, out: Array, at: int
) -> None:
    """For LANES columns from `at`: out = max(base + inputs @ weights, floor), over active rows."""
    lanes = slice(at, at + LANES)
    out[lanes] = np.maximum(base[lanes] + inputs[active] @ weights[active, lanes], floor)


def _lanes(builder: Any, array: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [at]), _FLOATS.as_pointer())


def _in_every_lane(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_FLOATS, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _unpacked(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, arg) if isinstance(kind, types.Array) else arg
        for kind, arg in zip(signature.args, args, strict=True)
    ]


@intrinsic  # type: ignore[untyped-decorator]
def _nonzero_lanes(typing: Any, values: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, at = _unpacked(context, builder, signature, args)
        loaded = builder.load(_lanes(builder, values, at), align=4)
        nonzero = builder.fcmp_unordered("!=", loaded, ir.Constant(_FLOATS, None))
        return builder.bitcast(nonzero, ir.IntType(LANES))

    return types.int64(values, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _add_rows(
    typing: Any, inputs: Any, weights: Any, active: Any, base: Any, floor: Any, out: Any, at: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        inputs, weights, active, base, floor, out, at = _unpacked(context, builder, signature, args)
        total = cgutils.alloca_once_value(builder, builder.load(_lanes(builder, base, at), align=4))
        width = builder.extract_value(weights.shape, 1)
        with cgutils.for_range(builder, active.nitems) as loop:
            row = builder.load(builder.gep(active.data, [loop.index]))
            value = builder.load(builder.gep(inputs.data, [row]))
            start = builder.add(builder.mul(row, width), at)
            product = builder.fmul(
                _in_every_lane(builder, value),
                builder.load(_lanes(builder, weights, start), align=4),
            )
            builder.store(builder.fadd(builder.load(total), product), total)
        total, floor = builder.load(total), _in_every_lane(builder, floor)
        total = builder.select(builder.fcmp_ordered(">", floor, total), floor, total)
        builder.store(total, _lanes(builder, out, at), align=4)
        return context.get_dummy_value()

    return types.none(inputs, weights, active, base, types.float32, out, types.int64), generate


_INLINE = {"_nrt": False, "forceinline": True}
overload(nonzero_lanes, _INLINE, strict=False)(lambda *args: lambda *args: _nonzero_lanes(*args))
overload(add_rows, _INLINE, strict=False)(lambda *args: lambda *args: _add_rows(*args))
