"""Vectors for kernels.

numba won't turn "add this leaf to that score" into one instruction, so kernels say it with these
functions. They emit LLVM's portable vectors, which become AVX-512, AVX2 or NEON. Indices are flat
positions in C-contiguous arrays, and nothing checks their bounds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
intrinsic: Any = extending.intrinsic  # Its own type hints count the typing context as an argument.


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of the element that the first two arguments name."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)], inbounds=True)


def _broadcast(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    first = builder.insert_element(
        blank, context.cast(builder, value, given, wanted.dtype), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(
        first, blank, ir.Constant(ir.VectorType(ir.IntType(32), wanted.lanes), None)
    )


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C"


@intrinsic
def peek(_: Any, array: Any, index: Any) -> Any:
    """One element as a 64-bit signed integer, without numba's test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load(_address(context, builder, signature, args))
        return context.cast(builder, value, array.dtype, types.int64)

    return (types.int64(array, index), emit) if _is_flat(array) else None


@intrinsic
def poke(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write one element. Slicing an array instead would count references, on every core at once."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(
            context.cast(builder, args[2], value, array.dtype), _address(context, builder, signature, args)
        )

    return (types.void(array, index, value), emit) if _is_flat(array) else None


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return (types.void(array, index), emit) if _is_flat(array) else None


def _loader(lanes: int) -> Any:
    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pointer = context.get_value_type(signature.return_type).as_pointer()
            return builder.load(
                builder.bitcast(_address(context, builder, signature, args), pointer), align=1
            )

        return (Vector(array.dtype, lanes)(array, index), emit) if _is_flat(array) else None

    return load


load_half, load, load_double = _loader(LANES // 2), _loader(LANES), _loader(2 * LANES)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), args[2].type.as_pointer())
        builder.store(args[2], address, align=1)

    return (
        (types.void(array, index, vector), emit) if _is_flat(array) and array.dtype == vector.dtype else None
    )


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A float32 vector with `value` in every lane."""
    result = Vector(types.float32, LANES)
    return result(value), lambda context, builder, _, args: _broadcast(
        context, builder, args[0], value, result
    )


def _converter(dtype: Any) -> Any:
    @intrinsic
    def convert(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            wanted = context.get_value_type(signature.return_type)
            if dtype == types.float32:
                return (builder.sitofp if vector.dtype.signed else builder.uitofp)(args[0], wanted)
            return builder.trunc(builder.fptosi(args[0], ir.VectorType(ir.IntType(32), vector.lanes)), wanted)

        return Vector(dtype, vector.lanes)(vector), emit

    return convert


# From integers to floats, and from floats that fit to integers, towards zero.
to_float, to_byte, to_short = _converter(types.float32), _converter(types.uint8), _converter(types.int16)


def _lanewise(instruction: Callable[..., Any]) -> Any:
    """An operation on two vectors, or on a vector and a number."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        result = left if isinstance(left, Vector) else right

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            a, b = (
                _broadcast(context, builder, *pair, result) for pair in zip(args, signature.args, strict=True)
            )
            return instruction(builder, a, b, result.dtype == types.float32)

        return result(left, right), emit

    return apply


def _greater(builder: Any, a: Any, b: Any, real: bool) -> Any:
    """Integer vectors are only ever compared as bytes."""
    return builder.fcmp_ordered(">", a, b) if real else builder.icmp_unsigned(">", a, b)


maximum = _lanewise(lambda builder, a, b, real: builder.select(_greater(builder, a, b, real), a, b))
minimum = _lanewise(lambda builder, a, b, real: builder.select(_greater(builder, b, a, real), a, b))
at_least = _lanewise(lambda builder, a, b, _: builder.uitofp(builder.fcmp_ordered(">=", a, b), a.type))
"""1.0 in the lanes where the first is at least the second, and 0.0 elsewhere, NaN included."""


def _define_operator(symbol: Any, on_floats: str, on_integers: str) -> None:
    apply = _lanewise(lambda builder, a, b, real: getattr(builder, on_floats if real else on_integers)(a, b))

    @overload(symbol, strict=False)
    def _(left: Any, right: Any) -> Any:
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: apply(left, right)
        return None


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "sdiv")
_define_operator(operator.and_, "and_", "and_")


def _reducer(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Folds a float vector in halves: a fixed order, so that every processor rounds alike."""

    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value, lanes = args[0], vector.lanes
            while lanes > 1:
                lanes //= 2
                indices = ir.VectorType(ir.IntType(32), lanes)
                low, high = (ir.Constant(indices, list(range(start, start + lanes))) for start in (0, lanes))
                value = combine(
                    builder, *(builder.shuffle_vector(value, value, half) for half in (low, high))
                )
            return builder.extract_element(value, ir.IntType(32)(0))

        return vector.dtype(vector), emit

    return reduce


total = _reducer(lambda builder, a, b: builder.fadd(a, b))
largest = _reducer(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def shuffler(order: Sequence[int]) -> Any:
    """Make the function vector -> vector[order]."""

    @intrinsic
    def shuffle(_: Any, vector: Any) -> Any:
        lanes = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
        return vector(vector), lambda context, builder, _, args: builder.shuffle_vector(
            args[0], args[0], lanes
        )

    return shuffle
