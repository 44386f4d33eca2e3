"""Field annotations that give a dataclass a C layout, so that a struct is defined once."""

from typing import Annotated, TypeAlias

from onert_py.base.arrays import Array

Bool: TypeAlias = Annotated[bool, "int32_t"]
U8: TypeAlias = Annotated[int, "uint8_t"]
I32: TypeAlias = Annotated[int, "int32_t"]
I64: TypeAlias = Annotated[int, "int64_t"]
F32: TypeAlias = Annotated[float, "float"]

Ints: TypeAlias = Annotated[tuple[int, ...], "const int32_t *"]
I8Array: TypeAlias = Annotated[Array, "const int8_t *"]
U8Array: TypeAlias = Annotated[Array, "const uint8_t *"]
I16Array: TypeAlias = Annotated[Array, "const int16_t *"]
I32Array: TypeAlias = Annotated[Array, "const int32_t *"]
I64Array: TypeAlias = Annotated[Array, "const int64_t *"]
F32Array: TypeAlias = Annotated[Array, "const float *"]
AnyArray: TypeAlias = Annotated[Array, "const void *"]
"""An array whose element type the kernel knows by other means."""
