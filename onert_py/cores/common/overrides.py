"""A core's kernels that stand in for portable ones, with the same params, operands and lead."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from onert_py.kernels.form import Call, Code, Lowered, Statement

_HELIUM_TYPES = {
    "add": "s8 u8 s16 f32",
    "sub": "s8 u8 s16 f32",
    "mul": "s8 u8 s16 f32",
    "squared_difference": "s8 s16 f32",
    "prelu": "s8 s16",
    "maximum": "s8 s16 f32",
    "minimum": "s8 s16 f32",
    "max_pool": "8bit s16 f32",
    "sum_pool": "8bit s16 f32",
    "lookup": "8 16 f32",
    "quantize": "s8 u8 s16",
    "dequantize": "s16",
    "requantize": "16_to_8 16_to_16",
    "clamp_each": "f32",
    "hard_swish": "f32",
    "leaky_relu": "s16 f32",
    "interpolate": "s16",
    "logistic": "s16",
    "tanh": "s16",
    "softmax": "s8",
    "lstm_step": "s8 s16",
    "svdf": "s8 s16",
    "dense": "s16 s16_by_s8 f32_by_s8",
    "matmul": "8_bit",
    "add_sums": "s8 s16",
    "add_maxima": "s8 s16",
    "add_products": "s8_s8",
    "copy": "run",
}
_HELIUM = [f"{stem}_{kind}" for stem, kinds in _HELIUM_TYPES.items() for kind in kinds.split()]
_SCALAR = {f"om_{stem}_pool_8bit": f"om_scalar_{stem}_pool_8bit" for stem in ("max", "sum")}
_DSP = "copy_run", "svdf_s8", "svdf_s16", "matmul_8_bit", "add_products_s8_s8"
STAND_INS = {
    "helium": {f"om_{name}": f"om_helium_{name}" for name in _HELIUM},
    "dsp": {f"om_{name}": f"om_dsp_{name}" for name in _DSP},
    "thumb2": _SCALAR | {"om_copy_run": "om_aligned_copy_run"},
    "thumb1": _SCALAR | {"om_copy_run": "om_aligned_copy_run"},
    "rv32": _SCALAR | {"om_copy_run": "om_aligned_copy_run"},
}
# For those that do not take all params.
_SUITS: dict[str, Callable[[Any], bool]] = {
    # An exponential is at most 2**19, and they are summed in 32 bits.
    "om_helium_softmax_s8": lambda params: params.row_size < 1 << 13,
    "om_dsp_add_products_s8_s8": lambda params: params.channels >= 3,
    "om_scalar_max_pool_8bit": lambda params: not params.finds_least,
}


def with_stand_ins(lowered: Lowered, isa: str) -> Lowered:
    return replace(lowered, calls=_renamed(lowered.calls, STAND_INS[isa])) if isa in STAND_INS else lowered


def _renamed(code: Code, names: dict[str, str]) -> Code:
    def renamed(statement: Statement) -> Statement:
        if not isinstance(statement, Call):
            fields = {"test", "body", "otherwise"} & vars(statement).keys()
            parts: dict[str, Any] = {field: _renamed(getattr(statement, field), names) for field in fields}
            return replace(statement, **parts)
        kernel = names.get(statement.kernel)
        if kernel is None or (kernel in _SUITS and not _SUITS[kernel](statement.params)):
            return statement
        return replace(statement, kernel=kernel)

    return tuple(map(renamed, code))
