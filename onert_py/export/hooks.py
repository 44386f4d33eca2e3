"""A second entry point with a callback around each operator, and the tensor dump built on it."""

from collections.abc import Iterable, Iterator

from onert_py.export.literals import c_string
from onert_py.export.sources import Addition, fill, indented, invoke_body
from onert_py.export.statements import Writer
from onert_py.graph import Tensor
from onert_py.graph.program import Stage


def hooks_extra(writer: Writer, name: str) -> Addition:
    """The model must be compiled with `keeps_every_tensor`, so that its stages are the user's operators."""
    program = writer.image.program

    def hooked(stage: Stage, statements: list[str]) -> Iterator[str]:
        node = stage.node
        yield f"OM_HOOK(before, {node.index}, {c_string(node.op)});"
        yield from statements
        yield f"OM_HOOK(after, {node.index}, {c_string(node.op)});"

    dumped: set[int] = set()

    def dumps(tensors: Iterable[Tensor]) -> Iterator[str]:
        for tensor in tensors:
            if tensor.nbytes and tensor.index not in dumped:
                dumped.add(tensor.index)
                yield f"om_dump(dump, {tensor.index}, {writer.address(tensor)}, {tensor.nbytes});"

    inputs = indented(dumps(program.inputs))
    cases = (
        f"  case {stage.node.index}: {' '.join(dumps(stage.step.outputs))} break;" for stage in program.stages
    )
    body = invoke_body(Writer(writer.image, writer.constants, hooked))
    return Addition(
        fill("net_hooks.h", name), fill("net_hooks.c", name, body=body, inputs=inputs, cases=indented(cases))
    )
