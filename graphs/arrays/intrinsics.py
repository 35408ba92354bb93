"""LLVM intrinsics for kernels: unaligned loads and stores, SIMD comparison, prefetch and bit scans. All are portable.

Like numba's own indexing, they check bounds only under NUMBA_BOUNDSCHECK=1.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic

__all__ = ["leading_zeros", "matches", "prefetch", "put_word", "trailing_zeros", "word_at"]

_BYTE = ir.IntType(8)
_INT = ir.IntType(32)
_WORD = ir.IntType(64)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, to: Any) -> Any:
    """A pointer to `arguments[0][arguments[1]]`, cast to the type `to`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), to.as_pointer())


def _check_bounds(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> None:
    """Check that the byte array `arguments[0]` has `count` bytes from the index `arguments[1]` on."""
    if context.enable_boundscheck:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        for index in arguments[1], builder.add(arguments[1], _WORD(count - 1)):
            cgutils.do_boundscheck(context, builder, index, array.nitems)


@intrinsic
def word_at(_typing: Any, data: Any, place: Any) -> Any:
    """Load `data[place : place + 8]` as one `uint64`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _check_bounds(context, builder, signature, arguments, 8)
        return builder.load(_pointer(context, builder, signature, arguments, _WORD), align=1)

    return types.uint64(data, types.int64), emit


@intrinsic
def put_word(_typing: Any, data: Any, place: Any, word: Any) -> Any:
    """Store a `uint64` in `data[place : place + 8]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _check_bounds(context, builder, signature, arguments, 8)
        builder.store(arguments[2], _pointer(context, builder, signature, arguments, _WORD), align=1)

    return types.void(data, types.int64, types.uint64), emit


@intrinsic
def matches(_typing: Any, data: Any, place: Any, least: Any, most: Any) -> Any:
    """A mask with a bit for each of the 64 bytes from `place`, set where `least <= byte <= most`."""
    vector = ir.VectorType(_BYTE, 64)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _check_bounds(context, builder, signature, arguments, 64)
        found = builder.load(_pointer(context, builder, signature, arguments, vector), align=1)
        firsts = (builder.insert_element(vector(None), value, _INT(0)) for value in arguments[2:])
        low, high = (builder.shuffle_vector(first, first, ir.VectorType(_INT, 64)(None)) for first in firsts)
        return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(found, low), builder.sub(high, low)), _WORD)

    return types.uint64(data, types.int64, types.uint8, types.uint8), emit


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments, _BYTE)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INT(0), _INT(3), _INT(1)])  # for reading, into all cache levels, as data

    return types.void(array, types.int64), emit
