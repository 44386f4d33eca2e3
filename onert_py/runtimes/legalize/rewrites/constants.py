"""Work that can be done once, now: float16 and compressed weights, and sizes that are computed."""

from onert_py.graph import Tensor
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import quantized
from onert_py.runtimes.legalize.patch import NEEDS_ITS_MODEL, Patch, need
from onert_py.runtimes.rulebook import EVERY_OPERATOR


@rewrites("DEQUANTIZE", "Stored float16 weights in float32.", Cost.FREE)
def _widen(p: Patch) -> Tensor:
    need(p.takes("FLOAT16"))
    return p.constant(p.data(0), p.y)


@rewrites(EVERY_OPERATOR, "Stored its result as a constant.", Cost.FREE)
def _fold(p: Patch) -> list[Tensor]:
    need(p.outputs and p.op not in NEEDS_ITS_MODEL)
    if all(y.index in p.draft.known for y in p.outputs):
        return [p.constant(p.draft.known[y.index], y) for y in p.outputs]
    results = p.again()
    need(not p.nodes)
    return results


@rewrites(EVERY_OPERATOR, "Stored its computed sizes or indices as constants.", Cost.FREE)
def _fold_inputs(p: Patch) -> list[Tensor]:
    need(p.has_known_inputs)
    return p.again()


@rewrites(EVERY_OPERATOR, "Gave a scale to a constant of zeros that had none.", Cost.FREE)
def _scale_zeros(p: Patch) -> list[Tensor]:
    zeros = [position for position in range(len(p.node.inputs)) if p[position].has_zero_scale]
    need(zeros and p.y.quantization)
    return p.again({i: p.filled(p.data(i).shape, 0, quantized(p[i].dtype, p.y.scale)) for i in zeros})
