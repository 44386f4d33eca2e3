"""A tensor table and its buffer, as a `Tensor`."""

import math
from dataclasses import replace

import numpy as np

from onert_py.base import arrays
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, OPAQUE, UINT8, Array, DType, Shape
from onert_py.errors import ModelError, UnsupportedError
from onert_py.formats import unsupported
from onert_py.formats.block_scales import has_details
from onert_py.formats.dialects import Dialect
from onert_py.formats.fields import KNOWN_FIELDS
from onert_py.formats.lookup_tables import look_up, table_entries
from onert_py.formats.quick_tables import QuickTable
from onert_py.formats.sparsity import sparse_positions
from onert_py.graph import Quantization, Tensor
from onert_py.limits import Limits

_PLAIN_TYPES = (
    *("BOOL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"),
    *("FLOAT16", "FLOAT32", "FLOAT64", "COMPLEX64"),
)
_DTYPES: dict[str, DType] = {name: getattr(arrays, name) for name in _PLAIN_TYPES}
_DTYPES |= {"INT2": INT8, "INT4": INT8, "UINT4": UINT8, "RESOURCE": INT32}
PACKED_BITS = {"INT2": 2, "INT4": 4, "UINT4": 4}
_MOST_ELEMENTS = 1 << 56
# The fields of a tensor and of its quantization, in both schemas.
_SHAPE, _TYPE, BUFFER, _NAME, QUANTIZATION, _IS_VARIABLE, _SPARSITY, _SHAPE_SIGNATURE = range(8)
_SCALE, _ZERO_POINT, _QUANTIZED_DIMENSION = 2, 3, 6
_LEVELS = 2
_NO_SCALES = np.zeros(0, FLOAT32)


def read_tensor(
    table: QuickTable,
    quantization: QuickTable | None,
    index: int,
    raw: Array,
    dialect: Dialect,
    limits: Limits,
) -> Tensor:
    """`quantization` is its table of that name, and `raw` its buffer."""
    unsupported.check_tensor(table, dialect)
    signed_rank = table.span(_SHAPE_SIGNATURE)[1]
    limits.check("rank", max(table.span(_SHAPE)[1], signed_rank), "its rank")
    shape = table.integers(_SHAPE)
    if shape and min(shape) < 0:
        raise ModelError(f"its shape {list(shape)} has a negative size")
    extent = math.prod(filter(None, shape))
    if extent > _MOST_ELEMENTS:
        raise ModelError(f"its shape {list(shape)} is larger than any array can be")
    signature = table.integers(_SHAPE_SIGNATURE) if signed_rank else ()
    code = table.number(_TYPE, "Int8")
    stored_type = dialect.names("TensorType").get(code) or f"TYPE_{code}"
    dtype = _DTYPES.get(stored_type, OPAQUE)
    # TFLM resets variables whatever the file holds for them.
    is_variable = bool(table.number(_IS_VARIABLE, "Uint8"))
    data, is_sparse = None, False
    if dtype is not OPAQUE and not is_variable:
        if encoding := table.table(_SPARSITY, KNOWN_FIELDS["SparsityParameters"]):
            # Reading the levels refuses their newer fields.
            list(encoding.tables(_LEVELS, KNOWN_FIELDS["DimensionMetadata"]))
            sparsity, is_sparse = encoding.bound(dialect.binding("SparsityParameters")), True
            limits.check("unpacked_bytes", extent * INT64.itemsize, "the memory to make it dense, in bytes,")
            data = _dense(raw, stored_type, shape, sparse_positions(sparsity, shape, dialect))
        elif raw.size:
            data = _constant(raw, stored_type, dtype, shape)
    scales = quantization.array(_SCALE, FLOAT32) if quantization else _NO_SCALES
    return Tensor(
        index=index,
        name=table.text(_NAME),
        shape=shape,
        dtype=dtype,
        stored_type=stored_type,
        open_axes=signature and tuple(axis for axis, size in enumerate(signature[: len(shape)]) if size < 0),
        quantization=quantization and _quantization(quantization, scales, shape, dtype),
        data=data,
        is_variable=is_variable,
        encoding="sparse" if is_sparse else "",
        has_zero_scale=scales.size == 1 and not scales.item() and dtype in (INT8, UINT8, INT16),
    )


