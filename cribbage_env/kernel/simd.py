"""Writing many bytes in one instruction, which numba does not do for loops as short as these.

Each function's Python body says what it does, and is what runs under NUMBA_DISABLE_JIT.
"""

from typing import Any

from llvmlite import ir
from numba.core import config, types
from numba.extending import intrinsic, overload

from cribbage_env.kernel.state import Array

_INLINED = {"_nrt": False, "forceinline": True}
_BYTE, _INT, _LONG = map(ir.IntType, (8, 32, 64))
_WIDEST = 32
_LINE, _LINES = 64, 8  # The bytes of a cache line, and about how many a game's row has.


def write_bits(bits: int, length: int, out: Array, at: int) -> None:
    """Write the lowest bits as zeros and ones, from `out[at]` on. `length` must be a constant."""
    for place in range(length):
        out[at + place] = (int(bits) >> place) & 1


def write_row(table: Array, row: int, width: int, out: Array, at: int) -> None:
    """Copy a row of a table, from `out[at]` on. `width` is the table's, and must be a constant."""
    for place in range(width):
        out[at + place] = table[row, place]


def prefetch(rows: Array, row: int) -> None:
    """Start loading a row into the processor's cache. It may lie past the array's end."""


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _write_bits(typer: Any, bits: Any, length: Any, out: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        # Vectors whose length is no power of two compile badly, so two shorter ones overlap.
        width = min(1 << (length.literal_value.bit_length() - 1), _WIDEST)
        vector = ir.VectorType(_BYTE, width)
        which_byte = ir.VectorType(_INT, width)([i // 8 for i in range(width)])
        which_bit = vector([1 << (i % 8) for i in range(width)])
        for first in map(_LONG, (0, length.literal_value - width)):
            word = builder.bitcast(builder.lshr(args[0], first), ir.VectorType(_BYTE, 8))
            picked = builder.and_(builder.shuffle_vector(word, word, which_byte), which_bit)
            ones = builder.zext(builder.icmp_unsigned("==", picked, which_bit), vector)
            start = builder.add(args[3], first)
            builder.store(ones, _address(context, builder, out, args[2], start, vector), align=1)

    return types.void(types.int64, length, out, types.int64), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _write_row(typer: Any, table: Any, row: Any, width: Any, out: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(_BYTE, width.literal_value)
        start = builder.mul(args[1], _LONG(width.literal_value))
        found = builder.load(_address(context, builder, table, args[0], start, vector), align=1)
        builder.store(found, _address(context, builder, out, args[3], args[4], vector), align=1)

    return types.void(table, types.int64, width, out, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typer: Any, rows: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = builder.bitcast(
            context.make_array(rows)(context, builder, args[0]).data, _BYTE.as_pointer()
        )
        kind = ir.FunctionType(ir.VoidType(), [data.type, _INT, _INT, _INT])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [builder.gep(data, [args[1]]), _INT(1), _INT(3), _INT(1)])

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


@overload(prefetch, jit_options=_INLINED, strict=False)  # type: ignore[untyped-decorator]
def _compile_prefetch(rows: Any, row: Any) -> Any:
    def hint(rows: Array, row: int) -> None:
        for line in range(_LINES):
            _prefetch(rows, row * rows.strides[0] + line * _LINE)

    return hint
