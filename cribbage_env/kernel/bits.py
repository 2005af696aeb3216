"""Machine instructions on 64-bit integers, each with a Python twin for NUMBA_DISABLE_JIT."""

from typing import Any

from numba.core import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload


def size(bits: int) -> int:
    """How many bits are set."""
    return int(bits).bit_count()


def lowest(bits: int) -> int:
    """The position of the lowest set bit."""
    return (int(bits) & -int(bits)).bit_length() - 1


def wrapping_multiply(a: int, b: int) -> int:
    """The product's low 64 bits, signed."""
    return (int(a) * int(b) + 2**63) % 2**64 - 2**63


@intrinsic  # type: ignore[untyped-decorator]
def _population(context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, sig, args: builder.ctpop(args[0])


overload(size)(lambda bits: lambda bits: _population(bits))
overload(lowest)(lambda bits: lambda bits: trailing_zeros(bits))
overload(wrapping_multiply)(lambda a, b: lambda a, b: a * b)
