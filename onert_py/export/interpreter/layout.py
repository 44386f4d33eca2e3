"""The numbers on which an image's writer and the chip's C agree. templates/onert_image.h has the layout."""

from enum import IntEnum

MAGIC = b"OMIM"
KERNEL_BITS = 12
BLOCK_BYTES = 64

# These three size the interpreter's variables on the stack.
MOST_COUNTERS = 8
MOST_OPERANDS = 32
_MOST_PARAMS_POINTERS = 64

TYPES = {
    "float32": 1,
    "int32": 2,
    "uint8": 3,
    "int64": 4,
    "bool": 6,
    "int16": 7,
    "complex64": 8,
    "int8": 9,
    "float16": 10,
    "float64": 11,
    "complex128": 12,
    "uint64": 13,
    "uint32": 16,
    "uint16": 17,
}
"""TfLiteType's numbers, by NumPy's names. Any other type is 0."""


class Region(IntEnum):
    NOWHERE = 0
    ARENA = 1
    STATE = 2
    IMAGE = 3


def most_params_bytes(pointer_bytes: int) -> int:
    return _MOST_PARAMS_POINTERS * pointer_bytes


def c_values(pointer_bytes: int) -> dict[str, object]:
    """For the templates."""
    types = {"other_type": 0, **TYPES}
    return {
        "magic": hex(int.from_bytes(MAGIC, "little")),
        "kernel_bits": KERNEL_BITS,
        "block_bytes": BLOCK_BYTES,
        "most_counters": MOST_COUNTERS,
        "most_operands": MOST_OPERANDS,
        "most_params_bytes": most_params_bytes(pointer_bytes),
        "types": ",\n".join(f"  ONERT_{name.upper()} = {number}" for name, number in types.items()),
    }