def read_stream(table: QuickTable, index: int, raw: Array) -> Tensor:
    """Encoded bits. TFLM's tools leave on them the scales of what they encode, and once left its shape."""
    return Tensor(
        index=index, name=table.text(_NAME), shape=raw.shape, dtype=UINT8, stored_type="UINT8", data=raw
    )


def decompressed(tensor: Tensor, stream: Array, index_bits: int, table: Array) -> Tensor:
    """A constant that COMPRESSION_METADATA lists. It has a table of values for each of its scales."""
    if tensor.dtype == OPAQUE or tensor.stored_type in PACKED_BITS:
        raise UnsupportedError(f"it is {tensor.stored_type.lower()}, which cannot be compressed")
    values, quantization = table_entries(table, tensor.dtype), tensor.quantization
    axis = quantization.axis if quantization and quantization.is_per_channel else None
    stride = 0 if axis is None else len(values) // tensor.shape[axis]
    data = look_up(stream, index_bits, values, tensor.shape, axis, stride)
    data.flags.writeable = False
    return replace(tensor, data=data, encoding="lookup table", is_variable=False)


def _quantization(table: QuickTable, scales: Array, shape: Shape, dtype: DType) -> Quantization | None:
    if not (count := len(scales)) or has_details(table):
        return None
    lowest, highest = arrays.extremes(scales)
    # Converters leave a scale of zero on tensors that are not quantized, and stale ones on floats.
    if (dtype.kind == "f" and shape != (0,)) or (count == 1 and lowest == 0):
        return None
    if not (lowest >= 0 and highest < math.inf):
        raise ModelError("it has a scale that is negative or not finite")
    zero_points = table.array(_ZERO_POINT, INT64).copy()
    if (stated := len(zero_points)) < count:
        if stated > 1:
            raise ModelError(f"it has {count} scales but {stated} zero points")
        zero_points = np.full(count, zero_points.sum())
    if dtype.kind in "iu":
        bounds, (lowest, highest) = arrays.lowest_and_highest(dtype), arrays.extremes(zero_points)
        if lowest < bounds[0] or highest > bounds[1]:
            raise ModelError(f"it has a zero point outside the range of {dtype}")
    # Old converters gave a bias the quantized dimension of its filter. TFLM never looks at it.
    axis = table.number(_QUANTIZED_DIMENSION, "Int32") if len(shape) > 1 and count > 1 else 0
    if count > 1 and not (0 <= axis < len(shape) and shape[axis] == count):
        raise ModelError(f"it has {count} scales for axis {axis} of shape {list(shape)}")
    return Quantization(scales.copy(), zero_points[:count], axis, stated > 0)


def count_quantized(quantization: QuickTable) -> int:
    """How many numbers it holds."""
    return quantization.span(_SCALE)[1] + quantization.span(_ZERO_POINT)[1]


def _constant(raw: Array, stored_type: str, dtype: DType, shape: Shape) -> Array:
    count = math.prod(shape)
    bits = PACKED_BITS.get(stored_type, 8 * dtype.itemsize)
    needed = -(-count * bits // 8)
    if raw.size < needed:
        description = arrays.describe(stored_type.lower(), shape)
        raise ModelError(f"{description} needs {needed:,} bytes, but its buffer has {raw.size:,}")
    if stored_type in PACKED_BITS:
        values = _unpack(raw[:needed], bits, dtype)[:count]
    elif stored_type == "BOOL":
        values = raw[:needed] != 0
    elif (values := np.ndarray(shape, dtype, raw)).flags.aligned:
        return values
    else:
        # TICO does not align its constants.
        values = values.copy()
    values = values.reshape(shape)
    values.flags.writeable = False
    return values


def _dense(raw: Array, stored_type: str, shape: Shape, positions: Array) -> Array:
    dense = np.zeros(shape, _DTYPES[stored_type])
    dense.flat[positions] = _constant(raw, stored_type, dense.dtype, positions.shape)
    dense.flags.writeable = False
    return dense


def _unpack(raw: Array, bits: int, dtype: DType) -> Array:
    """Fields of a few bits, lowest first. Shifting down from the top extends the sign, if any."""
    at_top = raw[:, None] << np.arange(8 - bits, -1, -bits, dtype=UINT8)
    return np.ravel(at_top.view(dtype) >> (8 - bits))
