"""Operators that move values, and the decoding of compressed weights."""

from collections.abc import Iterator

import numpy as np

from onert_py.graph import Tensor
from onert_py.ops.movement.decoding import HEADER_BYTES, table_axis
from onert_py.ops.movement.gather import keeps_quantization
from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.findings import Issue
from onert_py.runtimes.rulebook import EVERY_OPERATOR
from onert_py.runtimes.stored_node import StoredNode, first_quantization, has_zero_point, is_per_channel
from onert_py.runtimes.tflm.rules import ALIKE, CMSIS_NN, FEWER_AXES, REFERENCE, SYMMETRIC, TFLM

_MOST_CONCATENATED, _MOST_COORDINATES, _MOST_RESHAPED_AXES = 10, 5, 8
_LOOK_UP, _HUFFMAN, _PRUNING = 0, 1, 2
_FROM_THE_START = "Count from the start of the axis."
_DECOMPRESSING = "ASSIGN_VARIABLE CONCATENATION CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED TRANSPOSE_CONV"
_DECODE_INSTEAD = "Compress it with TFLM's current tool, which writes TFLM_DECODE operators."


@TFLM.is_wrong(
    """AVERAGE_POOL_2D BATCH_TO_SPACE_ND BROADCAST_TO CONCATENATION DEPTH_TO_SPACE DYNAMIC_UPDATE_SLICE
        EXPAND_DIMS FILL MAXIMUM MAX_POOL_2D MINIMUM MIRROR_PAD PACK PAD PADV2 RELU6 RESHAPE RESIZE_BILINEAR
        RESIZE_NEAREST_NEIGHBOR REVERSE_V2 SELECT_V2 SLICE SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V
        SQUEEZE STRIDED_SLICE TRANSPOSE UNPACK""",
    "It copies the raw values without requantizing when its operands differ in scale or zero point.",
    ALIKE,
)
def _changes_quantization(view: StoredNode) -> bool:
    return not share_quantization(*view.operands)


@TFLM.is_wrong(
    "EMBEDDING_LOOKUP GATHER GATHER_ND",
    "It copies the raw values unchanged when the table and the output are quantized differently.",
    ALIKE,
)
def _recodes_its_table(view: StoredNode) -> bool:
    return view.x.dtype == view.y.dtype and not keeps_quantization(view.x, view.y)


@TFLM.refuses("CONCATENATION", "TFLM needs its int8 inputs and its output quantized alike.", ALIKE)
def _joins_unlike_scales(view: StoredNode) -> bool:
    return view.takes("INT8") and len(set(map(first_quantization, view.operands))) > 1


@TFLM.refuses("PAD PADV2", "TFLM needs the int8 value quantized exactly as the output is.", ALIKE)
def _pads_with_unlike_scale(view: StoredNode) -> bool:
    return view.takes("INT8") and view.has(2) and first_quantization(view[2]) != first_quantization(view.y)


@TFLM.refuses(
    "CONCATENATION", f"TFLM's kernel takes at most {_MOST_CONCATENATED} inputs.", "Concatenate in two rounds."
)
def _joins_too_many(view: StoredNode) -> bool:
    return len(view.inputs) > _MOST_CONCATENATED


@TFLM.is_wrong(
    "PACK UNPACK",
    "It trusts the count in its options, which is not that of its tensors.",
    "Correct the count.",
)
def _has_a_stale_count(view: StoredNode) -> bool:
    if view.op == "PACK":
        return bool(view.options.values_count != len(view.inputs))
    return bool(view.options.num != len(view.outputs))


@TFLM.is_wrong("PAD PADV2", "On int16 it pads with a raw 0, not the zero point.", SYMMETRIC)
def _pads_int16_with_a_zero_point(view: StoredNode) -> bool:
    return view.takes("INT16") and not view.has(2) and has_zero_point(view.y) and any(view.values(1))


@CMSIS_NN.is_wrong("PAD PADV2", "On int8 it pads only the first slice of five dimensions.", FEWER_AXES)
def _pads_five_axes(view: StoredNode) -> bool:
    return view.takes("INT8") and view.y.rank == 5 and view.y.shape[0] > 1


@TFLM.is_wrong(
    "SPACE_TO_BATCH_ND",
    "It pads with whatever the arena held, not with the zero point.",
    "Pad with PAD first, or use the convolution's own dilation.",
)
def _pads_with_a_zero_point(view: StoredNode) -> bool:
    return has_zero_point(view.y) and _pads_blocks(view)


