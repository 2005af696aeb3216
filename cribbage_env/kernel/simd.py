"""Many numbers in one instruction, for loops that are too short for numba's own vectoriser.

A vector holds 16 float32s or int32s, and takes arithmetic and comparisons with another or with a
number. LLVM splits it into whatever registers the processor has. Each function's Python body says
what it does, and is what runs under NUMBA_DISABLE_JIT, where a vector is an array.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import intrinsic, overload

from cribbage_env.kernel import vector_type
from cribbage_env.kernel.state import Array
from cribbage_env.kernel.vector_type import (
    BYTE,
    FLOATS,
    INT,
    INTS,
    LONG,
    NUMBERS,
    Call,
    common,
    compare,
    compiles,
)

LANES = vector_type.LANES
Vector: TypeAlias = Array

_INLINED = {"_nrt": False, "forceinline": True}
_WIDEST = 32  # Bytes that `write_bits` writes at once.
_LINE, _LINES = 64, 8  # The bytes of a cache line, and about how many a game's row has.


def zeros() -> Vector:
    return np.zeros(LANES, np.float32)


def lane_numbers() -> Vector:
    return np.arange(LANES, dtype=np.int32)


def load(array: Array, at: int) -> Vector:
    """The numbers from a place on. Here and below, places are in a contiguous array, flattened."""
    return load_first(LANES, array, at)


def load_first(count: int, array: Array, at: int) -> Vector:
    """`load` for only so many lanes, with zeros in the others."""
    lanes = np.arange(min(count, LANES))
    vector = np.zeros(LANES, np.float32 if array.dtype.kind == "f" else np.int32)
    vector[lanes] = array.flat[at + lanes]
    return vector


def store(vector: Vector, array: Array, at: int) -> None:
    store_first(LANES, vector, array, at)


def store_first(count: int, vector: Vector, array: Array, at: int) -> None:
    lanes = np.arange(min(count, LANES))
    array.flat[at + lanes] = vector[lanes]


def gather(array: Array, indexes: Vector) -> Vector:
    """The float32s at these places."""
    return array.take(indexes)


def where(mask: Vector, chosen: Vector | float, otherwise: Vector | float) -> Vector:
    return np.where(mask, chosen, otherwise)


def maximum(first: Vector, second: Vector | float) -> Vector:
    return where(first < second, second, first)


def minimum(first: Vector, second: Vector | float) -> Vector:
    return where(first > second, second, first)


def bits_of(mask: Vector) -> int:
    """A bit for each lane in which a comparison holds."""
    return sum(1 << int(lane) for lane in np.flatnonzero(mask))


def write_bits(bits: int, length: int, out: Array, at: int) -> None:
    """Write the lowest bits as zeros and ones, from `out[at]` on. `length` must be a constant."""
    for place in range(length):
        out[at + place] = (int(bits) >> place) & 1


def write_row(table: Array, row: int, width: int, out: Array, at: int) -> None:
    """Copy a row of a table, from `out[at]` on. `width` is the table's, and must be a constant."""
    for place in range(width):
        out[at + place] = table[row, place]


def write_merged_rows(
    table: Array, row: int, other: Array, other_row: int, width: int, out: Array, at: int
) -> None:
    """`write_row`, for the bitwise or of rows from two tables."""
    for place in range(width):
        out[at + place] = table[row, place] | other[other_row, place]


def aligned(table: Array) -> Callable[[], Array]:
    """A function that returns the table, which in compiled code starts on a cache line.

    numba puts a global array anywhere, and a row that lies across two lines takes two loads.
    """

    def constant() -> Array:
        return table

    @compiles(constant, lambda: numba.typeof(table).copy(readonly=True))
    def _constant(call: Call) -> Any:
        array = call.context.make_constant_array(call.builder, call.result, table)
        *_, data = call.builder.module.global_values  # The newest holds the table's bytes.
        data.align = _LINE
        return array

    return constant


