"""An image as C files: a header, the calls in order, the constants, and the kernels."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain
from string import Template
from typing import NamedTuple, TypeAlias

from onert_py.compiler.link import Image
from onert_py.export.entry_points import EntryPoints
from onert_py.export.header import describe_side
from onert_py.export.kernels import computes_in_float, kernel_source
from onert_py.export.literals import Constants
from onert_py.export.statements import Around, Writer
from onert_py.graph.specs import TensorSpec, tensor_spec
from onert_py.kernels.form import all_calls


class Addition(NamedTuple):
    """What an option adds to an export."""

    declarations: str = ""
    """For the header, after the functions that every export has."""
    definitions: str = ""
    """For the end of the C file."""
    kernels: Iterable[str] = ()
    """Those that the definitions call."""


Extra: TypeAlias = Callable[[Writer, str], Addition]
"""It is given the model's writer, whose `constants` it may add to, and the model's name."""


def template(file: str) -> str:
    return (files("onert_py.export") / "templates" / file).read_text("utf-8")


def fill(file: str, name: str, **values: object) -> str:
    return Template(template(file)).substitute(values, net=name, NET=name.upper())


@dataclass(frozen=True)
class ModelSources:
    name: str
    texts: dict[str, str]
    """Each file's text by its name, up to the constants."""
    constants: Constants
    kernels: list[str]
    """One for each call."""

    def files(self, most_values: int | None = None) -> dict[str, Iterable[str]]:
        """To be written once. `most_values` is as for `Constants.text`."""
        file = f"{self.name}_constants.h"
        return {**self.texts, file: chain([self.texts[file]], self.constants.text(most_values))}


def model_sources(
    image: Image,
    name: str,
    extras: Sequence[Extra] = (),
    around: Around = lambda stage, statements: statements,
    specs: Sequence[Sequence[TensorSpec]] = (),
    *,
    separate_state: bool = False,
) -> ModelSources:
    """`specs` describes the inputs, then the outputs, where the model says more than their tensors do."""
    program, writer = image.program, Writer(image, Constants(image.constants, "OM_PLACED"), around)
    inputs, outputs = specs or (
        [tensor_spec(x, {}) for x in side] for side in (program.inputs, program.outputs)
    )
    entries = EntryPoints(image, writer.constants, name, around, separate_state=separate_state)
    parts = {
        "reset": entries.reset,
        "input_addresses": _cases([writer.address(x) for x in program.inputs]),
        "output_addresses": _cases([writer.address(y) for y in program.outputs]),
        "input_sizes": _cases([x.nbytes for x in program.inputs]),
        "output_sizes": _cases([y.nbytes for y in program.outputs]),
        "running": entries.running,
    }
    additions = [*map(Addition, _optional_declarations(entries, image, name))]
    additions += [extra(writer, name) for extra in extras]
    kernels = [call.kernel for call in image.calls()]
    kernels += [kernel for each in additions for kernel in each.kernels]
    calls = (call for each in image.compiled.stages for call in all_calls(each.lowered or ()))
    has_floats = any(map(computes_in_float, calls)) or any(
        x.dtype.kind == "f" for x in (*program.inputs, *program.outputs)
    )
    header = fill(
        "net.h",
        name,
        arena_bytes=image.arena_bytes,
        inputs="\n".join(describe_side(name, "input", inputs)),
        outputs="\n".join(describe_side(name, "output", outputs)),
        declarations=_paragraphs(each.declarations for each in additions),
    )
    texts = {
        f"{name}.h": header,
        f"{name}.c": fill(
            "net.c",
            name,
            **parts,
            strict_floats=template("net_strict_floats.h") if has_floats else "",
            definitions=_paragraphs(x.definitions for x in additions),
        ),
        f"{name}_constants.h": fill("net_constants.h", name),
        f"{name}_kernels.h": fill("net_kernels.h", name, kernels=kernel_source(kernels)),
    }
    return ModelSources(name, texts, writer.constants, kernels)


def invoke_body(writer: Writer) -> str:
    """Of a function that runs the model in its argument `arena`."""
    return indented(writer.body(writer.image.calls(), writer.steps()))


def indented(statements: Iterable[str]) -> str:
    return textwrap.indent("".join(f"{statement}\n" for statement in statements), "  ")


def _optional_declarations(entries: EntryPoints, image: Image, name: str) -> Iterator[str]:
    if pushed := entries.pushed:
        yield fill("net_push_rows.h", name, rows=pushed.rows, row_bytes=pushed.row_bytes)
    if entries.is_stepped:
        yield fill("net_step.h", name, depth=entries.loop_depth)
    if pushed and entries.is_stepped:
        yield fill("net_push_row_step.h", name)
    if entries.with_state:
        sizes = {"scratch_bytes": image.scratch_bytes, "state_bytes": image.state_bytes}
        yield fill("net_state.h", name, **sizes, prototypes="\n".join(entries.with_state))


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"\n{text.strip()}\n" for text in texts if text)


def _cases(values: Sequence[object]) -> str:
    return "".join(f"    case {index}: return {value};\n" for index, value in enumerate(values))
