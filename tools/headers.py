"""The C headers in the folders named params/: the structs that dataclasses define, and the sigmoid table."""

import sys
import textwrap

from onert_py import kernel_data
from onert_py.base.families import import_all
from onert_py.kernels.structs import c_fields, has_c_layout
from onert_py.ops.elementwise import sigmoid_int16

_PACKAGES = ("onert_py.kernels", "onert_py.cores")


def headers():
    """Each header's text by its path in the package, for every struct that a lowering defines or imports."""
    for package in _PACKAGES:
        import_all(package)
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith(_PACKAGES)]
    structs = {}
    for module in (kernel_data, *modules):
        for struct in filter(has_c_layout, vars(module).values()):
            _collect(struct, structs)
    return {
        path: _header(path, [struct for struct in structs if _header_path(struct) == path])
        for path in map(_header_path, structs)
    } | {"kernels/params/sigmoid_table.h": _sigmoid_table()}


def _header_path(struct):
    """A module's structs share one header. A core's headers stay in the core's folder."""
    _, *path = struct.__module__.split(".")
    if path[0] == "cores":
        return f"cores/{path[1]}/params/{path[-1]}.h"
    return f"kernels/params/{'ops_' if path[0] == 'ops' else ''}{path[-1]}.h"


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


def _header(path: str, structs: list[type]) -> str:
    guard = "OM_" + path.upper().replace("/", "_").replace(".", "_")
    nested = {_header_path(field.struct) for struct in structs for field in c_fields(struct) if field.struct}
    lines = [f"/* Generated from {structs[0].__module__} by `make generated`. */"]
    lines += [f"#ifndef {guard}", f"#define {guard}", "", "#include <stdint.h>"]
    lines += [f'#include "{other}"' for other in sorted(nested - {path})]
    for struct in structs:
        members = [
            f"  {field.c_type}{'' if field.is_pointer else ' '}{field.name};" for field in c_fields(struct)
        ]
        lines += ["", "typedef struct {", *members, f"}} {struct.__name__};"]
    return "\n".join([*lines, "", "#endif", ""])