def prefetch(rows: Array, row: int) -> None:
    """Start loading a row into the processor's cache. It may lie past the array's end."""


# The rest tells numba how to compile those.


@compiles(zeros, lambda: FLOATS)
def _zeros(call: Call) -> Any:
    return call.context.get_value_type(FLOATS)(None)


@compiles(lane_numbers, lambda: INTS)
def _lane_numbers(call: Call) -> Any:
    return NUMBERS


@compiles(load, lambda array, at: common(array))
def _load(call: Call) -> Any:
    found = call.builder.load(call.address(0, call.number(1), LONG(LANES)), align=1)
    return call.converted(found, call.kinds[0].dtype, call.result.dtype)


@compiles(load_first, lambda count, array, at: common(array))
def _load_first(call: Call) -> Any:
    builder = call.builder
    count, at = call.count(0), call.number(2)
    address = call.address(1, at, count)
    mask = call.first_lanes(count)
    nothing = address.type.pointee(None)
    found = cgutils.alloca_once(builder, nothing.type)
    # Few processors can mask a load of small integers, so only the array's end gets one.
    fits = builder.icmp_signed("<=", builder.add(at, LONG(LANES)), call.array(1).nitems)
    with builder.if_else(fits, likely=True) as (inside, at_the_end):
        with inside:
            builder.store(builder.select(mask, builder.load(address, align=1), nothing), found)
        with at_the_end:
            name = f"llvm.masked.load.v{LANES}{nothing.type.element.intrinsic_name}.p0"
            builder.store(call.intrinsic(name, nothing.type, address, INT(1), mask, nothing), found)
    return call.converted(builder.load(found), call.kinds[1].dtype, call.result.dtype)


@compiles(store, lambda vector, array, at: types.none)
def _store(call: Call) -> Any:
    vector = call.converted(call.values[0], call.kinds[0].dtype, call.kinds[1].dtype)
    call.builder.store(vector, call.address(1, call.number(2), LONG(LANES)), align=1)
    return call.context.get_dummy_value()


@compiles(store_first, lambda count, vector, array, at: types.none)
def _store_first(call: Call) -> Any:
    count = call.count(0)
    vector = call.converted(call.values[1], call.kinds[1].dtype, call.kinds[2].dtype)
    address = call.address(2, call.number(3), count)
    name = f"llvm.masked.store.v{LANES}{vector.type.element.intrinsic_name}.p0"
    call.intrinsic(name, ir.VoidType(), vector, address, INT(1), call.first_lanes(count))
    return call.context.get_dummy_value()


@compiles(gather, lambda array, indexes: FLOATS)
def _gather(call: Call) -> Any:
    builder, array, indexes = call.builder, call.array(0), call.values[1]
    found = _zeros(call)
    # Loading lane by lane is as quick as AVX2's own instruction, and drops lanes that go unused.
    for lane in map(INT, range(LANES)):
        index = builder.zext(builder.extract_element(indexes, lane), LONG)
        call.check_bounds(array, index)
        found = builder.insert_element(found, builder.load(builder.gep(array.data, [index])), lane)
    return found


@compiles(where, lambda mask, chosen, otherwise: common(chosen, otherwise))
def _where(call: Call) -> Any:
    chosen, otherwise = call.vector(1, call.result), call.vector(2, call.result)
    return call.builder.select(call.values[0], chosen, otherwise)


@compiles(maximum, lambda first, second: common(first, second))
def _maximum(call: Call) -> Any:
    first, second = call.vector(0, call.result), call.vector(1, call.result)
    return call.builder.select(compare("<", call), second, first)


@compiles(minimum, lambda first, second: common(first, second))
def _minimum(call: Call) -> Any:
    first, second = call.vector(0, call.result), call.vector(1, call.result)
    return call.builder.select(compare(">", call), second, first)


