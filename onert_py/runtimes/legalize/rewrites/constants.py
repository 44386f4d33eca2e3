"""Work that can be done once, now: float16 and compressed weights, and sizes that are computed."""

from onert_py.graph import Tensor
from onert_py.graph.pruning import NEEDS_ITS_MODEL
from onert_py.ops.number_formats import quantized
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need
from onert_py.runtimes.rulebook import EVERY_OPERATOR


@rewrites("DEQUANTIZE", "Stored float16 weights in float32.", Cost.FREE)
def _widen(r: Replacement) -> Tensor:
    need(r.takes("FLOAT16"))
    return r.constant(r.data(0), r.y)


@rewrites(EVERY_OPERATOR, "Stored its result as a constant.", Cost.FREE)
def _fold(r: Replacement) -> list[Tensor]:
    need(r.outputs and r.op not in NEEDS_ITS_MODEL)
    if all(y.index in r.draft.known for y in r.outputs):
        return [r.constant(r.draft.known[y.index], y) for y in r.outputs]
    results = r.again()
    need(not r.nodes)
    return results


@rewrites(EVERY_OPERATOR, "Stored its computed sizes or indices as constants.", Cost.FREE)
def _fold_inputs(r: Replacement) -> list[Tensor]:
    need(r.has_known_inputs)
    return r.again()


@rewrites(EVERY_OPERATOR, "Gave a scale to a constant of zeros that had none.", Cost.FREE)
def _scale_zeros(r: Replacement) -> list[Tensor]:
    zeros = [position for position in range(len(r.node.inputs)) if r[position].has_zero_scale]
    need(zeros and r.y.quantization)
    return r.again({i: r.filled(r.data(i).shape, 0, quantized(r[i].dtype, r.y.scale)) for i in zeros})
