"""The properties of each instruction set that lowering needs. Its C file says the same."""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, UINT8, Array, DType
from onert_py.kernels.target import Target


class InstructionSet(NamedTuple):
    name: str
    lanes: int
    """The 32-bit words in a vector."""
    tile_vectors: int
    byte_operand: DType | None
    """The activations' type in its dot product of four bytes, if it has one."""
    training_suffix: str
    """Of its training kernels, which need only floats."""
    widens_rows: bool = False
    """That dot product pays only for a single row, and cannot take a weight of -128."""
    floors: bool = False
    """x86 can round FMAs down for free, so requantization runs in float."""
    extends: str | None = None
    """The set whose kernels it runs, besides its own."""

    @property
    def vector_bytes(self) -> int:
        return 4 * self.lanes

    def bytes_for(self, rows: int, weights: Array) -> DType | None:
        """`byte_operand`, if so many rows should meet these weights as bytes."""
        if weights.dtype != INT8 and (weights.min() < -128 or weights.max() > 127):
            return None
        # gemm.py gives each weight of -128 a word of its own.
        if self.widens_rows and (rows > 1 or np.count_nonzero(weights == -128) > weights[0].size // 16):
            return None
        return self.byte_operand

    @property
    def suffix(self) -> str:
        return self.extends or self.name

    def kernel(self, name: str) -> str:
        return f"om_{name}_{self.suffix}"


INSTRUCTION_SETS = {
    isa.name: isa
    for isa in (
        InstructionSet("avx2", 8, 2, INT8, "avx2", widens_rows=True, floors=True),
        InstructionSet("avxvnni", 8, 2, UINT8, "avx2", floors=True),
        InstructionSet("avx512vnni", 16, 4, UINT8, "avx512", floors=True),
        InstructionSet("amx", 16, 4, UINT8, "avx512", floors=True, extends="avx512vnni"),
        InstructionSet("neon", 4, 4, None, "neon"),
        InstructionSet("neondot", 4, 4, INT8, "neon"),
    )
}


def instruction_set(target: Target) -> InstructionSet:
    return INSTRUCTION_SETS[target.core.name]