@compiles(bits_of, lambda mask: types.int64)
def _bits_of(call: Call) -> Any:
    return call.builder.zext(call.builder.bitcast(call.values[0], ir.IntType(LANES)), LONG)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _write_bits(typer: Any, bits: Any, length: Any, out: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        call = Call(context, builder, signature, args)
        # Vectors whose length is no power of two compile badly, so two shorter ones overlap.
        width = min(1 << (length.literal_value.bit_length() - 1), _WIDEST)
        vector = ir.VectorType(BYTE, width)
        which_byte = ir.VectorType(INT, width)([i // 8 for i in range(width)])
        which_bit = vector([1 << (i % 8) for i in range(width)])
        for first in map(LONG, (0, length.literal_value - width)):
            word = builder.bitcast(builder.lshr(args[0], first), ir.VectorType(BYTE, 8))
            picked = builder.and_(builder.shuffle_vector(word, word, which_byte), which_bit)
            ones = builder.zext(builder.icmp_unsigned("==", picked, which_bit), vector)
            start = builder.add(args[3], first)
            builder.store(ones, call.address(2, start, LONG(width), width), align=1)

    return types.void(types.int64, length, out, types.int64), generate


def _load_row(call: Call, position: int, lanes: int) -> Any:
    """From the table at this position among the arguments, the row that the next one names."""
    start = call.builder.mul(call.values[position + 1], LONG(lanes))
    return call.builder.load(call.address(position, start, LONG(lanes), lanes), align=1)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _write_row(typer: Any, table: Any, row: Any, width: Any, out: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        call = Call(context, builder, signature, args)
        lanes = width.literal_value
        found = _load_row(call, 0, lanes)
        builder.store(found, call.address(3, args[4], LONG(lanes), lanes), align=1)

    return types.void(table, types.int64, width, out, types.int64), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _write_merged_rows(
    typer: Any, table: Any, row: Any, other: Any, other_row: Any, width: Any, out: Any, at: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        call = Call(context, builder, signature, args)
        lanes = width.literal_value
        merged = builder.or_(_load_row(call, 0, lanes), _load_row(call, 2, lanes))
        builder.store(merged, call.address(5, args[6], LONG(lanes), lanes), align=1)

    return types.void(table, types.int64, other, types.int64, width, out, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typer: Any, rows: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        call = Call(context, builder, signature, args)
        data = builder.bitcast(call.array(0).data, BYTE.as_pointer())
        address = builder.gep(data, [args[1]])
        call.intrinsic("llvm.prefetch.p0", ir.VoidType(), address, INT(1), INT(3), INT(1))

    return types.void(rows, types.int64), generate


def _takes_vectors(out: Any) -> bool:
    return out.layout == "C" and out.dtype.bitwidth == 8 and not config.BOUNDSCHECK


@overload(write_bits, prefer_literal=True, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compile_write_bits(bits: Any, length: Any, out: Any, at: Any) -> Any:
    if not _takes_vectors(out):
        return write_bits
    return lambda bits, length, out, at: _write_bits(bits, length, out, at)


@overload(write_row, prefer_literal=True, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compile_write_row(table: Any, row: Any, width: Any, out: Any, at: Any) -> Any:
    if not _takes_vectors(out):
        return write_row
    return lambda table, row, width, out, at: _write_row(table, row, width, out, at)


@overload(write_merged_rows, prefer_literal=True, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compile_write_merged_rows(
    table: Any, row: Any, other: Any, other_row: Any, width: Any, out: Any, at: Any
) -> Any:
    if not _takes_vectors(out):
        return write_merged_rows
    return lambda table, row, other, other_row, width, out, at: _write_merged_rows(
        table, row, other, other_row, width, out, at
    )


@overload(prefetch, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compile_prefetch(rows: Any, row: Any) -> Any:
    def hint(rows: Array, row: int) -> None:
        for line in range(_LINES):
            _prefetch(rows, row * rows.strides[0] + line * _LINE)

    return hint
