"""A model as an array in C or C++ source, for firmware to compile in."""

import re

from onert_py.errors import InputError
from onert_py.formats.editor import DATA_ALIGNMENT

BANNER = "/* A model, written by onert-py."
HEADER_SUFFIXES = (".h", ".hpp")
SOURCE_SUFFIXES = (".c", ".cc", ".cpp")
_BYTES_PER_LINE = 16


def c_array(content: bytes, name: str, *, is_header: bool, banner: str = BANNER) -> str:
    """Source that defines `name` and `name_len`, valid as C11 and as C++11."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise InputError(f"{name!r} is not a C identifier")
    array, length = f"const unsigned char {name}[]", f"const unsigned int {name}_len"
    rows = (content[start : start + _BYTES_PER_LINE] for start in range(0, len(content), _BYTES_PER_LINE))
    storage = "static " if is_header else ""
    # In C++ a const array is private to its file unless it is declared extern.
    opening = ["#pragma once"] if is_header else [f"extern {array};", f"extern {length};"]
    lines = [
        f"{banner} The runtime reads it in place, so it must stay aligned. */",
        *opening,
        "",
        "#ifndef __cplusplus",
        "#include <stdalign.h>",
        "#endif",
        "",
        f"alignas({DATA_ALIGNMENT}) {storage}{array} = {{",
        *(f"    0x{row.hex(' ').replace(' ', ', 0x')}," for row in rows),
        "};",
        f"{storage}{length} = {len(content)};",
    ]
    return "\n".join(lines) + "\n"
