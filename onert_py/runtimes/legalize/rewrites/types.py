"""An operator on a type that the runtime has a kernel for."""

from dataclasses import replace

from onert_py.base.arrays import BOOL, FLOAT32, INT32, INT64, UINT8
from onert_py.graph import Tensor
from onert_py.ops.registry import OPERATORS
from onert_py.ops.through_float import is_quantized, share_quantization
from onert_py.runtimes.accumulators import accumulations
from onert_py.runtimes.legalize.building import REDUCTIONS, within_quantized_range
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import FLOATS, INDICES, SCHEMA_INT32, have_one_format, is_real, signed
from onert_py.runtimes.legalize.patch import NEEDS_ITS_MODEL, Patch, need
from onert_py.runtimes.legalize.rewrites.weights import LAYERS, bias_position, real_bias
from onert_py.runtimes.node_view import BROADCASTING, is_per_channel
from onert_py.runtimes.rulebook import EVERY_OPERATOR

# C leaves open which quantized value a float far outside the range becomes.
_UNBOUNDED = ("DIV", "EXP", "FLOOR_DIV", "LOG", "POW", "REDUCE_PROD", "RSQRT")
_FINE_SCALE = 2.0**-24
_OF_POSITIVES = ("LOG", "RSQRT", "SQRT")
_ON_MASKS = {
    "LOGICAL_AND": "MINIMUM",
    "LOGICAL_OR": "MAXIMUM",
    "REDUCE_ALL": "REDUCE_MIN",
    "REDUCE_ANY": "REDUCE_MAX",
}
_ON_INTEGERS = (
    f"{BROADCASTING} {REDUCTIONS} ABS ADD_N ARG_MAX ARG_MIN CUMSUM NEG POW SCATTER_ND SIGN SQUARE TOPK_V2"
)


def _is_mover(p: Patch) -> bool:
    return OPERATORS[p.op].quantized == "moved" or p.op in (
        "EMBEDDING_LOOKUP",
        "GATHER",
        "GATHER_ND",
        "SELECT_V2",
    )


def _need_plain_operator(p: Patch) -> None:
    need(p.op in OPERATORS and p.op not in NEEDS_ITS_MODEL and OPERATORS[p.op].quantized != "raw")
    need(not p.node.is_custom or p.op == "TFLite_Detection_PostProcess")


@rewrites(EVERY_OPERATOR, "Ran it on int8 in place of uint8: the same values, stored 128 lower.", Cost.NEAR)
def _on_int8(p: Patch) -> list[Tensor] | Tensor:
    need(
        any(x.dtype == UINT8 and x.quantization for x in p.operands)
        and not any(x.is_variable for x in p.inputs)
    )
    if p.op == "QUANTIZE":
        # One that changes only the sign is what this rewrite is made of.
        need(not have_one_format(signed(p.x), signed(p.y)) or _has_signed_source(p))
        p.is_exact = True
        x = p.convert(p.x, signed(p.x))
        return p.convert(x, signed(p.y)) if is_real(x) and is_real(p.y) else p.again({0: x}, [signed(p.y)])
    if p.op != "DEQUANTIZE":
        _need_plain_operator(p)
    p.is_exact = p.op == "DEQUANTIZE" or _is_mover(p)
    inputs = {i: p.convert(p[i], signed(p[i])) for i in range(len(p.node.inputs)) if p.has(i)}
    return p.again(inputs, list(map(signed, p.outputs)))


def _has_signed_source(p: Patch) -> bool:
    writer = p.draft.writer(p.x)
    return bool(writer and writer.op == "QUANTIZE" and have_one_format(writer.x, p.y))


@rewrites(EVERY_OPERATOR, "Ran it in float32, between DEQUANTIZE and QUANTIZE.", Cost.IN_FLOAT)
def _in_float(p: Patch) -> list[Tensor] | Tensor:
    if p.op == "QUANTIZE":
        need(is_quantized(p.x) and is_quantized(p.y) and not have_one_format(signed(p.x), signed(p.y)))
        return p.real(p.x)
    _need_plain_operator(p)
    need(any(is_real(x) and x.dtype != FLOAT32 for x in (*map(p.__getitem__, p.value_positions), p.x, p.y)))
    need(p.op != "SCATTER_ND" or not share_quantization(p[1], p.y))
    p.is_exact = (
        _is_mover(p)
        and share_quantization(*p.operands)
        and all(x.dtype == p.y.dtype for x in p.operands if is_real(x))
    )
    inputs = {i: _as_float(p, i) for i in range(len(p.node.inputs)) if p.has(i)}
    if p.op in _OF_POSITIVES:
        inputs[0] = p.add("RELU", inputs[0])
    p.node = replace(p.node, intermediates=())
    results = p.again(inputs, [FLOATS if is_real(y) else y for y in p.outputs], quantized_bias_type=0)
    if is_quantized(p.y) and not is_per_channel(p.y) and _may_outgrow_int32(p):
        return within_quantized_range(p, results[0], p.y)
    return results


