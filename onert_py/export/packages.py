"""An export or the interpreter, laid out as a library of a firmware ecosystem with an example."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from onert_py.compiler.link import Image
from onert_py.cores.chip import ANY_PLATFORM, Chip
from onert_py.errors import InputError
from onert_py.export.sources import fill, indented
from onert_py.kernels.target import Core


class Layout(NamedTuple):
    """Where the model's own files go. Each is a folder with its slash, or nothing."""

    header: str = ""
    sources: str = ""

    def place(self, file: str, name: str) -> str:
        return (self.header if file == f"{name}.h" else self.sources) + file


# templates/package_NAME.txt holds the other files of each.
PACKAGES = {
    "cmake": Layout(),
    "arduino": Layout("src/", "src/"),
    "esp-idf": Layout("include/", "src/"),
    "zephyr": Layout("include/", "src/"),
    "platformio": Layout("include/", "src/"),
}


def layout_of(package: str | None) -> Layout:
    if package is not None and package not in PACKAGES:
        raise InputError(f"there is no package {package!r}; choose from {', '.join(PACKAGES)}")
    return PACKAGES[package] if package else Layout()


def package_mark(name: str) -> str:
    """Every file of a package holds this, which tells it from a file of the user's in the same place."""
    return f"The model {name}, exported by onert-py"


def export_package(package: str, image: Image, name: str, *, self_test: bool) -> dict[str, str]:
    example = fill(
        "example.c",
        name,
        inputs=indented(_writing_inputs(image, name)),
        self_test=f"{name}_self_test(arena)" if self_test else "NULL",
        answer=fill("example_answer.c", name) if image.program.outputs else "  return 0;\n",
    ).rstrip()
    files = [f"{name}.c", *([f"{name}_self_test.c"] if self_test else [])]
    return package_files(package, name, package_mark(name), files, example, image.compiled.target.core)


def package_files(
    package: str, name: str, mark: str, files: Iterable[str], example: str, core: Core
) -> dict[str, str]:
    """The files that build the C `files`, and an example round `set_up_model` and `run_model`, by path."""
    platform = core.platform if isinstance(core, Chip) else ANY_PLATFORM
    chips = platform.idf_targets
    text = fill(
        f"package_{package}.txt",
        name,
        mark=mark,
        sources=" ".join(PACKAGES[package].place(file, name) for file in files),
        idf_targets=f"\ntargets: [{', '.join(chips)}]" if chips else "",
        idf_build=f"set-target {chips[0]} build" if chips else "build",
        architectures=platform.arduino,
        platforms=platform.platformio,
        platform=platform.example_platform,
        board=platform.example_board,
        example=example,
        sketch=fill("example_sketch.cpp", name, example=example).rstrip(),
    )
    _, *paths_and_texts = re.split(r"^=== (.+)\n", text, flags=re.MULTILINE)
    return dict(zip(paths_and_texts[::2], paths_and_texts[1::2], strict=True))


def _writing_inputs(image: Image, name: str) -> Iterator[str]:
    for position in range(len(image.program.inputs)):
        tensor = f"{name.upper()}_INPUT{position}"
        if image.compiled.target.pushes_rows and not position:
            yield f"static {name}_input0_t row[{tensor}_ROW_BYTES / sizeof({name}_input0_t)];"
            yield f"for (int y = 0; y < {tensor}_ROWS; y++) {name}_push_row(arena, row);"
        else:
            yield f"memset({name}_input(arena, {position}), 0, {tensor}_BYTES);"
