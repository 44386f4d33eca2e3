"""The decision that turns a stream's scores into events, as inline functions of the header."""

from onert_py.base.arrays import FLOAT32, INT8
from onert_py.decoding.events import (
    LARGEST_FLOAT,
    EventRule,
    decision_for,
    fixed_level,
    fixed_one,
    real_per_unit,
)
from onert_py.errors import InputError
from onert_py.export.literals import c_number
from onert_py.export.preparation import Prepared
from onert_py.export.sources import Addition, Extra, fill
from onert_py.graph import Subgraph
from onert_py.graph.specs import TensorSpec
from onert_py.runtimes.esphome import FULL_SCORE, WAITING_SLICES, is_byte_score

_PASSING = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE")

# It is compiled with the caller's flags, so NaN is told by its bits.
_FIXED_FLOAT = """\
  uint32_t bits;
  memcpy(&bits, &score, sizeof bits);
  if (bits << 1 > 0xFF000000u) return -INT64_C({largest});
  if (bits << 1 > {largest_bits:#x}u) return bits >> 31 ? -INT64_C({largest}) : INT64_C({largest});
  return (int64_t)(score * {one}.0f);"""


def event_extras(prepared: Prepared, rule: EventRule | None, row_samples: int) -> list[Extra]:
    """ESPHome's rule for a manifest, or else the one that is given. `row_samples` is the front end's hop."""
    stream, outputs = prepared.stream, prepared.specs[1]
    if stream and stream.sliding_window_size:
        if rule not in (None, EventRule()):
            raise InputError("a manifest says when its word is heard, so it takes no rule for events")
        if not outputs or outputs[0].dtype.kind not in "iuf":
            return []
        slices = max(stream.step_samples // row_samples, 1)
        return [_esphome_extra(outputs[0], stream.probability_cutoff, slices)]
    if not rule:
        return []
    if not outputs:
        raise InputError("events need scores, but the model has no output")
    spec = outputs[0]
    seconds = stream.step_samples / stream.sample_rate if stream and stream.sample_rate else None
    has_probabilities = is_byte_score(spec) or _ends_in_probabilities(prepared.program.subgraph)
    decision = decision_for(rule, spec, seconds, has_probabilities=has_probabilities)
    values = decision._asdict() | {"level": decision.level}
    return [_extra("net_events.h", spec, spec.zero_point or 0, real_per_unit(spec), **values)]


def _esphome_extra(spec: TensorSpec, cutoff: float, slices: int) -> Extra:
    zero, level, unit = spec.zero_point or 0, fixed_level(cutoff, spec), real_per_unit(spec)
    if is_byte_score(spec):
        zero = -128 if spec.dtype == INT8 else 0
        level, unit = int(FULL_SCORE * cutoff) * fixed_one(spec), 1 / FULL_SCORE / fixed_one(spec)
    return _extra("net_wake_word.h", spec, zero, unit, level=level, slices=slices, wait=WAITING_SLICES)


def _extra(file: str, spec: TensorSpec, zero: int, unit: float, /, **values: object) -> Extra:
    """`zero` is the score that counts as 0, and `unit` the real value of 1 in fixed point."""
    one = fixed_one(spec)
    fixed = f"  return ((int64_t)score - ({zero})) * {one};"
    if spec.dtype.kind == "f":
        bits = int(FLOAT32.type(LARGEST_FLOAT).view("u4")) << 1
        fixed = _FIXED_FLOAT.format(largest=int(LARGEST_FLOAT * one), largest_bits=bits, one=one)
    return lambda writer, name: Addition(
        fill(file, name, fixed=fixed, unit=c_number(unit, FLOAT32), **values)
    )


def _ends_in_probabilities(subgraph: Subgraph) -> bool:
    tensor = subgraph.outputs[0]
    for node in reversed(subgraph.nodes):
        if tensor in node.outputs:
            if node.op not in _PASSING:
                return node.op in ("SOFTMAX", "LOGISTIC")
            tensor = node.inputs[0]
    return False
