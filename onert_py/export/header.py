"""What the header says of each input and output: its type, shape, name, labels and conversions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, describe
from onert_py.export.literals import c_number, c_string, c_type, comment_text
from onert_py.graph.specs import TensorSpec

Side: TypeAlias = Literal["input", "output"]

_LONGEST_NAME = 200

_QUANTIZE = """\
static inline {tensor}_t {tensor}_quantize(float real) {{
  const float steps = real / {TENSOR}_SCALE;
  if (steps <= {low}.0f) return {lowest};
  if (!(steps < {high}.0f)) return steps > 0 ? {highest} : {TENSOR}_ZERO_POINT;
  const int32_t whole = (int32_t)steps;
  const float rest = steps - (float)whole;
  return ({tensor}_t)(whole + (rest >= 0.5f) - (rest <= -0.5f) + {TENSOR}_ZERO_POINT);
}}"""
_DEQUANTIZE = """\
static inline float {tensor}_dequantize({tensor}_t code) {{
  return {TENSOR}_SCALE * ((float)code - (float){TENSOR}_ZERO_POINT);
}}"""
_NORMALIZE = """\
static inline float {tensor}_normalize(float raw, int channel) {{
  static const float means[] = {TENSOR}_MEAN, deviations[] = {TENSOR}_STD;
  return (raw - means[channel % {means}]) / deviations[channel % {stds}];
}}"""


def describe_side(name: str, side: Side, specs: Sequence[TensorSpec]) -> Iterator[str]:
    prefix = f"{name}_{side}"
    yield f"#define {prefix.upper()}_COUNT {len(specs)}"
    words = [_macro_word(spec.name) for spec in specs]
    uses = Counter(words)
    for position, (spec, word) in enumerate(zip(specs, words, strict=True)):
        tensor = f"{prefix}{position}"
        yield f'\n/* "{comment_text(spec.name)}": {describe(spec.dtype, spec.shape)} */'
        if spec.about.problem:
            yield f"/* Left out: {comment_text(spec.about.problem)}. */"
        yield f"typedef {c_type(spec.dtype)} {tensor}_t;"
        # A macro that could mean either of two tensors is left out.
        if word and uses[word] == 1:
            yield f"#define {prefix.upper()}_{word}_INDEX {position}"
        for fact, value in _facts(spec):
            yield f"#define {tensor.upper()}_{fact} {value}"
        yield from _conversions(tensor, side, spec)


def _macro_word(name: str) -> str:
    return "_".join(re.findall("[A-Za-z0-9]+", name[:_LONGEST_NAME])).upper()


def _facts(spec: TensorSpec) -> Iterator[tuple[str, object]]:
    size, about = int(np.prod(spec.shape, dtype=object)), spec.about
    yield "NAME", c_string(spec.name[:_LONGEST_NAME])
    yield from (("BYTES", size * spec.dtype.itemsize), ("SIZE", size), ("RANK", len(spec.shape)))
    if spec.shape:
        yield "SHAPE", _list(map(str, spec.shape))
    if spec.scale is not None:
        yield from (("SCALE", c_number(spec.scale, FLOAT32)), ("ZERO_POINT", f"({spec.zero_point})"))
    if about.mean and about.std:
        yield "MEAN", _list(c_number(value, FLOAT32) for value in about.mean)
        yield "STD", _list(c_number(value, FLOAT32) for value in about.std)
    if about.sample_rate:
        yield "SAMPLE_RATE", about.sample_rate
    for fact, labels in (("LABEL", about.labels), ("VALUE_LABEL", about.value_labels)):
        if labels:
            yield f"{fact}_COUNT", len(labels)
            yield f"{fact}S", "{" + ",".join(f" \\\n  {c_string(label)}" for label in labels) + "}"


def _conversions(tensor: str, side: Side, spec: TensorSpec) -> Iterator[str]:
    names, about = {"tensor": tensor, "TENSOR": tensor.upper()}, spec.about
    if about.mean and about.std:
        yield _NORMALIZE.format(**names, means=len(about.mean), stds=len(about.std))
    if spec.scale is None or spec.dtype.kind not in "iu":
        return
    if side == "output":
        yield _DEQUANTIZE.format(**names)
    elif spec.dtype.itemsize <= 2:
        lowest, highest = np.iinfo(spec.dtype).min, np.iinfo(spec.dtype).max
        low, high = lowest - spec.zero_point, highest - spec.zero_point
        yield _QUANTIZE.format(**names, lowest=lowest, highest=highest, low=low, high=high)


def _list(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"
