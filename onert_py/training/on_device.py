"""Training in an export: three programs that share one arena and its state."""

from collections.abc import Iterator
from functools import cache

from onert_py.base.arrays import FLOAT32
from onert_py.compiler.compiled import Compiled
from onert_py.compiler.link import Image, link_together
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import compile
from onert_py.export.sources import Addition, fill, indented, invoke_body
from onert_py.export.statements import Writer
from onert_py.formats.training_files import VERSION, WEIGHTS_MAGIC
from onert_py.kernels.target import Target
from onert_py.ops.training.learning import Loss
from onert_py.training.checkpoints import Contents
from onert_py.training.programs import Training, update_params
from onert_py.training.settings import Settings

_HEAD_AND_TAIL_BYTES = 28


class OnDevice:
    """An `export.training.DeviceTraining`."""

    def __init__(self, loaded: LoadedModel, context: Settings) -> None:
        self.training, self._limits = Training(loaded, context), loaded.limits
        self.program = self.training.inference()
        self._compiled = cache(self._compile)

    def _compile(self, target: Target) -> tuple[Compiled, Compiled]:
        sample, update = self.training.sample(from_inputs=True), self.training.update()
        return compile(sample, target, self._limits), compile(update, target, self._limits)

    def images(self, inference: Image) -> list[Image]:
        """Those of inference, of a sample and of the update, linked together."""
        waiting = sum(x.nbytes for x in inference.program.inputs[1:])
        programs = (inference.compiled, *self._compiled(inference.compiled.target))
        return link_together(
            programs, self._limits, self._end_of_inputs(inference) + waiting, inference.constants
        )

    def widened(self, inference: Image) -> Image:
        return self.images(inference)[0]

    def summary(self) -> str:
        parameters = self.training.trainable.parameters.values()
        weights, sums = (
            sum(getattr(each, name).nbytes for each in parameters) for name in ("value", "total")
        )
        moments = (
            f", and {2 * sums:,} for Adam's moments" if self.training.context.optimizer == "adam" else ""
        )
        return (
            f"The state holds {weights:,} bytes of weights that learn, {sums:,} for their gradients{moments}."
        )

    def _end_of_inputs(self, inference: Image) -> int:
        plans = (inference.compiled, self._compiled(inference.compiled.target)[0])
        return max(
            (each.plan.offsets[x.index] + x.nbytes for each in plans for x in each.program.inputs), default=0
        )

    def extra(self, writer: Writer, name: str) -> Addition:
        training, contents = self.training, Contents(self.training)
        images = self.images(writer.image)[1:]
        sample, update = (Writer(image, writer.constants) for image in images)
        offsets, context = writer.image.state_offsets, training.context
        is_adam = context.optimizer == "adam"
        section_bytes = 4 * len(contents.tensors) + sum(map(contents.nbytes, contents.order))
        losses = " + ".join(head.loss.name.lower() for head in training.heads)
        meanings = (
            "a class's number"
            if head.loss == Loss.SPARSE_CROSS_ENTROPY
            else f"the real values for output {position}"
            for position, head in enumerate(training.heads)
        )
        declarations = fill(
            "net_train.h",
            name,
            summary=f"{losses}, by {context.optimizer} at a learning rate of {context.learning_rate:g}",
            target_size=sum(head.target.size for head in training.heads),
            target_meaning=f"The floats of a target: {', then '.join(meanings)}.",
            batch_size=context.batch_size,
            checkpoint_bytes=_HEAD_AND_TAIL_BYTES + section_bytes * (3 if is_adam else 1),
        )
        definitions = fill(
            "net_train.c",
            name,
            sample=invoke_body(sample),
            update=invoke_body(update),
            moves=indented(self._moves(writer, sample)),
            loss=offsets[training.loss.key],
            counters=offsets[training.counters.key],
            stored=indented(self._stored(contents, writer)),
            tensor_count=len(contents.tensors),
            section_bytes=section_bytes,
            is_adam=int(is_adam),
            magic=f"0x{WEIGHTS_MAGIC | VERSION << 16:X}u",
            wrong_size="<" if contents.shares_tensors else "!=",
        )
        kernels = [call.kernel for image in images for call in image.calls()]
        return Addition(declarations, definitions, kernels)

    def _moves(self, inference: Writer, sample: Writer) -> Iterator[str]:
        """The inputs go from where the caller wrote them to where a sample has them; then the targets."""
        inputs, waiting = inference.image.program.inputs, self._end_of_inputs(inference.image)
        places = [inference.address(x) for x in inputs]
        # All but the first wait above the rest, so that none overwrites another.
        for position, x in enumerate(inputs[1:], 1):
            yield f"memcpy(base + {waiting}, {places[position]}, {x.nbytes});"
            places[position] = f"base + {waiting}"
            waiting += x.nbytes
        for x, place in zip(inputs, places, strict=True):
            if sample.address(x) != place:
                yield f"memmove({sample.address(x)}, {place}, {x.nbytes});"
        start = 0
        for head in self.training.heads:
            yield f"memcpy({sample.address(head.target)}, target + {start}, {head.target.nbytes});"
            start += head.target.size

    def _stored(self, contents: Contents, writer: Writer) -> Iterator[str]:
        offsets = writer.image.state_offsets
        for index in contents.order:
            size = contents.nbytes(index)
            run, places, frozen = [size, 0, 0], [0], "NULL"
            total = 0
            if parameter := self.training.trainable.parameters.get(index):
                part = update_params(parameter, self.training.context)
                run = [FLOAT32.itemsize * count for count in (part.run_size, part.first, part.count)]
                places = [offsets[state.key] for state in (parameter.value, *parameter.moments)]
                total = offsets[parameter.total.key]
            else:
                frozen = writer.address(contents.tensors[index])
            fields = [index, size, *run, f"{{{', '.join(map(str, places))}}}", total, frozen]
            yield f"{{{', '.join(map(str, fields))}, {int(index in contents.required)}}},"
