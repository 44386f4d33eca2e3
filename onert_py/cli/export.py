"""onert-py export"""

from typing import Any

import click

from onert_py.cli._decoding import decoding_options
from onert_py.cli._device import fitting_options, step_work_option, target_option
from onert_py.cli._events import event_options
from onert_py.cli._front_end import shipped_front_end_options
from onert_py.cli._like import like_option
from onert_py.cli._limits import limits_option
from onert_py.cli._printing import model_argument, print_arena, print_line
from onert_py.cli._reading import labels_option
from onert_py.cli._training import training_options
from onert_py.data.labels import read_labels
from onert_py.export import TARGETS, Export, export_c
from onert_py.export.packages import PACKAGES


@click.command("export")
@model_argument
@click.option("-o", "--output", "folder", required=True, type=click.Path(), help="The folder to write to.")
@click.option("--name", default="net", show_default=True, help="Starts every file name, function and macro.")
@target_option([*TARGETS, "export"], "It chooses the kernels. [default: export, which suits any core]")
@fitting_options
@step_work_option
@click.option("--separate-state", is_flag=True, help="Add calls that take the state apart from the arena.")
@click.option("--signature", metavar="KEY", help="Export this signature in place of the first subgraph.")
@click.option("--package", type=click.Choice(list(PACKAGES)), help="Add build files and an example.")
@click.option("--hooks", is_flag=True, help="Add callbacks round each operator, and a dump of every tensor.")
@click.option("--self-test", is_flag=True, help="Add a test that holds the model to the interpreter.")
@labels_option
@shipped_front_end_options
@event_options
@decoding_options
@like_option
@training_options(optional=True)
@limits_option
def command(
    model: str, folder: str, name: str, package: str | None, labels: str | None, **options: Any
) -> None:
    """Write the model as plain C for a microcontroller."""
    names = read_labels(labels) if labels else None
    exported = export_c(model, folder, name=name, package=package, labels=names, **options)
    use = f"add it to your {package} project" if package else f"compile {name}.c"
    print_line(f"Wrote {folder}: {use} and include {name}.h.")
    for note in exported.notes:
        print_line(note)
    _print_sizes(exported)


def _print_sizes(exported: Export) -> None:
    print_arena(exported.arena_bytes, exported.state_bytes)
    total, constants, core = exported.flash
    method = f"as GCC builds it for {core}" if core else "an estimate, since no cross compiler is installed"
    print_line(f"Flash: {total:,} bytes, of which {constants:,} are constants ({method}).")
    if exported.self_test_bytes is not None:
        print_line(
            f"The self-test takes {'' if core else 'at most '}{exported.self_test_bytes:,} bytes more."
        )
