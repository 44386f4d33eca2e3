"""onert-micro's one reducer, which serves MEAN, SUM, REDUCE_MAX and REDUCE_PROD."""

import math

from onert_py.ops.through_float import share_quantization
from onert_py.runtimes.onert_micro.rules import IN_FLOAT, ONERT_MICRO
from onert_py.runtimes.stored_node import StoredNode

_REDUCTIONS = "MEAN REDUCE_MAX REDUCE_PROD SUM"
MOST_AXES = 2
_MOST_INT8_TERMS = 127


def _axes_as_read(view: StoredNode) -> list[int]:
    """A negative axis has the number of axes added, where the rank is meant."""
    return [axis + view[1].size * (axis < 0) for axis in view.values(1)]


def _takes_the_shortcut(view: StoredNode) -> bool:
    return view.op == "MEAN" and view.x.rank == 4 and sorted(_axes_as_read(view)) == [1, 2]


def _counted_axes(view: StoredNode) -> list[int]:
    """An axis is dropped as a repeat if it is less than the number of those before it."""
    counted: list[int] = []
    for axis in _axes_as_read(view):
        if not 0 <= axis < len(counted):
            counted.append(axis)
    return counted


def _reduced_size(view: StoredNode, axes: list[int]) -> int:
    return math.prod(view.x.shape[axis] if 0 <= axis < view.x.rank else 0 for axis in axes)


def _true_axes(view: StoredNode) -> list[int]:
    return sorted({axis % view.x.rank for axis in view.values(1)}) if view.x.rank else []


@ONERT_MICRO.refuses(
    _REDUCTIONS, f"onert-micro reduces at most {MOST_AXES} axes at once.", "Reduce in several rounds."
)
def _has_many_axes(view: StoredNode) -> bool:
    return len(_counted_axes(view)) > MOST_AXES


@ONERT_MICRO.refuses(
    _REDUCTIONS, "onert-micro cannot reduce a scalar, or average over no axis.", "Take the operator out."
)
def _reduces_nothing(view: StoredNode) -> bool:
    return not view.x.rank or (view.op == "MEAN" and not view[1].size)


@ONERT_MICRO.is_wrong(
    _REDUCTIONS,
    "It misreads axes that are negative or repeated, and drops an axis 0 that is not listed first.",
    "List the axes once each, counted from 0 and in rising order.",
)
def _misreads_its_axes(view: StoredNode) -> bool:
    if _has_many_axes(view) or not view.x.rank:
        return False
    true, counted = _true_axes(view), _counted_axes(view)
    used = [1, 2] if _takes_the_shortcut(view) else _axes_as_read(view)[: len(counted)]
    if any((axis in true) != (axis in used) for axis, size in enumerate(view.x.shape) if size > 1):
        return True
    divisor = _reduced_size(view, used if _takes_the_shortcut(view) else counted)
    return view.op == "MEAN" and divisor != _reduced_size(view, true)


@ONERT_MICRO.is_wrong(
    "MEAN",
    "Over height and width, it averages the raw values without requantizing.",
    "Use AVERAGE_POOL_2D instead, whose output is quantized like its input.",
)
def _requantizes_the_mean_of_an_image(view: StoredNode) -> bool:
    return _takes_the_shortcut(view) and not share_quantization(view.x, view.y)


@ONERT_MICRO.is_wrong(
    "MEAN", "Over height and width without `keep_dims`, it writes only the first image's.", "Set `keep_dims`."
)
def _drops_the_batch(view: StoredNode) -> bool:
    return _takes_the_shortcut(view) and view.y.rank < 4 and view.x.shape[0] > 1


@ONERT_MICRO.is_wrong(
    "MEAN", f"On int8 it counts the terms in 8 bits, so it overflows above {_MOST_INT8_TERMS}.", IN_FLOAT
)
def _overflows_its_count(view: StoredNode) -> bool:
    terms = _reduced_size(view, _true_axes(view))
    return view.takes("INT8") and terms > _MOST_INT8_TERMS and not _takes_the_shortcut(view)


@ONERT_MICRO.is_wrong(
    "REDUCE_MAX", "On int8 it never gives a real value below -128.", IN_FLOAT, is_minor=True
)
def _reaches_below_its_start(view: StoredNode) -> bool:
    return view.takes("INT8") and (128 + view.x.zero_point) * view.x.scale > 128
