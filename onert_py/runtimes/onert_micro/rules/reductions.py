"""onert-micro's one reducer, which serves MEAN, SUM, REDUCE_MAX and REDUCE_PROD."""

import math

from onert_py.ops.through_float import share_codes
from onert_py.runtimes.node_view import Site
from onert_py.runtimes.onert_micro.rules import IN_FLOAT, ONERT_MICRO

_REDUCTIONS = "MEAN REDUCE_MAX REDUCE_PROD SUM"
MOST_AXES = 2
_MOST_INT8_TERMS = 127


def _axes_as_read(site: Site) -> list[int]:
    """A negative axis has the number of axes added, where the rank is meant."""
    return [axis + site[1].size * (axis < 0) for axis in site.values(1)]


def _takes_the_shortcut(site: Site) -> bool:
    return site.op == "MEAN" and site.x.rank == 4 and sorted(_axes_as_read(site)) == [1, 2]


def _counted_axes(site: Site) -> list[int]:
    """An axis is dropped as a repeat if it is less than the number of those before it."""
    counted: list[int] = []
    for axis in _axes_as_read(site):
        if not 0 <= axis < len(counted):
            counted.append(axis)
    return counted


def _reduced_size(site: Site, axes: list[int]) -> int:
    return math.prod(site.x.shape[axis] if 0 <= axis < site.x.rank else 0 for axis in axes)


def _true_axes(site: Site) -> list[int]:
    return sorted({axis % site.x.rank for axis in site.values(1)}) if site.x.rank else []


@ONERT_MICRO.refuses(
    _REDUCTIONS, f"onert-micro reduces at most {MOST_AXES} axes at once.", "Reduce in several rounds."
)
def _has_many_axes(site: Site) -> bool:
    return len(_counted_axes(site)) > MOST_AXES


@ONERT_MICRO.refuses(
    _REDUCTIONS, "onert-micro cannot reduce a scalar, or average over no axis.", "Take the operator out."
)
def _reduces_nothing(site: Site) -> bool:
    return not site.x.rank or (site.op == "MEAN" and not site[1].size)


@ONERT_MICRO.is_wrong(
    _REDUCTIONS,
    "It misreads axes that are negative or repeated, and drops an axis 0 that is not listed first.",
    "List the axes once each, counted from 0 and in rising order.",
)
def _misreads_its_axes(site: Site) -> bool:
    if _has_many_axes(site) or not site.x.rank:
        return False
    true, counted = _true_axes(site), _counted_axes(site)
    used = [1, 2] if _takes_the_shortcut(site) else _axes_as_read(site)[: len(counted)]
    if any((axis in true) != (axis in used) for axis, size in enumerate(site.x.shape) if size > 1):
        return True
    divisor = _reduced_size(site, used if _takes_the_shortcut(site) else counted)
    return site.op == "MEAN" and divisor != _reduced_size(site, true)


@ONERT_MICRO.is_wrong(
    "MEAN",
    "Over height and width, it averages the codes without rescaling.",
    "Use AVERAGE_POOL_2D instead, whose output is quantized like its input.",
)
def _rescales_the_mean_of_an_image(site: Site) -> bool:
    return _takes_the_shortcut(site) and not share_codes(site.x, site.y)


@ONERT_MICRO.is_wrong(
    "MEAN", "Over height and width without `keep_dims`, it writes only the first image's.", "Set `keep_dims`."
)
def _drops_the_batch(site: Site) -> bool:
    return _takes_the_shortcut(site) and site.y.rank < 4 and site.x.shape[0] > 1


@ONERT_MICRO.is_wrong(
    "MEAN", f"On int8 it counts the terms in 8 bits, so it overflows above {_MOST_INT8_TERMS}.", IN_FLOAT
)
def _overflows_its_count(site: Site) -> bool:
    terms = _reduced_size(site, _true_axes(site))
    return site.takes("INT8") and terms > _MOST_INT8_TERMS and not _takes_the_shortcut(site)


@ONERT_MICRO.is_wrong(
    "REDUCE_MAX", "On int8 it never gives a real value below -128.", IN_FLOAT, is_minor=True
)
def _reaches_below_its_start(site: Site) -> bool:
    return site.takes("INT8") and (128 + site.x.zero_point) * site.x.scale > 128
