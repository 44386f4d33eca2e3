"""onert-micro's operators that only move values."""

from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.findings import FIX_SHAPES
from onert_py.runtimes.onert_micro.rules import ALIKE, ONERT_MICRO
from onert_py.runtimes.stored_node import StoredNode

_FROM_ZERO = "Count it from 0."
_EVERY_AXIS = "Index every axis explicitly, and add axes with RESHAPE."


@ONERT_MICRO.refuses(
    "CONCATENATION GATHER", "onert-micro asks for the very same scale and zero point throughout.", ALIKE
)
def _differs_in_scale(view: StoredNode) -> bool:
    quantized = [x for x in view.operands if x.stored_type == "INT8"]
    return len({(x.scale, x.zero_point) for x in quantized}) > 1


@ONERT_MICRO.is_wrong(
    "EXPAND_DIMS PACK RESHAPE SPACE_TO_DEPTH SPLIT STRIDED_SLICE TRANSPOSE UNPACK",
    "It copies the raw values without requantizing when its operands differ in scale or zero point.",
    ALIKE,
)
def _requantizes(view: StoredNode) -> bool:
    return not share_quantization(*view.operands)


@ONERT_MICRO.refuses(
    "CONCATENATION", "onert-micro's kernel fuses no activation.", "Apply the activation as its own operator."
)
def _has_activation(view: StoredNode) -> bool:
    return bool(view.options.fused_activation_function)


@ONERT_MICRO.refuses(
    "BATCH_MATMUL PAD SLICE STRIDED_SLICE TRANSPOSE",
    "onert-micro's kernel takes at most 5 dimensions.",
    "Merge neighbouring dimensions around it.",
)
def _has_six_dimensions(view: StoredNode) -> bool:
    return max(view.x.rank, view.y.rank if view.op == "BATCH_MATMUL" else 0) > 5


@ONERT_MICRO.refuses(
    "PAD SLICE STRIDED_SLICE TRANSPOSE", "onert-micro's kernel takes no scalar.", "Take the operator out."
)
def _moves_a_scalar(view: StoredNode) -> bool:
    return not view.x.rank


@ONERT_MICRO.refuses(
    "RESHAPE",
    "onert-micro needs the new shape as a constant input that is not empty.",
    FIX_SHAPES,
    kind="shape",
)
def _lacks_a_constant_shape(view: StoredNode) -> bool:
    return not view.values(1)


@ONERT_MICRO.refuses(
    "EXPAND_DIMS SPLIT SPLIT_V", "onert-micro needs its axis as a constant.", FIX_SHAPES, kind="shape"
)
def _computes_its_axis(view: StoredNode) -> bool:
    return view[{"EXPAND_DIMS": 1, "SPLIT": 0, "SPLIT_V": 2}[view.op]].data is None


@ONERT_MICRO.refuses(
    "SLICE",
    "Its size is computed, and onert-micro writes past the one in the file.",
    FIX_SHAPES,
    kind="shape",
)
def _computes_its_size(view: StoredNode) -> bool:
    return view[2].data is None and bool(view.y.open_axes)


@ONERT_MICRO.refuses(
    "PACK SPLIT SPLIT_V TRANSPOSE UNPACK", "onert-micro misreads a negative axis.", _FROM_ZERO
)
def _has_negative_axis(view: StoredNode) -> bool:
    if view.op == "PACK":
        return bool(view.options.axis < -max(view.x.rank, 1))
    position = {"SPLIT": 0, "SPLIT_V": 2, "TRANSPOSE": 1}.get(view.op)
    return bool(min([view.options.axis] if position is None else view.values(position), default=0) < 0)


@ONERT_MICRO.is_wrong(
    "PACK SPLIT UNPACK",
    "It trusts the count in its options, which is not the number of its operands.",
    "Set `values_count`, `num_splits` or `num` to that number.",
)
def _has_a_stale_count(view: StoredNode) -> bool:
    options = view.options
    stated = {"PACK": options.values_count, "SPLIT": options.num_splits, "UNPACK": options.num}[view.op]
    return bool(stated != len(view.inputs if view.op == "PACK" else view.outputs))


@ONERT_MICRO.refuses("GATHER GATHER_ND", "onert-micro refuses a negative index.", _FROM_ZERO)
def _has_negative_index(view: StoredNode) -> bool:
    return (indices := view[1].data) is not None and bool((indices < 0).any())


@ONERT_MICRO.refuses(
    "GATHER_ND", "onert-micro takes at most 5 coordinates in an index.", "Flatten the tensor and use GATHER."
)
def _has_long_indices(view: StoredNode) -> bool:
    return view[1].shape[-1] > 5


@ONERT_MICRO.is_wrong(
    "SPLIT_V", "It gives every output the size of the first.", "Take each part with STRIDED_SLICE."
)
def _splits_unequally(view: StoredNode) -> bool:
    return len({y.size for y in view.outputs}) > 1


@ONERT_MICRO.is_wrong(
    "PAD", "It cannot pad with a value of the model's choice.", "Join constant borders to it instead."
)
def _has_a_value(view: StoredNode) -> bool:
    return view.has(2)


@ONERT_MICRO.is_wrong(
    "SLICE STRIDED_SLICE", "It reads an index for every axis, past the end of a shorter list.", _EVERY_AXIS
)
def _has_short_lists(view: StoredNode) -> bool:
    return view[1].size < view.x.rank


@ONERT_MICRO.is_wrong(
    "STRIDED_SLICE",
    "It ignores `ellipsis_mask`, `new_axis_mask` and `offset`, and takes no single index backwards.",
    _EVERY_AXIS,
)
def _needs_more_masks(view: StoredNode) -> bool:
    options, axes = view.options, (1 << view.x.rank) - 1
    backwards = sum((stride < 0) << axis for axis, stride in enumerate(view.values(3)))
    ignored = options.ellipsis_mask | options.new_axis_mask | (options.shrink_axis_mask & backwards)
    lengths = ~(options.end_mask | options.shrink_axis_mask) if options.offset else 0
    return bool((ignored | lengths) & axes)


@ONERT_MICRO.refuses(
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND",
    "onert-micro takes 3 or 4 dimensions, with a block size for each but the first and last.",
    "Reshape the tensor around it.",
)
def _has_other_blocks(view: StoredNode) -> bool:
    return view.x.rank not in (3, 4) or view[1].size != view.x.rank - 2
