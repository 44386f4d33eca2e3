"""What `run` does with one sample or a folder of them: the outputs, and a detector's objects."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onert_py.base.arrays import Array
from onert_py.data import InputReader
from onert_py.data.arguments import paths_in_order, read_inputs
from onert_py.data.numbers import is_picture
from onert_py.decoding import Decoding
from onert_py.errors import AmbiguousInputError, InputError, OnertError
from onert_py.interpreter import EntryPoint, Interpreter

if TYPE_CHECKING:
    from onert_py.data.detecting import Detection, Detector


def chosen_detector(
    net: Interpreter,
    decode: Decoding | None,
    names: list[str] | None,
    files: Sequence[str],
    reader: InputReader,
) -> "Detector | None":
    """Unless it is asked for, decoding must not stop a run that would work without it."""
    open_axes = {axis for spec in net.inputs for axis in spec.open_axes}
    is_one_sample = not open_axes or (open_axes == {0} and all(is_picture(Path(file)) for file in files))
    is_stated = any(spec.about.detector for spec in net.outputs)
    may_detect = [len(x.shape) for x in net.inputs] == [4] and any(len(y.shape) > 2 for y in net.outputs)
    if not decode and not (is_one_sample and may_detect):
        return None
    from onert_py.data.detecting import Detector, suspected_kind

    if not decode and not is_stated:
        if kind := suspected_kind(net):
            reader.note(f"these outputs look like a detector's. For its objects, pass --decode {kind}")
        return None
    try:
        detector = Detector(net, decode, labels=names)
    except OnertError as error:
        if decode:
            raise
        reader.note(f"warning: the outputs are not decoded, since {error}")
        return None
    reader.note(detector._decoded.summary)
    return detector


class Runner:
    """Runs samples, and remembers their files and their objects."""

    def __init__(self, net: EntryPoint, detector: "Detector | None", reader: InputReader) -> None:
        self._net, self._detector, self._reader = net, detector, reader
        self.files: list[str] = []
        """Those of a folder that ran."""
        self.objects: list[list[Detection]] = []
        """Of each sample, if there is a detector."""
        self._unreadable: list[str] = []

    def once(self, files: Sequence[str], seed: int = 0) -> tuple[list[Array], list[Array]]:
        """The inputs and the outputs."""
        specs, placement = self._net.inputs, None
        if self._detector and files:
            values, placement = self._detector._prepared(paths_in_order(specs, files)[0], self._reader)
            inputs = [values]
        else:
            inputs = read_inputs(specs, files, self._reader, seed)
        if not self._detector:
            return inputs, self._net.run(*inputs)
        outputs = self._detector._net.run(*inputs)
        self.objects.append(self._detector._objects(outputs, placement))
        return inputs, list(self._detector._raw(outputs))

    def each_file(self, folder: Path, net: Interpreter) -> Iterator[list[Array]]:
        """The outputs of each file below a folder, from reset state, with a first axis of one."""
        from onert_py.data.folders import Folders

        shapes, first_error = None, ""
        for file in map(str, Folders(folder, (), self._reader, "none").files()):
            (self._detector._net if self._detector else net).reset()
            try:
                _, outputs = self.once([file])
            except AmbiguousInputError:
                raise
            except InputError as error:
                first_error = first_error or str(error)
                self._unreadable.append(file)
                continue
            if (shapes := shapes or [y.shape for y in outputs]) != [y.shape for y in outputs]:
                raise InputError(
                    f"the outputs for {file} and {self.files[0]} differ in shape. Run each alone."
                )
            self.files.append(file)
            yield [y[None] for y in outputs]
        if not self.files:
            raise InputError(f"{folder} holds no file that the model can take. {first_error}".strip())
        if self._unreadable:
            count = len(self._unreadable)
            self._reader.note(f"warning: {count:,} of the files cannot be used. The first is {first_error}")

    def json_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"files": self.files, "unreadable": self._unreadable} if self.files else {}
        if self._detector:
            sources = [{"file": file} for file in self.files] or [{}]
            pairs = zip(sources, self.objects, strict=True)
            fields["objects"] = [source | asdict(found) for source, objects in pairs for found in objects]
        return fields
