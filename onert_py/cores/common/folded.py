"""One factor for a whole tensor, folded as requantization.py folds a layer's. folded.h applies it.

doubled = x * scale + bias
high    = ((doubled * multiplier + 2**31) >> 32) + offset - (doubled < 0 and rounds_twice)
result  = high >> shift
"""

from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.kernels.target import Declined


@record(eq=True, kw_only=True)
class FoldedFactor:
    scale: I32
    bias: I32
    multiplier: I32
    offset: I32
    rounds_twice: I32
    shift: I32


def folded_factor(
    multiplier: int,
    shift: int,
    largest: int,
    *,
    input_offset: int = 0,
    left_shift: int = 0,
    zero_point: int = 0,
) -> FoldedFactor:
    """For `requantize(x + input_offset << left_shift) + zero_point`, where no `x` is beyond `largest`."""
    scale, right = 2 << left_shift + max(shift, 0), max(-shift, 0)
    offset = (2 * zero_point + 1 << right) >> 1
    # The product's high word is within 2**30.
    if max(largest + abs(input_offset), 1) * scale > INT32_MAX or abs(offset) >= 1 << 30:
        raise Declined("its scales are too far apart for 32 bits")
    return FoldedFactor(
        scale=scale,
        bias=input_offset * scale,
        multiplier=multiplier,
        offset=offset,
        rounds_twice=int(right > 0),
        shift=right,
    )
