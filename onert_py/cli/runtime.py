"""onert-py runtime"""

from typing import Any

import click

from onert_py.cli._decoding import decoding_options
from onert_py.cli._device import fitting_options, step_work_option, target_option
from onert_py.cli._front_end import hop_options
from onert_py.cli._like import like_option
from onert_py.cli._limits import limits_option
from onert_py.cli._printing import print_line
from onert_py.cli._reading import chosen_front_end, front_end_options
from onert_py.export import TARGETS, write_runtime
from onert_py.export.interpreter.kernel_sets import KERNEL_SETS
from onert_py.export.interpreter.micropython import MICROPYTHON
from onert_py.export.interpreter.runtime import HOST
from onert_py.export.interpreter.writing import RUNTIME_PACKAGES


@click.command("runtime")
@click.argument("models", nargs=-1, type=click.Path())
@click.option("-o", "--output", "folder", required=True, type=click.Path(), help="The folder to write to.")
@target_option([*TARGETS, HOST], "It chooses the kernels.")
@click.option("--add", type=click.Choice(KERNEL_SETS), multiple=True, help="Add this set of kernels.")
@click.option("--package", type=click.Choice(RUNTIME_PACKAGES), help="Add build files for this ecosystem.")
@fitting_options
@step_work_option
@click.option("--signature", metavar="KEY", help="The models' signature, in place of the first subgraph.")
@front_end_options
@hop_options
@decoding_options
@like_option
@limits_option
def command(models: tuple[str, ...], folder: str, package: str | None, **options: Any) -> None:
    """Write the C of an interpreter for a microcontroller.

    It runs what `compile` makes of any int8 or uint8 model. With MODELS it holds only their kernels, and the
    options from --ram on say how they will be compiled.
    """
    name, hop, rate = (options.pop(key) for key in ("front_end", "front_end_hop", "rate"))
    if not models and (name or hop or rate):
        raise click.UsageError("a front end needs a model. To serve any model with one, use --add front-ends")
    front_ends = [chosen_front_end(name, [model], hop, rate, "auto", options["limits"]) for model in models]
    written = write_runtime(folder, models, package=package, front_ends=front_ends, **options)
    use = f"add it to your {package} project" if package else "compile onert.c"
    if package == MICROPYTHON:
        print_line(f"Wrote {folder}: build it as a user C module, or run make there for onert.mpy.")
    else:
        print_line(f"Wrote {folder}: {use} and include onert.h.")
    print_line(f"Runtime {written.id} has {len(written.kernels)} kernels. Keep the folder, for `compile`.")
    if models and written.flash_bytes is not None:
        print_line(f"Flash: {written.flash_bytes:,} bytes (as GCC builds it for {options['target']}).")
