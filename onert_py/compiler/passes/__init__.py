"""Rewrites that change no integer. Each is a function from a program to a program, in a file of its own."""

from importlib import import_module

from onert_py.graph.program import Program

# Each pass, and the part of ops/ whose steps it needs, if any. Without one, it is not even imported.
# Repeated work is known by its node, so it goes before the passes that change what a node's step does.
_PASSES = (
    ("dead_work", "remove_dead_work", None),
    ("repeated_work", "remove_repeated_work", None),
    ("split_chains", "split_chains", "chains"),
    ("loop_results", "trim_loop_results", "control.control_flow"),
    ("transposes", "merge_transposes", "movement.rearranging"),
    ("detector_inputs", "detect_from_codes", "layers.detection"),
    ("tables", "merge_tables", "elementwise.lookup"),
    ("tables", "tabulate_pairs", "elementwise.lookup"),
    ("padding", "fold_padding", "movement.padding"),
    ("dead_channels", "remove_dead_channels", "layers."),
)


def rewritten(program: Program) -> Program:
    homes = _homes(program)
    for module, name, needed in _PASSES:
        if needed is None or any(home.startswith(f"onert_py.ops.{needed}") for home in homes):
            before, program = program, getattr(import_module(f"{__name__}.{module}"), name)(program)
            homes = homes if program is before else _homes(program)
    return program


def _homes(program: Program) -> set[str]:
    """The modules of its kernels. A kernel of copies keeps its function as `pairs`."""
    return {str(getattr(step.kernel, "pairs", step.kernel).__module__) for step in program.steps}