def _may_outgrow_int32(p: Patch) -> bool:
    """Whether its result may be too many steps from zero for the QUANTIZE that follows."""
    sums = (each.largest() * each.factors for each in accumulations(p))
    return p.op in _UNBOUNDED or p.y.scale < _FINE_SCALE or any(each.max() >= 2**30 for each in sums)


def _as_float(p: Patch, position: int) -> Tensor:
    x = p[position]
    if x.is_variable:
        need(sum(x.index in node.inputs for node in p.subgraph.nodes) <= 1)
        return p.draft.add(replace(FLOATS, name=x.name, shape=x.shape, is_variable=True))
    if p.op in (*LAYERS.split(), "SVDF") and position == bias_position(p) and x.dtype.kind != "f":
        return p.constant(real_bias(p, (p[4], p[2]) if p.op == "SVDF" else (p.x, p[1])), FLOATS)
    is_scaled_bias = ("LSTM" in p.op or p.op == "CONV_3D") and x.quantization
    return p.real(x) if is_real(x) or is_scaled_bias or position in p.value_positions else x


@rewrites("SELECT_V2", "Made it int32 arithmetic on its mask.")
def _select_by_arithmetic(p: Patch) -> Tensor:
    need(p.y.dtype == INT32 and not any(x.quantization for x in p.operands))
    ones = p.add("CAST", p[0], like=INDICES)
    return p.add("ADD", p.add("MUL", p[1], ones), p.add("MUL", p[2], p.add("SUB", 1, ones)))


@rewrites(EVERY_OPERATOR, "Ran it on int32 in place of int64.", Cost.NEAR)
def _on_int32(p: Patch) -> list[Tensor]:
    positions = [i for i in p.value_positions if p[i].dtype == INT64]
    need((positions or any(y.dtype == INT64 for y in p.outputs)) and p.op != "CAST")
    need(p.op not in NEEDS_ITS_MODEL and not p.node.is_custom)
    p.is_exact = p.op in ("ARG_MAX", "ARG_MIN", "SHAPE", "TOPK_V2") and not positions
    inputs = {position: p.narrowed(p[position]) for position in positions}
    outputs = [INDICES if y.dtype == INT64 else y for y in p.outputs]
    return p.again(inputs, outputs, output_type=SCHEMA_INT32, out_type=SCHEMA_INT32)


@rewrites(
    EVERY_OPERATOR,
    "Ran it in float32, between CASTs, which holds unless values pass 2^24 or overflow.",
    Cost.IN_FLOAT,
)
def _integers_in_float(p: Patch) -> list[Tensor]:
    positions = p.value_positions
    need(p.op in OPERATORS and (p.op in _ON_INTEGERS.split() or _is_mover(p)) and p.op not in NEEDS_ITS_MODEL)
    need(positions and not any(is_real(p[i]) for i in positions))
    p.is_exact = all(p[i].dtype.itemsize <= 2 for i in positions) and (_is_mover(p) or p.x.dtype == BOOL)
    inputs = {i: p.real(p.narrowed(p[i]) if p[i].dtype == INT64 else p[i]) for i in positions}
    gives_values = (
        p.op in _ON_MASKS
        or _is_mover(p)
        or (p.op[:4] != "ARG_" and (p.y.dtype != BOOL or p.op in REDUCTIONS))
    )
    outputs = [
        FLOATS if gives_values else p.y,
        *(p.outputs[1:] if p.op == "TOPK_V2" else [FLOATS] * (len(p.outputs) - 1)),
    ]
    results = p.again(inputs, outputs, op=_ON_MASKS.get(p.op))
    # A CAST to int64 is only ever undone, so it starts from int32.
    return [
        p.convert(y, INDICES) if old.dtype == INT64 else y for y, old in zip(results, p.outputs, strict=True)
    ]
