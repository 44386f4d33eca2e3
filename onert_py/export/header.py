"""What the header says of each input and output: its type, shape, name, labels and conversions."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, describe
from onert_py.errors import InputError
from onert_py.export.literals import c_number, c_string, c_type, comment_text
from onert_py.formats.labels import fitted_labels
from onert_py.graph.specs import TensorSpec

Side: TypeAlias = Literal["input", "output"]

_LONGEST_NAME = 200

# These are compiled with the caller's flags. A volatile divisor cannot become a reciprocal under -ffast-math,
# and NaN is told by its bits.
_QUANTIZE = """\
static inline {tensor}_t {tensor}_quantize(float real) {{
  const volatile float dividend = real, scale = {TENSOR}_SCALE;
  const volatile float quotient = dividend / scale;
  const float steps = quotient;
  uint32_t bits;
  memcpy(&bits, &steps, sizeof bits);
  if (bits << 1 > 0xFF000000u) return {TENSOR}_ZERO_POINT;
  if (bits << 1 > 0x90000000u) return bits >> 31 ? {lowest} : {highest};
  const int32_t value = (int32_t)(2.0f * steps) - (int32_t)steps + {TENSOR}_ZERO_POINT;
  return ({tensor}_t)(value < {lowest} ? {lowest} : value > {highest} ? {highest} : value);
}}"""
_DEQUANTIZE = """\
static inline float {tensor}_dequantize({tensor}_t quantized) {{
  return {TENSOR}_SCALE * ((float)quantized - (float){TENSOR}_ZERO_POINT);
}}"""
_NORMALIZE = """\
static inline float {tensor}_normalize(float raw, int channel) {{
  static const float means[] = {TENSOR}_MEAN, deviations[] = {TENSOR}_STD;
  const volatile float centred = raw - means[channel % {means}], deviation = deviations[channel % {stds}];
  return centred / deviation;
}}"""


def with_labels(outputs: Sequence[TensorSpec], labels: Sequence[str]) -> list[TensorSpec]:
    """The labels name each output that has so many classes, in place of any that the model has."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(
            "labels are a list of names, which onert_py.data.labels.read_labels reads from a file"
        )
    names = [str(label) for label in labels]
    counts = [{*y.shape[-1:], math.prod(y.shape[1:] or y.shape)} for y in outputs]
    fitted = [fitted_labels(names, *each) for each in counts]
    if not any(fitted):
        classes = " or ".join(map(str, sorted(set().union(*counts))))
        raise InputError(f"there are {len(names)} labels, but the model tells {classes} classes apart")
    return [
        replace(y, about=replace(y.about, labels=tuple(own))) if own else y
        for y, own in zip(outputs, fitted, strict=True)
    ]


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
        yield _QUANTIZE.format(**names, lowest=lowest, highest=highest)


def _list(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"
