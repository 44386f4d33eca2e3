"""An operator on a type that the runtime has a kernel for."""

from dataclasses import replace

from onert_py.base.arrays import BOOL, FLOAT32, INT32, INT64, UINT8
from onert_py.graph import Tensor
from onert_py.graph.pruning import NEEDS_ITS_MODEL
from onert_py.ops.building_blocks import REDUCTIONS, within_quantized_range
from onert_py.ops.number_formats import FLOATS, INDICES, SCHEMA_INT32, have_one_format, is_real, signed
from onert_py.ops.registry import OPERATORS
from onert_py.ops.through_float import is_quantized, share_quantization
from onert_py.runtimes.accumulators import accumulations
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need
from onert_py.runtimes.legalize.rewrites.weights import LAYERS, bias_position, real_bias
from onert_py.runtimes.rulebook import EVERY_OPERATOR
from onert_py.runtimes.stored_node import BROADCASTING, is_per_channel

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


def _is_mover(r: Replacement) -> bool:
    return OPERATORS[r.op].quantized == "moved" or r.op in (
        "EMBEDDING_LOOKUP",
        "GATHER",
        "GATHER_ND",
        "SELECT_V2",
    )


def _need_plain_operator(r: Replacement) -> None:
    need(r.op in OPERATORS and r.op not in NEEDS_ITS_MODEL and OPERATORS[r.op].quantized != "raw")
    need(not r.node.is_custom or r.op == "TFLite_Detection_PostProcess")


@rewrites(EVERY_OPERATOR, "Ran it on int8 in place of uint8: the same values, stored 128 lower.", Cost.NEAR)
def _on_int8(r: Replacement) -> list[Tensor] | Tensor:
    need(
        any(x.dtype == UINT8 and x.quantization for x in r.operands)
        and not any(x.is_variable for x in r.inputs)
    )
    if r.op == "QUANTIZE":
        # One that changes only the sign is what this rewrite is made of.
        need(not have_one_format(signed(r.x), signed(r.y)) or _has_signed_source(r))
        r.is_exact = True
        x = r.convert(r.x, signed(r.x))
        return r.convert(x, signed(r.y)) if is_real(x) and is_real(r.y) else r.again({0: x}, [signed(r.y)])
    if r.op != "DEQUANTIZE":
        _need_plain_operator(r)
    r.is_exact = r.op == "DEQUANTIZE" or _is_mover(r)
    inputs = {i: r.convert(r[i], signed(r[i])) for i in range(len(r.node.inputs)) if r.has(i)}
    return r.again(inputs, list(map(signed, r.outputs)))


def _has_signed_source(r: Replacement) -> bool:
    writer = r.draft.writer(r.x)
    return bool(writer and writer.op == "QUANTIZE" and have_one_format(writer.x, r.y))


@rewrites(EVERY_OPERATOR, "Ran it in float32, between DEQUANTIZE and QUANTIZE.", Cost.IN_FLOAT)
def _in_float(r: Replacement) -> list[Tensor] | Tensor:
    if r.op == "QUANTIZE":
        need(is_quantized(r.x) and is_quantized(r.y) and not have_one_format(signed(r.x), signed(r.y)))
        return r.real(r.x)
    _need_plain_operator(r)
    need(any(is_real(x) and x.dtype != FLOAT32 for x in (*map(r.__getitem__, r.value_positions), r.x, r.y)))
    need(r.op != "SCATTER_ND" or not share_quantization(r[1], r.y))
    r.is_exact = (
        _is_mover(r)
        and share_quantization(*r.operands)
        and all(x.dtype == r.y.dtype for x in r.operands if is_real(x))
    )
    inputs = {i: _as_float(r, i) for i in range(len(r.node.inputs)) if r.has(i)}
    if r.op in _OF_POSITIVES:
        inputs[0] = r.add("RELU", inputs[0])
    r.node = replace(r.node, intermediates=())
    results = r.again(inputs, [FLOATS if is_real(y) else y for y in r.outputs], quantized_bias_type=0)
    if is_quantized(r.y) and not is_per_channel(r.y) and _may_outgrow_int32(r):
        return within_quantized_range(r, results[0], r.y)
    return results


