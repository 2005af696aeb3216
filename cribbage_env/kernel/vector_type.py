"""Teaches numba a vector type and its operators, and helps simd.py to write LLVM code for it."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
_BIT, BYTE, INT, LONG = map(ir.IntType, (1, 8, 32, 64))
_LANE_TYPES = {types.boolean: _BIT, types.int32: INT, types.float32: ir.FloatType()}


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(_LANE_TYPES[kind.dtype], LANES))


_MASK, INTS, FLOATS = map(_VectorType, _LANE_TYPES)
NUMBERS = ir.VectorType(INT, LANES)(list(range(LANES)))


def common(*kinds: Any) -> _VectorType:
    """The vector that holds the numbers of all these arrays, vectors and scalars."""
    floats = any(isinstance(getattr(kind, "dtype", kind), types.Float) for kind in kinds)
    return FLOATS if floats else INTS


class Call:
    """One call that is being compiled. Its methods take the positions of arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context = context
        self.builder = builder
        self.kinds = signature.args
        self.result = signature.return_type
        self.values = values

    def number(self, position: int, dtype: Any = types.int64) -> Any:
        return self.context.cast(self.builder, self.values[position], self.kinds[position], dtype)

    def vector(self, position: int, wanted: _VectorType) -> Any:
        """A vector of the wanted type. A number goes into every lane."""
        kind = self.kinds[position]
        if isinstance(kind, _VectorType):
            return self.converted(self.values[position], kind.dtype, wanted.dtype)
        return self.in_every_lane(self.number(position, wanted.dtype))

    def in_every_lane(self, number: Any) -> Any:
        first = self.builder.insert_element(ir.VectorType(number.type, LANES)(None), number, INT(0))
        return self.builder.shuffle_vector(first, first, NUMBERS.type(None))

    def converted(self, vector: Any, dtype: Any, wanted: Any) -> Any:
        target = ir.VectorType(self.context.get_value_type(wanted), LANES)
        if dtype == wanted:
            return vector
        if isinstance(dtype, types.Float):
            truncate = self.builder.fptosi if wanted.signed else self.builder.fptoui
            return truncate(vector, target)
        if isinstance(wanted, types.Float):
            return self.builder.sitofp(vector, target)
        widen = self.builder.sext if dtype.signed else self.builder.zext
        return widen(vector, target)

    def array(self, position: int) -> Any:
        kind = self.kinds[position]
        return self.context.make_array(kind)(self.context, self.builder, self.values[position])

    def check_bounds(self, array: Any, index: Any) -> None:
        if self.context.enable_boundscheck:
            cgutils.do_boundscheck(self.context, self.builder, index, array.nitems)

    def address(self, position: int, at: Any, count: Any, lanes: int = LANES) -> Any:
        """Of a vector in an array, of which the first `count` lanes will be used."""
        if self.kinds[position].layout != "C":
            raise TypeError("vectors need a contiguous array")
        array = self.array(position)
        self.check_bounds(array, at)
        self.check_bounds(array, self.builder.add(at, self.builder.sub(count, LONG(1))))
        vector = ir.VectorType(self.context.get_data_type(self.kinds[position].dtype), lanes)
        return self.builder.bitcast(self.builder.gep(array.data, [at]), vector.as_pointer())

    def count(self, position: int) -> Any:
        """A number of lanes, cut down to as many as there are."""
        count = self.number(position)
        return self.builder.select(
            self.builder.icmp_signed("<", count, LONG(LANES)), count, LONG(LANES)
        )

    def first_lanes(self, count: Any) -> Any:
        limit = self.in_every_lane(self.builder.trunc(count, INT))
        return self.builder.icmp_signed("<", NUMBERS, limit)

    def intrinsic(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)


_Writer = Callable[[Call], Any]


def compiles(function: Any, result: Callable[..., Any]) -> Callable[[_Writer], _Writer]:
    """Register a writer of a function's LLVM code. `result` gives its type from its arguments'."""

    def register(write: _Writer) -> _Writer:
        type_callable(function)(lambda context: result)
        lower = lower_builtin(function, types.VarArg(types.Any))
        lower(lambda *call: write(Call(*call)))
        return write

    return register


def compare(symbol: str, call: Call) -> Any:
    kind = common(*call.kinds)
    first, second = call.vector(0, kind), call.vector(1, kind)
    if kind == INTS:
        return call.builder.icmp_signed(symbol, first, second)
    if symbol == "!=":  # The one comparison that holds for NaN.
        return call.builder.fcmp_unordered(symbol, first, second)
    return call.builder.fcmp_ordered(symbol, first, second)


def _add_operator(function: Any, result: Callable[..., Any], write: _Writer) -> None:
    def typer(first: Any, second: Any) -> Any:
        has_vector = isinstance(first, _VectorType) or isinstance(second, _VectorType)
        return result(first, second) if has_vector else None

    type_callable(function)(lambda context: typer)
    for operands in ((_VectorType, types.Any), (types.Number, _VectorType)):
        lower_builtin(function, *operands)(lambda *call: write(Call(*call)))


def _arithmetic(for_ints: str, for_floats: str) -> _Writer:
    def write(call: Call) -> Any:
        instruction = getattr(call.builder, for_floats if call.result == FLOATS else for_ints)
        return instruction(call.vector(0, call.result), call.vector(1, call.result))

    return write


def _lane(call: Call) -> Any:
    return call.builder.extract_element(call.values[0], call.number(1))


_add_operator(operator.add, common, _arithmetic("add", "fadd"))
_add_operator(operator.iadd, common, _arithmetic("add", "fadd"))
_add_operator(operator.sub, common, _arithmetic("sub", "fsub"))
_add_operator(operator.mul, common, _arithmetic("mul", "fmul"))
_add_operator(operator.truediv, lambda *_: FLOATS, _arithmetic("", "fdiv"))
_add_operator(operator.lt, lambda *_: _MASK, lambda call: compare("<", call))
_add_operator(operator.gt, lambda *_: _MASK, lambda call: compare(">", call))
_add_operator(operator.eq, lambda *_: _MASK, lambda call: compare("==", call))
_add_operator(operator.ne, lambda *_: _MASK, lambda call: compare("!=", call))
_add_operator(operator.getitem, lambda vector, lane: vector.dtype, _lane)
