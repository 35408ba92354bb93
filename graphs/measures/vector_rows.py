"""LLVM intrinsics on rows of up to a cache line, which each take one vector instruction where there is one."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from crawlrank.graphs.arrays.kernel import Array

LINE = 64  # bytes
WIDTHS = 64, 32, 16  # of the rows that `greatest_bytes` takes
LOOK_AHEAD = 24  # rows that are on their way from memory while one is used

_BYTE = ir.IntType(8)
_INT = ir.IntType(32)
_WORD = ir.IntType(64)
_WORDS = ir.VectorType(_WORD, 8)


def aligned_zeros(size: int) -> Array:
    """Bytes that start on a cache line, so that no row lies in two."""
    room = np.zeros(size + LINE, np.uint8)
    start = -room.ctypes.data % LINE
    return room[start : start + size]


def _pointer(context: Any, builder: Any, array: Any, index: Any, kind: Any) -> Any:
    """To the row `index` of an array that is taken as rows of the type `kind`."""
    if context.enable_boundscheck:
        size = builder.mul(array.nitems, array.itemsize)
        cgutils.do_boundscheck(context, builder, index, builder.udiv(size, _WORD(context.get_abi_sizeof(kind))))
    return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [index])


def _array(context: Any, builder: Any, signature: Any, arguments: Any, place: int) -> Any:
    return context.make_array(signature.args[place])(context, builder, arguments[place])


@intrinsic
def bit_count(_typing: Any, word: Any) -> Any:
    """Of a `uint64`."""
    return types.uint64(types.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def add_bits(_typing: Any, target: Any, target_row: Any, source: Any, source_row: Any) -> Any:
    """`target[target_row] |= source[source_row]`, for rows of eight `uint64`. Return whether the target was all 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        into, out_of = (
            _pointer(context, builder, _array(context, builder, signature, arguments, at), arguments[at + 1], _WORDS)
            for at in (0, 2)
        )
        before = builder.load(into, align=8)
        builder.store(builder.or_(before, builder.load(out_of, align=8)), into, align=8)
        nonzero_words = builder.bitcast(builder.icmp_unsigned("!=", before, _WORDS(None)), _BYTE)
        return builder.icmp_unsigned("==", nonzero_words, _BYTE(0))

    return types.boolean(target, types.int64, source, types.int64), emit


@intrinsic
def take_new_bits(_typing: Any, arriving: Any, seen: Any, row: Any, fresh: Any, fresh_row: Any) -> Any:
    """Put `arriving[row] & ~seen[row]` in `fresh[fresh_row]`, add it to `seen[row]`, and return its number of bits.

    `arriving[row]` is cleared. Rows are eight `uint64`.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arriving, seen, fresh = (
            _pointer(context, builder, _array(context, builder, signature, arguments, at), arguments[row_at], _WORDS)
            for at, row_at in ((0, 2), (1, 2), (3, 4))
        )
        before = builder.load(seen, align=8)
        after = builder.or_(before, builder.load(arriving, align=8))
        new = builder.xor(before, after)
        for value, pointer in (_WORDS(None), arriving), (after, seen), (new, fresh):
            builder.store(value, pointer, align=8)
        count = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_WORDS, [_WORDS]), "llvm.ctpop.v8i64")
        add_up = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_WORD, [_WORDS]), "llvm.vector.reduce.add.v8i64"
        )
        return builder.call(add_up, [builder.call(count, [new])])

    return types.int64(arriving, seen, types.int64, fresh, types.int64), emit


@intrinsic
def greatest_bytes(_typing: Any, rows: Any, listed: Any, start: Any, stop: Any, greatest: Any) -> Any:
    """`greatest[:] = rows[listed[start:stop]].max(axis=0)`, for rows of bytes as long as one of `WIDTHS`.

    `listed` is of `uint32`, and goes on for `LOOK_AHEAD` entries after `stop`, whose rows are prefetched.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, listed, greatest = (_array(context, builder, signature, arguments, place) for place in (0, 1, 4))
        prefetch_type = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INT, _INT, _INT])
        prefetch = cgutils.get_or_insert_function(builder.module, prefetch_type, "llvm.prefetch.p0")

        def listed_at(place: Any) -> Any:
            return builder.zext(builder.load(_pointer(context, builder, listed, place, _INT)), _WORD)

        for width in WIDTHS:
            vector = ir.VectorType(_BYTE, width)
            so_far = cgutils.alloca_once(builder, vector)
            with builder.if_then(builder.icmp_unsigned("==", greatest.nitems, _WORD(width))):
                builder.store(vector(None), so_far)
                with cgutils.for_range(builder, arguments[3], start=arguments[2]) as loop:
                    later = builder.mul(listed_at(builder.add(loop.index, _WORD(LOOK_AHEAD))), _WORD(width))
                    builder.call(prefetch, [builder.gep(rows.data, [later]), _INT(0), _INT(3), _INT(1)])
                    row = builder.load(_pointer(context, builder, rows, listed_at(loop.index), vector), align=1)
                    before = builder.load(so_far)
                    builder.store(builder.select(builder.icmp_unsigned(">", row, before), row, before), so_far)
                builder.store(builder.load(so_far), _pointer(context, builder, greatest, _WORD(0), vector), align=1)

    return types.void(rows, listed, types.int64, types.int64, greatest), emit
