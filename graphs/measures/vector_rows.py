"""LLVM intrinsics on rows of up to a cache line, which each take one vector instruction where there is one."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from crawlrank.graphs.arrays.kernel import Array

LINE = 64  # bytes
WIDTHS = 64, 32, 16  # of the rows that `unite_counters` takes
LOOK_AHEAD = 24  # rows that are on their way from memory while one is used

_FLAGS_BY_GAP = [3, 2, 1, 0, 3, 3, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0]  # see `_united`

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
def unite_counters(_typing: Any, rows: Any, base: Any, listed: Any, start: Any, stop: Any, union: Any) -> Any:
    """Put in `union` that of `rows[base]` and `rows[listed[start:stop]]`. Return whether it differs from the first.

    Rows are counters (see `counters`) as long as `union`, which is one of `WIDTHS`. `listed` is of `uint32`, and goes
    on for `LOOK_AHEAD` entries after `stop`, whose rows are prefetched.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, listed, union = (_array(context, builder, signature, arguments, place) for place in (0, 2, 5))
        _, base, _, start, stop, _ = arguments
        prefetch_type = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INT, _INT, _INT])
        prefetch = cgutils.get_or_insert_function(builder.module, prefetch_type, "llvm.prefetch.p0")

        def listed_at(place: Any) -> Any:
            return builder.zext(builder.load(_pointer(context, builder, listed, place, _INT)), _WORD)

        has_shuffle = _has_byte_shuffle(context)
        differs = cgutils.alloca_once_value(builder, cgutils.false_bit)
        for width in WIDTHS:
            vector = ir.VectorType(_BYTE, width)
            so_far = cgutils.alloca_once(builder, vector)
            with builder.if_then(builder.icmp_unsigned("==", union.nitems, _WORD(width))):
                first = builder.load(_pointer(context, builder, rows, base, vector), align=1)
                builder.store(first, so_far)
                with cgutils.for_range(builder, stop, start=start) as loop:
                    later = builder.mul(listed_at(builder.add(loop.index, _WORD(LOOK_AHEAD))), _WORD(width))
                    builder.call(prefetch, [builder.gep(rows.data, [later]), _INT(0), _INT(3), _INT(1)])
                    row = builder.load(_pointer(context, builder, rows, listed_at(loop.index), vector), align=1)
                    builder.store(_united(builder, builder.load(so_far), row, has_shuffle), so_far)
                last = builder.load(so_far)
                builder.store(last, _pointer(context, builder, union, _WORD(0), vector), align=1)
                unequal = builder.bitcast(builder.icmp_unsigned("!=", first, last), ir.IntType(width))
                builder.store(builder.icmp_unsigned("!=", unequal, unequal.type(0)), differs)
        return builder.load(differs)

    return types.boolean(rows, types.int64, listed, types.int64, types.int64, union), emit


def _has_byte_shuffle(context: Any) -> bool:
    _, _, features = context.codegen().magic_tuple()
    return "+avx2" in features.split(",")


def _united(builder: Any, one: Any, other: Any, has_shuffle: bool) -> Any:
    """The higher of each two registers, with the flags that the lower one gives it.

    Those are `((4 | low & 3) >> levels_apart) & 3`, but processors cannot shift each byte by its own count. So they
    are looked up by the gap, which is 4 * levels_apart + 3 - the lower one's flags.
    """

    def least(left: Any, right: Any) -> Any:
        return builder.select(builder.icmp_unsigned("<", left, right), left, right)

    high = builder.select(builder.icmp_unsigned(">", one, other), one, other)
    gap = builder.sub(builder.or_(high, _each(one, 3)), least(one, other))
    if not has_shuffle:
        return builder.or_(high, _flags_by_comparing(builder, gap))
    return builder.or_(high, _flags_by_shuffle(builder, least(gap, _each(one, len(_FLAGS_BY_GAP) - 1))))


def _flags_by_shuffle(builder: Any, gap: Any) -> Any:
    """x86 looks up 16 or 32 bytes in one instruction."""
    width = gap.type.count

    def picked(first: Any, second: Any, places: range) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(places))(list(places)))

    if width == 64:
        low, high = (_flags_by_shuffle(builder, picked(gap, gap, range(start, start + 32))) for start in (0, 32))
        return picked(low, high, range(64))
    name = "llvm.x86.avx2.pshuf.b" if width == 32 else "llvm.x86.ssse3.pshuf.b.128"
    shuffle = cgutils.get_or_insert_function(builder.module, ir.FunctionType(gap.type, [gap.type] * 2), name)
    return builder.call(shuffle, [gap.type(_FLAGS_BY_GAP * (width // 16)), gap])


def _flags_by_comparing(builder: Any, gap: Any) -> Any:
    """The same on any processor, in three times the instructions."""

    def is_below(limit: int) -> Any:
        return builder.icmp_unsigned("<", gap, _each(gap, limit))

    flags = _each(gap, 0)
    for limit in 12, 8, 6:
        flags = builder.select(is_below(limit), _each(gap, _FLAGS_BY_GAP[limit - 1]), flags)
    return builder.select(is_below(4), builder.sub(_each(gap, 3), gap), flags)


def _each(like: Any, value: int) -> Any:
    return like.type([value] * like.type.count)