def _may_outgrow_int32(r: Replacement) -> bool:
    """Whether its result may be too many steps from zero for the QUANTIZE that follows."""
    sums = (each.largest() * each.factors for each in accumulations(r))
    return r.op in _UNBOUNDED or r.y.scale < _FINE_SCALE or any(each.max() >= 2**30 for each in sums)


def _as_float(r: Replacement, position: int) -> Tensor:
    x = r[position]
    if x.is_variable:
        need(sum(x.index in node.inputs for node in r.subgraph.nodes) <= 1)
        return r.draft.adopt(replace(FLOATS, name=x.name, shape=x.shape, is_variable=True))
    if r.op in (*LAYERS.split(), "SVDF") and position == bias_position(r) and x.dtype.kind != "f":
        return r.constant(real_bias(r, (r[4], r[2]) if r.op == "SVDF" else (r.x, r[1])), FLOATS)
    is_scaled_bias = ("LSTM" in r.op or r.op == "CONV_3D") and x.quantization
    return r.real(x) if is_real(x) or is_scaled_bias or position in r.value_positions else x


@rewrites("SELECT_V2", "Made it int32 arithmetic on its mask.")
def _select_by_arithmetic(r: Replacement) -> Tensor:
    need(r.y.dtype == INT32 and not any(x.quantization for x in r.operands))
    ones = r.add("CAST", r[0], like=INDICES)
    return r.add("ADD", r.add("MUL", r[1], ones), r.add("MUL", r[2], r.add("SUB", 1, ones)))


@rewrites(EVERY_OPERATOR, "Ran it on int32 in place of int64.", Cost.NEAR)
def _on_int32(r: Replacement) -> list[Tensor]:
    positions = [i for i in r.value_positions if r[i].dtype == INT64]
    need((positions or any(y.dtype == INT64 for y in r.outputs)) and r.op != "CAST")
    need(r.op not in NEEDS_ITS_MODEL and not r.node.is_custom)
    r.is_exact = r.op in ("ARG_MAX", "ARG_MIN", "SHAPE", "TOPK_V2") and not positions
    inputs = {position: r.narrowed(r[position]) for position in positions}
    outputs = [INDICES if y.dtype == INT64 else y for y in r.outputs]
    return r.again(inputs, outputs, output_type=SCHEMA_INT32, out_type=SCHEMA_INT32)


@rewrites(
    EVERY_OPERATOR,
    "Ran it in float32, between CASTs, which holds unless values pass 2^24 or overflow.",
    Cost.IN_FLOAT,
)
def _integers_in_float(r: Replacement) -> list[Tensor]:
    positions = r.value_positions
    need(r.op in OPERATORS and (r.op in _ON_INTEGERS.split() or _is_mover(r)) and r.op not in NEEDS_ITS_MODEL)
    need(positions and not any(is_real(r[i]) for i in positions))
    r.is_exact = all(r[i].dtype.itemsize <= 2 for i in positions) and (_is_mover(r) or r.x.dtype == BOOL)
    inputs = {i: r.real(r.narrowed(r[i]) if r[i].dtype == INT64 else r[i]) for i in positions}
    gives_values = (
        r.op in _ON_MASKS
        or _is_mover(r)
        or (r.op[:4] != "ARG_" and (r.y.dtype != BOOL or r.op in REDUCTIONS))
    )
    outputs = [
        FLOATS if gives_values else r.y,
        *(r.outputs[1:] if r.op == "TOPK_V2" else [FLOATS] * (len(r.outputs) - 1)),
    ]
    results = r.again(inputs, outputs, op=_ON_MASKS.get(r.op))
    # A CAST to int64 is only ever undone, so it starts from int32.
    return [
        r.convert(y, INDICES) if old.dtype == INT64 else y for y, old in zip(results, r.outputs, strict=True)
    ]