@TFLM.is_wrong(
    "SPACE_TO_BATCH_ND",
    "It pads with whatever the arena held, which is right only if the arena starts as zeros.",
    "Make the arena a static array, or clear it before AllocateTensors.",
    is_minor=True,
)
def _pads_with_zeros(view: StoredNode) -> bool:
    return not has_zero_point(view.y) and _pads_blocks(view)


def _pads_blocks(view: StoredNode) -> bool:
    return view[2].data is None or any(view.values(2))


@TFLM.refuses(
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND",
    "TFLM's kernel takes a batch, one or two axes of blocks, and one of channels.",
    "Reshape the tensor to that form around the operator.",
)
def _has_other_blocks(view: StoredNode) -> bool:
    return view.x.rank < 3 or view[1].size != view.x.rank - 2


@TFLM.is_wrong(
    "ZEROS_LIKE",
    "It writes a raw 0, not the zero point.",
    "Use FILL, or give the output a zero point of 0.",
)
def _has_a_zero_point(view: StoredNode) -> bool:
    return has_zero_point(view.y)


@TFLM.refuses("FILL", "TFLM needs the value to have no dimensions.", "Reshape the value to a scalar.")
def _fills_with_a_vector(view: StoredNode) -> bool:
    return view[1].rank > 0


@TFLM.refuses(
    """BROADCAST_ARGS BROADCAST_TO EMBEDDING_LOOKUP FILL RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR REVERSE_V2
        SLICE TRANSPOSE""",
    "TFLM needs its sizes, axes or indices as a vector.",
    "Reshape them to one dimension.",
)
def _has_no_vector(view: StoredNode) -> bool:
    return any(x.rank != 1 for x in view.inputs if x is not view.x or view.op == "BROADCAST_ARGS")


@TFLM.refuses(
    "DYNAMIC_UPDATE_SLICE",
    "TFLM needs its start as a vector, and an update with as many dimensions as the input.",
    "Reshape them so.",
)
def _has_other_ranks(view: StoredNode) -> bool:
    return view[2].rank != 1 or view[1].rank != view.x.rank


@TFLM.is_wrong("CONCATENATION", "It cannot join scalars.", "Use PACK.")
def _joins_scalars(view: StoredNode) -> bool:
    return any(x.rank == 0 for x in view.inputs)


@TFLM.refuses("SLICE", "TFLM asserts that begin and size have one type.", "Give it both as int32.", "type")
def _mixes_index_types(view: StoredNode) -> bool:
    return view[1].dtype != view[2].dtype


@TFLM.refuses("GATHER GATHER_ND", "TFLM's kernel takes no negative index.", _FROM_THE_START)
@TFLM.refuses("TRANSPOSE", "TFLM's kernel takes no negative axis.", "Count the axes from the first.")
def _counts_from_the_end(view: StoredNode) -> bool:
    return view[1].data is not None and bool((view[1].data < 0).any())


@TFLM.refuses(
    "GATHER_ND",
    f"TFLM's kernel takes at most {_MOST_COORDINATES} coordinates in an index.",
    "Merge axes of the table with RESHAPE, and the coordinates to match.",
)
def _has_long_indices(view: StoredNode) -> bool:
    return view[1].shape[-1] > _MOST_COORDINATES


@TFLM.is_wrong(
    "EMBEDDING_LOOKUP",
    "It uses one scale for a table that has a scale per row, as dynamic-range models do.",
    "Quantize the table per tensor.",
)
def _has_a_scale_per_row(view: StoredNode) -> bool:
    return is_per_channel(view.x) and view.y.dtype != view.x.dtype


@TFLM.refuses("EMBEDDING_LOOKUP", "To give float32, TFLM needs a table with a zero point of 0.", SYMMETRIC)
def _has_an_asymmetric_table(view: StoredNode) -> bool:
    return has_zero_point(view.x) and view.y.stored_type == "FLOAT32"


@TFLM.refuses("EMBEDDING_LOOKUP", "TFLM needs a table of two dimensions or more.", "Use GATHER.")
def _has_a_flat_table(view: StoredNode) -> bool:
    return view.x.rank < 2


