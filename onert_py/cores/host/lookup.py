"""Tables from bytes to bytes."""

from onert_py.base.arrays import UINT8
from onert_py.base.c_fields import I32, U8Array
from onert_py.base.records import record
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.lookup import LookupParams, lookup


@record(kw_only=True)
class VectorLookupParams:
    size: I32
    table: U8Array


@lowers(lookup)
def lower_lookup(step: Step[LookupParams], target: Target) -> Lowered | None:
    isa, (x, y) = instruction_set(target), step.operands
    if y.dtype.itemsize != 1 or y.size < isa.vector_bytes:
        return None
    return one_call(
        isa.kernel("lookup"), VectorLookupParams(size=y.size, table=step.params.table.view(UINT8)), x, y
    )
