"""Reference runs that exported code must match: in the self-test, and in the emulator."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from onert_py.base.arrays import COMPLEX64, FLOAT32, FLOAT64, UINT8, UINT32, Array, DType
from onert_py.compiler.configurer import Configurer
from onert_py.cores.host.core import host_target
from onert_py.errors import InputError
from onert_py.executor.executor import Executor
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing

# The second run shows whether state carries over.
_RUNS = 2
# Of an output's peak. Float results depend on the order of sums and on the C library.
_FLOAT_TOLERANCE = 1e-4


class Expected(NamedTuple):
    values: Array
    """In one row."""
    tolerance: float

    def accepts(self, got: Array) -> bool:
        got = _parts(got)
        if not self.tolerance:
            return np.array_equal(got, self.values, equal_nan=got.dtype.kind == "f")
        return np.allclose(got.astype(FLOAT64), self.values, rtol=0, atol=self.tolerance, equal_nan=True)


class Run(NamedTuple):
    inputs: Sequence[Array]
    outputs: Sequence[Expected]

    def accepts(self, outputs: Sequence[Array]) -> bool:
        return all(want.accepts(got) for want, got in zip(self.outputs, outputs, strict=True))


def record_runs(configurer: Configurer, program: Program) -> list[Run]:
    """Consecutive runs of the NumPy kernels on seeded random inputs, from reset state."""
    executor = Executor(configurer, replace(host_target(None), keeps_every_tensor=True))
    frame = executor.adopt(executor.build(program))
    has_float_layers = any(
        step.aliasing is not Aliasing.VIEW and all(x.dtype == FLOAT32 for x in step.operands)
        for step in program.steps
    )
    runs = []
    for run in range(_RUNS):
        inputs = [_noise(tensor, seed_of(run, position)) for position, tensor in enumerate(program.inputs)]
        try:
            outputs = zip(program.outputs, frame.run(inputs), strict=True)
        except InputError as error:
            raise InputError(f"the model refuses the inputs that are made up to test it: {error}") from error
        runs.append(
            Run(inputs, [_expect(tensor, _parts(values), has_float_layers) for tensor, values in outputs])
        )
    return runs


def _parts(values: Array) -> Array:
    """A complex number counts as its two parts."""
    return np.ravel(values).view(values.real.dtype)


def _expect(tensor: Tensor, values: Array, has_float_layers: bool) -> Expected:
    if values.dtype in (FLOAT32, FLOAT64):
        return Expected(values, _FLOAT_TOLERANCE * float(np.abs(values[np.isfinite(values)]).max(initial=0)))
    # A float that differs in its last bit may round to the next value.
    return Expected(values, 1 if has_float_layers and tensor.quantization else 0)


class NoiseForm(NamedTuple):
    """How 16 random bits become an element of an input, in C and in NumPy."""

    dtype: DType
    c_value: str
    value: Callable[[Array], npt.ArrayLike]


def noise_form(dtype: DType) -> NoiseForm:
    if dtype.kind == "b":
        return NoiseForm(UINT8, "bits & 1", lambda bits: bits & 1)
    if dtype.kind in "iu":
        # Wide integers are often indices or divisors, and 1 suits both.
        is_wide, unsigned = dtype.itemsize > 2, np.dtype(f"u{dtype.itemsize}")
        return (
            NoiseForm(unsigned, "1", np.ones_like)
            if is_wide
            else NoiseForm(unsigned, "bits", lambda bits: bits)
        )
    if dtype.itemsize == 2:
        return NoiseForm(np.dtype("u2"), "bits & 0xBFFF", lambda bits: bits & 0xBFFF)
    part = FLOAT32 if dtype in (FLOAT32, COMPLEX64) else FLOAT64
    return NoiseForm(part, "(float)bits / 16384 - 2", lambda bits: bits / 16384 - 2)


def seed_of(run: int, position: int) -> int:
    return zlib.crc32(f"{run} {position}".encode())


def _noise(tensor: Tensor, seed: int) -> Array:
    """What templates/net_self_test.c makes from the seed."""
    form = noise_form(tensor.dtype)
    bits = (np.arange(tensor.nbytes // form.dtype.itemsize, dtype=UINT32) + np.uint32(seed)) * np.uint32(
        0x9E3779B1
    )
    bits = (bits ^ bits >> 15) * np.uint32(0x85EBCA77)
    values = np.asarray(form.value((bits ^ bits >> 13) >> 16)).astype(form.dtype)
    return values.view(tensor.dtype).reshape(tensor.shape)
