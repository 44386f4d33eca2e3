"""What each of TFLM's kernels takes from the arena, on a 32-bit Arm core with the DSP extension."""

from onert_py.runtimes.stored_node import StoredNode
from onert_py.runtimes.tflm import CMSIS_NN_TARGET
from onert_py.runtimes.tflm.needs import cmsis_nn, reference, signal
from onert_py.runtimes.tflm.needs.plain import Needs, plain_needs

_REFERENCE = reference.KERNELS | signal.KERNELS
_CMSIS_NN = _REFERENCE | cmsis_nn.KERNELS


def needs_of(target: str, view: StoredNode) -> Needs:
    """A malformed node does no harm: what it lacks counts as nothing."""
    needs = plain_needs(view)
    if amend := (_CMSIS_NN if target == CMSIS_NN_TARGET else _REFERENCE).get(view.op):
        amend(view, needs)
    # A build with USE_TFLM_COMPRESSION decodes these into scratch on each run.
    needs.scratch += [x.nbytes for x in view.inputs if x.encoding == "lookup table"]
    return needs
