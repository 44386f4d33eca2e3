"""Operators that move elements. Their oracle is TFLM, else LiteRT, else a line of NumPy."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT32
from onert_py.ops.movement.scatter import SCATTERED_TYPES
from onert_py.ops.movement.views import MOVABLE_TYPES
from tests.support.models import T, const, one_op_model
from tests.support.oracles import definition, litert, tflm
from tests.support.table import Case, activation, case, random_shape, random_values

F32_S8 = (FLOAT32, INT8)
F32_S8_S16 = (*F32_S8, INT16)
SIGNED = (*F32_S8_S16, INT32)
COMMON = (*F32_S8, UINT8, INT32, INT64)


def moved(op, inputs, like, function, *, in_tflm=(), in_litert=COMMON, runs=None, **options):
    """A case with outputs typed `like` a tensor, and shaped like `function` of the fed inputs."""
    fed = [np.zeros(x.shape, x.dtype) for x in inputs if x.data is None]
    (results,) = definition(function)(None, runs[:1] if runs else [fed])
    outputs = [replace(like, shape=result.shape, data=None) for result in results]
    dtype = np.dtype(like.dtype)
    oracle = tflm if dtype in in_tflm else litert if dtype in in_litert else definition(function)
    return Case(one_op_model(op, inputs, outputs, **options), oracle, runs)


def tensor(rng, dtype, rank=None):
    return activation(rng, dtype, random_shape(rng, rank))


def any_axis(rng, rank):
    return int(rng.integers(-rank, rank))


def resized(x, axis, size):
    shape = list(x.shape)
    shape[axis] = int(size)
    return replace(x, shape=tuple(shape))


def fed(rng, *tensors, **chosen):
    """Two runs on random values; `chosen` maps "at<position>" to a function that draws that input."""
    return [
        [
            np.asarray(chosen[f"at{i}"](), x.dtype)
            if f"at{i}" in chosen
            else random_values(rng, x.dtype, x.shape)
            for i, x in enumerate(tensors)
        ]
        for _ in range(2)
    ]


@case("RESHAPE", *MOVABLE_TYPES)
def reshape(rng, dtype):
    x = tensor(rng, dtype)
    shape = [*rng.permutation(x.shape).tolist(), 1]
    shape[rng.integers(len(shape))] = -1
    return moved("RESHAPE", [x, const(shape)], x, lambda v: v.reshape(shape), in_tflm=SIGNED)


@case("RESHAPE", FLOAT32)
def reshape_by_option(rng, dtype):
    x = tensor(rng, dtype)
    return moved("RESHAPE", [x], x, lambda v: v.reshape(-1, 1), new_shape=[-1, 1])


@case("SQUEEZE", *MOVABLE_TYPES)
def squeeze(rng, dtype):
    x = activation(rng, dtype, (1, *random_shape(rng, 2, most=2), 1))
    axes = [[], [0], [-1], [0, 3]][rng.integers(4)]
    return moved(
        "SQUEEZE", [x], x, lambda v: v.squeeze(tuple(axes) or None), in_tflm=SIGNED, squeeze_dims=axes
    )


@case("EXPAND_DIMS", *MOVABLE_TYPES)
def expand_dims(rng, dtype):
    x = tensor(rng, dtype)
    axis = any_axis(rng, len(x.shape) + 1)
    return moved("EXPAND_DIMS", [x, const(axis)], x, lambda v: np.expand_dims(v, axis), in_tflm=F32_S8_S16)


@case("CONCATENATION", *MOVABLE_TYPES)
def concatenation(rng, dtype):
    x = tensor(rng, dtype)
    axis = any_axis(rng, len(x.shape))
    parts = [resized(x, axis, size) for size in random_shape(rng)]
    in_tflm = (*SIGNED, INT64, BOOL)
    return moved("CONCATENATION", parts, x, lambda *v: np.concatenate(v, axis), in_tflm=in_tflm, axis=axis)


@case("CONCATENATION", UINT8)
def concatenation_of_other_scales(rng, dtype):
    y = tensor(rng, dtype, 3)
    parts = [activation(rng, dtype, y.shape), y, activation(rng, dtype, y.shape)]
    return moved("CONCATENATION", parts, y, lambda *v: np.concatenate(v, 1), axis=1)


@case("CONCATENATION", INT8, INT16)
def concatenation_requantizes_signed_values(rng, dtype):
    parts, y = [activation(rng, dtype, (2, 50)) for _ in range(2)], activation(rng, dtype, (4, 50))

    def function(*quantized):
        real = np.concatenate(
            [(v.astype(float) - x.zero_point) * x.scale for v, x in zip(quantized, parts, strict=True)]
        )
        return outputs_of(real, y)

    return replace(moved("CONCATENATION", parts, y, function, in_litert=(), dialect="circle"), steps=1)


def outputs_of(real, y):
    bounds = np.iinfo(y.dtype)
    return np.clip(np.round(real / y.scale) + y.zero_point, bounds.min, bounds.max).astype(y.dtype)


@case("PACK", *MOVABLE_TYPES)
def pack(rng, dtype):
    x = tensor(rng, dtype, rng.integers(4))
    axis, parts = any_axis(rng, len(x.shape) + 1), [replace(x) for _ in range(rng.integers(1, 4))]
    options = {"axis": axis, "values_count": len(parts)}
    return moved("PACK", parts, x, lambda *v: np.stack(v, axis), in_tflm=(*SIGNED, INT64), **options)


@case("UNPACK", *MOVABLE_TYPES)
def unpack(rng, dtype):
    x = tensor(rng, dtype)
    axis = any_axis(rng, len(x.shape))

    def function(v):
        return [np.asarray(part) for part in np.moveaxis(v, axis, 0)]

    return moved("UNPACK", [x], x, function, in_tflm=SIGNED, in_litert=[UINT8], axis=axis, num=x.shape[axis])


@case("SPLIT", *MOVABLE_TYPES)
def split(rng, dtype):
    x, count = tensor(rng, dtype), int(rng.integers(1, 5))
    axis = any_axis(rng, len(x.shape))
    x = resized(x, axis, x.shape[axis] * count)
    inputs = [const(axis), x]
    return moved("SPLIT", inputs, x, lambda v: np.split(v, count, axis), in_tflm=SIGNED, num_splits=count)


@case("SPLIT_V", *MOVABLE_TYPES)
def split_v(rng, dtype):
    x, sizes = tensor(rng, dtype), list(random_shape(rng))
    axis, edges = any_axis(rng, len(x.shape)), np.cumsum(sizes)
    x = resized(x, axis, edges[-1])
    sizes[rng.integers(len(sizes))] = -1
    inputs, options = [x, const(sizes), const(axis)], {"num_splits": len(sizes)}
    return moved("SPLIT_V", inputs, x, lambda v: np.split(v, edges[:-1], axis), in_tflm=SIGNED, **options)


@case("STRIDED_SLICE", *MOVABLE_TYPES)
def strided_slice(rng, dtype):
    x = tensor(rng, dtype)
    index, entries = [], []
    masks = dict.fromkeys(["begin_mask", "end_mask", "shrink_axis_mask"], 0)
    for axis, size in enumerate(x.shape):
        start, stride = any_axis(rng, size), int(rng.choice([1, 1, 2, 3, -1, -2]))
        stop = start % size + int(rng.integers(1, 8) * np.sign(stride))
        stop = stop if stop >= 0 else -size - 1
        no_start, no_stop, shrinks = (rng.random(3) < 0.3).tolist()
        if shrinks:
            no_start, no_stop, stop, stride = False, False, start + 1, 1
        for name, bit in zip(masks, (no_start, no_stop, shrinks), strict=True):
            masks[name] |= bit << axis
        entries.append((start, stop, stride))
        index.append(
            start if shrinks else slice(None if no_start else start, None if no_stop else stop, stride)
        )
    inputs = [x, *map(const, zip(*entries, strict=True))]
    return moved("STRIDED_SLICE", inputs, x, lambda v: v[tuple(index)], in_tflm=(*SIGNED, BOOL), **masks)


@case("STRIDED_SLICE", FLOAT32)
def strided_slice_with_ellipsis_and_new_axis(rng, dtype):
    x = tensor(rng, dtype, 4)
    inputs = [x, const([0, 0, -1]), const([0, 0, 0]), const([1, 1, 1])]
    masks = {"new_axis_mask": 1, "ellipsis_mask": 2, "shrink_axis_mask": 4}
    return moved("STRIDED_SLICE", inputs, x, lambda v: v[None, ..., -1], **masks)


def random_box(rng, shape):
    sizes = rng.integers(1, np.add(shape, 1))
    return lambda: rng.integers(0, np.subtract(shape, sizes) + 1), sizes


def boxed(starts, sizes):
    return tuple(map(slice, starts, np.add(starts, sizes)))


@case("SLICE", *MOVABLE_TYPES)
def slice_at_constant(rng, dtype):
    x = tensor(rng, dtype, rng.integers(1, 6))
    draw, sizes = random_box(rng, x.shape)
    starts, index_type = draw(), rng.choice([np.int32, np.int64])
    inputs = [x, const(starts, index_type), const(np.where(starts + sizes == x.shape, -1, sizes), index_type)]
    return moved("SLICE", inputs, x, lambda v: v[boxed(starts, sizes)], in_tflm=(*SIGNED, BOOL))


@case("SLICE", FLOAT32, INT8)
def slice_at_data(rng, dtype):
    x = tensor(rng, dtype)
    begin, (draw, sizes) = T(INT32, (len(x.shape),)), random_box(rng, x.shape)
    inputs, runs = [x, begin, const(sizes, INT32)], fed(rng, x, begin, at1=draw)
    return moved("SLICE", inputs, x, lambda v, starts: v[boxed(starts, sizes)], in_tflm=F32_S8, runs=runs)


@case("DYNAMIC_UPDATE_SLICE", *MOVABLE_TYPES)
def dynamic_update_slice(rng, dtype):
    x = tensor(rng, dtype)
    update = replace(x, shape=tuple(random_box(rng, x.shape)[1]))
    inputs = [x, update, T(rng.choice([np.int32, np.int64]), (len(x.shape),))]

    def function(v, new, starts):
        result = v.copy()
        result[boxed(np.clip(starts, 0, np.subtract(v.shape, new.shape)), new.shape)] = new
        return result

    runs = fed(rng, *inputs, at2=lambda: rng.integers(-2, 6, len(x.shape)))
    return moved("DYNAMIC_UPDATE_SLICE", inputs, x, function, in_tflm=SIGNED, in_litert=[INT64], runs=runs)


@case(["PAD", "PADV2"], *MOVABLE_TYPES)
def pad(rng, dtype, op):
    x = tensor(rng, dtype, rng.integers(1, 6))
    amounts = rng.integers(0, 3, (len(x.shape), 2)) * rng.integers(0, 2, (len(x.shape), 1))
    inputs, value = [x, const(amounts, INT32)], x.zero_point
    if op == "PADV2":
        value = random_values(rng, dtype, ())
        inputs.append(replace(x, shape=(), data=value))
    return moved(op, inputs, x, lambda v: np.pad(v, amounts, constant_values=value), in_tflm=SIGNED)


@case("PADV2", FLOAT32)
def pad_with_data(rng, dtype):
    x = tensor(rng, dtype, 3)
    amounts = rng.integers(0, 3, (3, 2))
    inputs = [x, const(amounts, INT32), T(dtype, (1,))]
    return moved("PADV2", inputs, x, lambda v, value: np.pad(v, amounts), in_tflm=[FLOAT32])


@case("MIRROR_PAD", *MOVABLE_TYPES)
def mirror_pad(rng, dtype):
    x, mode = tensor(rng, dtype), int(rng.integers(2))
    amounts = rng.integers(0, np.add(x.shape, mode), (2, len(x.shape))).T
    inputs, name = [x, const(amounts, rng.choice([np.int32, np.int64]))], ["reflect", "symmetric"][mode]
    return moved("MIRROR_PAD", inputs, x, lambda v: np.pad(v, amounts, name), in_tflm=F32_S8, mode=mode)


@case("TRANSPOSE", *MOVABLE_TYPES)
def transpose(rng, dtype):
    x = activation(rng, dtype, random_shape(rng, rng.integers(2, 6), most=9))
    perm = rng.permutation(len(x.shape))
    return moved("TRANSPOSE", [x, const(perm, INT32)], x, lambda v: v.transpose(perm), in_tflm=F32_S8_S16)


@case("REVERSE_V2", *MOVABLE_TYPES)
def reverse(rng, dtype):
    x = tensor(rng, dtype)
    first = int(rng.integers(len(x.shape)))
    axes = tuple(range(first, rng.integers(first, len(x.shape)) + 1))
    return moved("REVERSE_V2", [x, const(axes)], x, lambda v: np.flip(v, axes), in_tflm=SIGNED)


@case("REVERSE_SEQUENCE", *MOVABLE_TYPES)
def reverse_sequence(rng, dtype):
    x = tensor(rng, dtype, 3)
    batch, sequence, _ = rng.permutation(3).tolist()
    inputs = [x, T(INT32, (x.shape[batch],))]

    def function(v, lengths):
        result = v.copy()
        for row, length in zip(np.moveaxis(result, (batch, sequence), (0, 1)), lengths, strict=True):
            row[:length] = row[:length][::-1].copy()
        return result

    runs = fed(rng, *inputs, at1=lambda: rng.integers(0, x.shape[sequence] + 1, x.shape[batch]))
    in_litert, options = (FLOAT32, UINT8, INT16, INT32, INT64), {"batch_dim": batch, "seq_dim": sequence}
    return moved("REVERSE_SEQUENCE", inputs, x, function, in_litert=in_litert, runs=runs, **options)


@case("BROADCAST_TO", *MOVABLE_TYPES)
def broadcast_to(rng, dtype):
    shape = random_shape(rng)
    x = activation(rng, dtype, [size if rng.random() < 0.5 else 1 for size in shape[rng.integers(2) :]])
    options = {"in_tflm": (*SIGNED, UINT8, INT64, BOOL), "in_litert": ()}
    return moved("BROADCAST_TO", [x, const(shape)], x, lambda v: np.broadcast_to(v, shape), **options)


@case("TILE", *MOVABLE_TYPES)
def tile(rng, dtype):
    x = tensor(rng, dtype)
    multiples = random_shape(rng, len(x.shape), most=3)
    return moved("TILE", [x, const(multiples)], x, lambda v: np.tile(v, multiples))


@case(["SPACE_TO_DEPTH", "DEPTH_TO_SPACE"], *MOVABLE_TYPES)
def depth_blocks(rng, dtype, op):
    (n, h, w, c), b = random_shape(rng, 4, most=3), int(rng.integers(1, 4))
    spatial, deep = (n, h * b, w * b, c), (n, h, w, b * b * c)
    forward = op == "SPACE_TO_DEPTH"
    x = activation(rng, dtype, spatial if forward else deep)

    def function(v):
        blocks = v.reshape((n, h, b, w, b, c) if forward else (n, h, w, b, b, c))
        return blocks.swapaxes(2, 3).reshape(deep if forward else spatial)

    return moved(op, [x], x, function, in_tflm=F32_S8, block_size=b)


def random_blocks(rng):
    """The batched and the spatial shape, the blocks, the margins, and each block offset's index."""
    axes = rng.integers(1, 3)
    blocks, counts = rng.integers(1, 5, axes), rng.integers(1, 5, axes)
    margins = rng.integers(0, (blocks * counts + 1) // 2, (2, axes)).T
    batches, depth = random_shape(rng, 2, most=3)
    batched = (batches * blocks.prod(), *counts, depth)
    spatial = (batches, *(blocks * counts - margins.sum(axis=1)), depth)
    offsets = [(slice(None), *map(slice, first, [None] * axes, blocks)) for first in np.ndindex(*blocks)]
    return batched, spatial, blocks, margins, offsets


@case("SPACE_TO_BATCH_ND", *MOVABLE_TYPES)
def space_to_batch(rng, dtype):
    _, spatial, blocks, margins, offsets = random_blocks(rng)
    x = activation(rng, dtype, spatial)

    def function(v):
        padded = np.pad(v, [(0, 0), *margins, (0, 0)], constant_values=x.zero_point)
        return np.concatenate([padded[offset] for offset in offsets])

    # TFLM does not pad with the zero point, so LiteRT judges the quantized values.
    inputs = [x, const(blocks, INT32), const(margins, INT32)]
    return moved("SPACE_TO_BATCH_ND", inputs, x, function, in_tflm=[FLOAT32])


@case("BATCH_TO_SPACE_ND", *MOVABLE_TYPES)
def batch_to_space(rng, dtype):
    batched, spatial, blocks, margins, offsets = random_blocks(rng)
    x = activation(rng, dtype, batched)

    def function(v):
        whole = np.zeros((spatial[0], *(blocks * batched[1:-1]), spatial[-1]), dtype)
        for offset, part in zip(offsets, np.split(v, len(offsets)), strict=True):
            whole[offset] = part
        return whole[:, *boxed(margins[:, 0], spatial[1:-1])]

    inputs = [x, const(blocks, INT32), const(margins, INT32)]
    return moved("BATCH_TO_SPACE_ND", inputs, x, function, in_tflm=F32_S8)


@case("SHAPE", *MOVABLE_TYPES)
def shape(rng, dtype):
    x = tensor(rng, dtype)
    return Case(one_op_model("SHAPE", [x], T(INT32, (len(x.shape),)), out_type=2), litert)


@case("RANK", *MOVABLE_TYPES)
def rank(rng, dtype):
    return Case(one_op_model("RANK", [tensor(rng, dtype, rng.integers(5))], T(INT32, ())), litert)


@case("BROADCAST_ARGS", INT32, INT64)
def broadcast_args(rng, dtype):
    shape = np.array(random_shape(rng, 4))
    inputs = [T(dtype, (4,)), T(dtype, (3,))]
    runs = fed(
        rng,
        *inputs,
        at0=lambda: shape ** rng.integers(0, 2, 4),
        at1=lambda: shape[1:] ** rng.integers(0, 2, 3),
    )
    return Case(one_op_model("BROADCAST_ARGS", inputs, T(dtype, (4,))), tflm, runs)


@case("FILL", *MOVABLE_TYPES)
def fill(rng, dtype):
    value, shape = activation(rng, dtype, ()), random_shape(rng)
    options = {"in_tflm": (*F32_S8, INT32), "in_litert": (INT16, INT64, BOOL)}
    return moved("FILL", [const(shape), value], value, lambda v: np.full(shape, v), **options)


@case("ZEROS_LIKE", *MOVABLE_TYPES)
def zeros_like(rng, dtype):
    x = tensor(rng, dtype)
    options = {"in_tflm": (FLOAT32, INT32, INT64), "in_litert": ()}
    return moved("ZEROS_LIKE", [x], x, lambda v: np.full_like(v, x.zero_point), **options)


@case("RANGE", FLOAT32, INT32, INT64)
def range_from_data(rng, dtype):
    def draw():
        start, delta = rng.uniform(-50, 50), rng.uniform(1, 5) * rng.choice([-1, 1])
        return [
            np.asarray(value).astype(dtype) for value in (start, start + delta * rng.uniform(1, 40), delta)
        ]

    return Case(
        one_op_model("RANGE", [T(dtype, ()) for _ in range(3)], T(dtype, (1,))), litert, [draw(), draw()]
    )


@case("RANGE", FLOAT32, INT32, INT64)
def range_of_constants(rng, dtype):
    start, delta, count = rng.integers(1, 20, 3)
    inputs = [const(value, dtype) for value in (start, start + delta * count, delta)]
    return Case(one_op_model("RANGE", inputs, T(dtype, (count,))), litert)


@case("BROADCAST_ARGS", INT32, INT64)
def broadcast_args_of_constants(rng, dtype):
    a, b = random_shape(rng, 2)
    inputs = [const([a, 1], dtype), const([b], dtype)]
    return Case(one_op_model("BROADCAST_ARGS", inputs, T(dtype, (2,))))


@case("GATHER", *MOVABLE_TYPES)
def gather(rng, dtype):
    x = tensor(rng, dtype, rng.integers(1, 4))
    axis = any_axis(rng, len(x.shape))
    shared = int(rng.integers(axis % len(x.shape) + 1))
    indices = T(INT32, (*x.shape[:shared], *random_shape(rng, rng.integers(3))))

    def function(v, places, shared=shared):
        if shared:
            return np.stack([function(*pair, shared - 1) for pair in zip(v, places, strict=True)])
        return np.take(v, places, axis % len(x.shape) - len(x.shape))

    runs = fed(rng, x, indices, at1=lambda: rng.integers(0, x.shape[axis], indices.shape))
    return moved("GATHER", [x, indices], x, function, in_tflm=F32_S8, runs=runs, axis=axis, batch_dims=shared)


@case("GATHER", FLOAT32)
def gather_counts_from_the_end(rng, dtype):
    x, indices = tensor(rng, dtype, 2), T(INT64, (9,))
    runs = fed(rng, x, indices, at1=lambda: rng.integers(-x.shape[1], x.shape[1], 9))
    options = {"in_litert": (), "dialect": "circle", "axis": 1}
    return moved("GATHER", [x, indices], x, lambda v, places: v[:, places], runs=runs, **options)


@case("GATHER", UINT8)
def gather_from_uint4_rows_to_int16(rng, dtype):
    quantized, scales, zero_points = (
        rng.integers(0, 16, (7, 5)),
        rng.uniform(0.1, 0.2, 7),
        rng.integers(0, 16, 7),
    )
    table = const(quantized, dtype, scale=scales, zero_point=zero_points, stored="UINT4")
    indices, y = T(INT64, (2, 6)), activation(rng, INT16, (), span=6)
    recoded = outputs_of((quantized - zero_points[:, None]) * scales[:, None], y)
    runs = fed(rng, indices, at0=lambda: rng.integers(0, 7, (2, 6)))
    return replace(
        moved("GATHER", [table, indices], y, recoded.__getitem__, runs=runs, dialect="circle"), steps=1
    )


@case("GATHER_ND", *MOVABLE_TYPES)
def gather_nd(rng, dtype):
    x = tensor(rng, dtype)
    depth = rng.integers(1, len(x.shape) + 1)
    indices = T(INT32, (*random_shape(rng, rng.integers(1, 3)), depth))
    runs = fed(rng, x, indices, at1=lambda: rng.integers(0, x.shape[:depth], indices.shape))
    return moved(
        "GATHER_ND",
        [x, indices],
        x,
        lambda v, places: v[*np.moveaxis(places, -1, 0)],
        in_tflm=F32_S8,
        runs=runs,
    )


@case("EMBEDDING_LOOKUP", *MOVABLE_TYPES)
def embedding_lookup(rng, dtype):
    table, indices = tensor(rng, dtype, rng.integers(2, 4)), T(INT32, (5,))
    runs = fed(rng, indices, table, at0=lambda: rng.integers(0, table.shape[0], 5))
    inputs = [indices, table]
    return moved("EMBEDDING_LOOKUP", inputs, table, lambda places, v: v[places], in_tflm=F32_S8, runs=runs)


@case("EMBEDDING_LOOKUP", INT8)
def embedding_lookup_dequantizes_rows(rng, dtype):
    table = const(
        rng.integers(-8, 8, (7, 6)), dtype, scale=rng.uniform(0.01, 1, 7), stored=rng.choice(["INT8", "INT4"])
    )
    indices = T(INT32, (5,))
    runs = fed(rng, indices, at0=lambda: rng.integers(0, 7, 5))
    return Case(one_op_model("EMBEDDING_LOOKUP", [indices, table], T(FLOAT32, (5, 6))), litert, runs)


@case("SCATTER_ND", *SCATTERED_TYPES)
def scatter_nd(rng, dtype):
    shape = random_shape(rng)
    depth = rng.integers(1, len(shape) + 1)
    indices, updates = T(INT32, (5, depth)), activation(rng, dtype, (5, *shape[depth:]))

    def function(places, values):
        result = np.zeros(shape, dtype)
        for row, place in enumerate(places):
            result[*place, ...] += values[row]
        return result

    runs = fed(rng, indices, updates, at0=lambda: rng.integers(0, shape[:depth], indices.shape))
    return moved("SCATTER_ND", [indices, updates, const(shape)], updates, function, runs=runs)


@case("SPARSE_TO_DENSE", *SCATTERED_TYPES)
def sparse_to_dense(rng, dtype):
    shape = random_shape(rng)
    indices = T(INT32, (4, len(shape)) if len(shape) > 1 else (4,))
    values = activation(rng, dtype, [(), (4,)][rng.integers(2)])
    default = replace(values, shape=())

    def function(places, given, rest):
        result = np.full(shape, rest)
        result[*places.reshape(4, -1).T] = given
        return result

    runs = fed(rng, indices, values, default, at0=lambda: rng.integers(0, shape, indices.shape))
    inputs = [indices, const(shape), values, default]
    return moved("SPARSE_TO_DENSE", inputs, values, function, runs=runs, validate_indices=False)


@case("ONE_HOT", *SCATTERED_TYPES)
def one_hot(rng, dtype):
    indices, on = T(INT32, random_shape(rng, rng.integers(4))), activation(rng, dtype, ())
    axis, off = int(rng.integers(-1, len(indices.shape) + 1)), replace(on)

    def function(places, hot, cold):
        return np.stack([np.where(places == value, hot, cold) for value in range(5)], axis)

    runs = fed(rng, indices, on, off, at0=lambda: rng.integers(-1, 7, indices.shape))
    inputs, in_litert = [indices, const(5), on, off], (FLOAT32, INT32, INT64, BOOL)
    return moved("ONE_HOT", inputs, on, function, in_litert=in_litert, runs=runs, axis=axis)


@case("WHERE", BOOL, FLOAT32, INT8, UINT8, INT32, UINT32, INT64)
def where(rng, dtype):
    x = T(dtype, (*random_shape(rng, rng.integers(3)), 40))
    runs = fed(rng, x, at0=lambda: random_values(rng, dtype, x.shape) * (rng.random(x.shape) < 0.8))
    return Case(one_op_model("WHERE", [x], T(INT64, (1, len(x.shape)))), litert, runs)


@case(["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"], FLOAT32, INT8, UINT8, INT16)
def resize(rng, dtype, op):
    x = activation(rng, dtype, (rng.integers(1, 3), *random_shape(rng, 2, most=12), rng.integers(1, 20)))
    size = random_shape(rng, 2, most=24)
    mode = rng.integers(3 if op == "RESIZE_BILINEAR" else 4)
    y = replace(x, shape=(x.shape[0], *size, x.shape[3]))
    model = one_op_model(
        op, [x, const(size)], y, align_corners=bool(mode & 1), half_pixel_centers=bool(mode & 2)
    )
    return Case(model, tflm if dtype in (F32_S8 if op == "RESIZE_BILINEAR" else F32_S8_S16) else litert)