@TFLM.refuses(
    "REVERSE_V2", "TFLM's kernel reverses only axes that are neighbours.", "Reverse one axis at a time."
)
def _reverses_axes_apart(view: StoredNode) -> bool:
    return bool((np.diff(sorted(axis % view.x.rank for axis in view.values(1))) != 1).any())


@TFLM.is_wrong(
    "STRIDED_SLICE",
    "It ignores `ellipsis_mask`, `new_axis_mask` and `offset`, and reads an index for every axis.",
    "Index every axis explicitly, and add axes with RESHAPE.",
)
def _leaves_axes_unsaid(view: StoredNode) -> bool:
    options = view.options
    return bool(
        options.ellipsis_mask or options.new_axis_mask or options.offset or view[1].size < view.x.rank
    )


@TFLM.refuses(
    "RESHAPE", f"TFLM takes at most {_MOST_RESHAPED_AXES} sizes in new_shape.", "Give the shape as an input."
)
def _has_a_long_shape(view: StoredNode) -> bool:
    return len(view.options.new_shape) > _MOST_RESHAPED_AXES


@CMSIS_NN.is_wrong("TRANSPOSE", "On int8 of five dimensions it never writes its output.", FEWER_AXES)
def _transposes_five_axes(view: StoredNode) -> bool:
    return view.takes("INT8") and view.x.rank == 5


@CMSIS_NN.is_wrong(
    "TRANSPOSE", "On int8 it swaps two axes even if told to keep them.", "Leave the operator out."
)
def _keeps_two_axes(view: StoredNode) -> bool:
    return view.takes("INT8") and view.values(1) == [0, 1] and min(view.x.shape) > 1


@TFLM.is_wrong(
    "TFLM_DECODE",
    "It takes a look-up table for each scale of the output, whatever tables the file holds.",
    "Compress with one table for each scale: a single one for float weights.",
)
def _has_other_tables(view: StoredNode) -> bool:
    return any(
        header[:1] == [_LOOK_UP] and table_axis(header, size // y.dtype.itemsize, y) != _channel_axis(y)
        for header, size, y in _decodings(view)
    )


def _decodings(view: StoredNode) -> Iterator[tuple[list[int], int, Tensor]]:
    """For each output, the header and the bytes of its table."""
    for position, y in enumerate(view.outputs):
        if (ancillary := view[2 * position + 1].data) is not None:
            yield list(ancillary.tobytes()[:HEADER_BYTES]), ancillary.nbytes - HEADER_BYTES, y


def _channel_axis(y: Tensor) -> int | None:
    return y.quantization.axis if y.quantization and is_per_channel(y) else None


@TFLM.refuses(
    "TFLM_DECODE",
    "TFLM decodes scales per channel only along the first or the last axis.",
    "Leave this tensor uncompressed.",
)
def _has_channels_in_the_middle(view: StoredNode) -> bool:
    return any(
        header[:1] != [_HUFFMAN] and _channel_axis(y) not in (None, 0, y.rank - 1)
        for header, _, y in _decodings(view)
    )


@TFLM.refuses("TFLM_DECODE", "TFLM decodes pruned weights with a zero point only in int8.", SYMMETRIC)
def _prunes_to_a_zero_point(view: StoredNode) -> bool:
    return any(
        header[:1] == [_PRUNING] and y.stored_type != "INT8" and has_zero_point(y)
        for header, _, y in _decodings(view)
    )


def _is_compressed(view: StoredNode) -> bool:
    return any(x.encoding == "lookup table" for x in view.inputs)


@REFERENCE.checks(EVERY_OPERATOR)
def _compressed_by_metadata(view: StoredNode) -> Iterator[Issue]:
    if _is_compressed(view) and view.op in _DECOMPRESSING.split():
        summary = "Only a build with USE_TFLM_COMPRESSION reads COMPRESSION_METADATA. Others compute garbage."
        yield Issue(
            "format", summary, f"Use such a build, with a larger arena. Or: {_DECODE_INSTEAD}", blocks=False
        )
    elif _is_compressed(view):
        yield Issue("fault", "Its kernel reads a compressed constant as a plain one.", _DECODE_INSTEAD)


CMSIS_NN.is_wrong(
    EVERY_OPERATOR, "It reads a constant that COMPRESSION_METADATA lists as a plain one.", _DECODE_INSTEAD
)(_is_compressed)
