"""The segment reductions, and BUCKETIZE."""

from onert_py.base.arrays import INT32, Array
from onert_py.base.c_fields import I32, AnyArray, F32Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES
from onert_py.kernels.target import Target
from onert_py.ops.layers.searching import bucketize
from onert_py.ops.layers.segments import Reduction, reduce_segments


@record(eq=True, kw_only=True)
class SegmentParams:
    reduction: I32
    rows: I32
    segments: I32
    row_size: I32
    of_nothing: AnyArray


@record(eq=True, kw_only=True)
class BucketizeParams:
    count: I32
    boundary_count: I32
    boundaries: F32Array


@lowers(reduce_segments)
def lower_segments(step: Step[Reduction], target: Target) -> Lowered | None:
    x, ids, y = step.operands
    params = SegmentParams(
        reduction=int(step.params),
        rows=ids.size,
        segments=y.shape[0],
        row_size=y.size // y.shape[0],
        of_nothing=step.params.of_nothing(y.dtype),
    )
    return one_call(f"om_segments_{SUFFIXES[x.dtype]}", params, x, ids, y) if ids.dtype == INT32 else None


@lowers(bucketize)
def lower_bucketize(step: Step[Array], target: Target) -> Lowered | None:
    x, y = step.operands
    params = BucketizeParams(count=x.size, boundary_count=step.params.size, boundaries=step.params)
    return one_call(f"om_bucketize_{SUFFIXES[x.dtype]}", params, x, y) if x.dtype in SUFFIXES else None
