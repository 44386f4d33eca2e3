"""The headers of csrc/params/, from the dataclasses that define the structs, and the sigmoid table."""

import sys
import textwrap
from pathlib import Path

from onert_py import kernel_data, kernels
from onert_py.base.families import import_all
from onert_py.kernels.structs import c_fields, has_c_layout, header_name
from onert_py.ops.elementwise import sigmoid_int16

FOLDER = Path(__file__).parent / "csrc" / "params"


def headers() -> dict[str, str]:
    """Each header's text, for every struct that kernel_data or a lowering defines, imports or nests."""
    import_all("onert_py.kernels")
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith(kernels.__name__)]
    structs: dict[type, None] = {}
    for module in (kernel_data, *modules):
        for struct in filter(has_c_layout, vars(module).values()):
            _collect(struct, structs)
    return {
        name: _header(name, [struct for struct in structs if header_name(struct) == name])
        for name in map(header_name, structs)
    } | {"sigmoid_table.h": _sigmoid_table()}


def _sigmoid_table() -> str:
    values = textwrap.wrap(", ".join(map(str, sigmoid_int16.SIGMOID_TABLE.tolist())), width=106)
    lines = [f"/* Generated from {sigmoid_int16.__name__} by `make generated`. */", "#include <stdint.h>", ""]
    lines += ["static const uint16_t om_sigmoid_table[] = {", *(f"    {line}" for line in values), "};", ""]
    return "\n".join(lines)


def _collect(struct: type, structs: dict[type, None]) -> None:
    for field in c_fields(struct):
        if field.struct:
            _collect(field.struct, structs)
    structs[struct] = None


def _header(name: str, structs: list[type]) -> str:
    guard = name.upper().replace(".", "_")
    nested = {header_name(field.struct) for struct in structs for field in c_fields(struct) if field.struct}
    lines = [f"/* Generated from {structs[0].__module__} by `make generated`. */"]
    lines += [f"#ifndef {guard}", f"#define {guard}", "", "#include <stdint.h>"]
    lines += [f'#include "{other}"' for other in sorted(nested - {name})]
    for struct in structs:
        members = [
            f"  {field.c_type}{'' if field.is_pointer else ' '}{field.name};" for field in c_fields(struct)
        ]
        lines += ["", "typedef struct {", *members, f"}} {struct.__name__};"]
    return "\n".join([*lines, "", "#endif", ""])
