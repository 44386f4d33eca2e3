"""What a model says of itself: its TFLITE_METADATA, the label files on its end, and its first operators."""

import io
import json
import math
import struct
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Literal

from onert_py.errors import InputError
from onert_py.formats.labels import LARGEST_LABEL_FILE, fitted_labels, parse_labels
from onert_py.formats.quick_tables import QuickTable
from onert_py.graph import Model, Subgraph, Tensor
from onert_py.graph.about import About
from onert_py.graph.ranges import RealRange
from onert_py.graph.specs import TensorSpec

OFFLINE_PLAN = "OfflineMemoryAllocation"
"""The entry that holds an embedded plan of the arena."""

# Slots and tags, numbered as in TFLite's metadata schema. A union takes two slots: its tag, then its table.
_SUBGRAPHS = 3
_INPUTS, _OUTPUTS = 2, 3
_CONTENT, _PROCESS_UNITS, _ASSOCIATED_FILES = 3, 4, 6
_FILE_NAME, _FILE_TYPE = 0, 2
_AXIS_LABELS, _VALUE_LABELS = 2, 3
_NORMALIZATION = 1
_CONTENTS: dict[int, Literal["features", "picture", "boxes", "sound"]]
_CONTENTS = {1: "features", 2: "picture", 3: "boxes", 4: "sound"}

_REARRANGING = ("RESHAPE", "TRANSPOSE", "EXPAND_DIMS", "SQUEEZE")
_SPECTRAL = ("RFFT2D", "SignalRfft", "SignalWindow", "SignalFramer", "AudioSpectrogram", "AudioMicrofrontend")

DECODED_CLASSES = "onert-py/decoded classes"
"""The entry that marks a model with its decoding appended. It holds the classes' names, as a JSON list."""

_LONGEST_LIST = 256
_LARGEST_DESCRIPTION = 1 << 20
_END_OF_ZIP, _ZIP_TAIL_BYTES = b"PK\5\6", 22 + 0xFFFF
_DAMAGE = (struct.error, IndexError, OverflowError, TypeError, ValueError)


def described(
    content: bytes, model: Model, inputs: Sequence[TensorSpec], outputs: Sequence[TensorSpec]
) -> tuple[list[TensorSpec], list[TensorSpec]]:
    """The first subgraph's inputs and outputs, each with its `about`."""
    graph, (of_inputs, of_outputs) = model.subgraphs[0], self_description(content, model)
    has_fft = any(node.op in _SPECTRAL for node in graph.nodes)
    return [
        replace(spec, about=replace(about, quantized_range=_first_quantize(graph, index), has_fft=has_fft))
        for spec, about, index in zip(inputs, of_inputs, graph.inputs, strict=True)
    ], [replace(spec, about=_counted(about, spec)) for spec, about in zip(outputs, of_outputs, strict=True)]


def _first_quantize(graph: Subgraph, index: int) -> RealRange | None:
    """The range of the QUANTIZE that alone reads a float input, which may be rearranged on its way."""
    if graph.tensors[index].dtype.kind != "f":
        return None
    nodes = [node for node in graph.nodes if node.op != "SHAPE"]
    uses = Counter(operand for node in nodes for operand in node.inputs)
    for node in nodes:
        if index not in node.inputs:
            continue
        if uses[index] > 1 or len(node.outputs) != 1 or node.op not in ("QUANTIZE", *_REARRANGING):
            return None
        result = graph.tensors[index := node.outputs[0]]
        if result.quantization and not result.quantization.is_per_channel and result.dtype.kind in "iu":
            return RealRange.of(result.dtype, result.scale, result.zero_point)
    return None


def _counted(about: About, spec: TensorSpec) -> About:
    """Labels that are too few or too many would name the wrong classes."""
    if not about.labels:
        return about
    if labels := fitted_labels(about.labels, *spec.shape[-1:], max(math.prod(spec.shape), 2)):
        return replace(about, labels=tuple(labels))
    problem = f"the model's list of {len(about.labels)} labels does not fit {spec.name}"
    return replace(about, labels=(), problem=problem)


def self_description(content: bytes, model: Model) -> tuple[list[About], list[About]]:
    """Of each input and each output of the first subgraph. Damage is an `About.problem`, never an error."""
    graph, zipped = model.subgraphs[0], _ZippedLabels(content)
    inputs, outputs = [About()] * len(graph.inputs), [About()] * len(graph.outputs)
    if raw := model.metadata.get("TFLITE_METADATA"):
        try:
            if raw[4:8] != b"M001":
                raise ValueError
            for described in islice(QuickTable.root(raw).tables(_SUBGRAPHS), 1):
                inputs = _side(described, _INPUTS, len(inputs), zipped)
                outputs = _side(described, _OUTPUTS, len(outputs), zipped)
        except _DAMAGE:
            damaged = About(problem="the model's TFLITE_METADATA is damaged")
            return [damaged] * len(inputs), [damaged] * len(outputs)
    tensors = [graph.tensors[index] for index in graph.outputs]
    if not any(about.labels or about.value_labels or about.problem for about in outputs):
        outputs = _with_unclaimed_labels(outputs, tensors, zipped)
    inputs, outputs = _with_ultralytics(inputs, outputs, graph, zipped)
    if "SL_PARAMSv1" in model.metadata and not any(about.labels for about in outputs):
        outputs = _with_silicon_labs(outputs, tensors, model.metadata["SL_PARAMSv1"])
    if DECODED_CLASSES in model.metadata:
        return inputs, _decoded_outputs(tensors, model.metadata[DECODED_CLASSES])
    if any(node.op == "TFLite_Detection_PostProcess" for node in graph.nodes):
        outputs = [replace(about, detector="ssd") for about in outputs]
    return inputs, outputs


def _with_ultralytics(
    inputs: list[About], outputs: list[About], graph: Subgraph, zipped: "_ZippedLabels"
) -> tuple[list[About], list[About]]:
    name = next((name for name in zipped.names() if "meta" in name.lower()), None)
    if name is None or len(inputs) != 1:
        return inputs, outputs
    from onert_py.formats.vendor_metadata import ultralytics_description

    ends = [[graph.tensors[index] for index in side] for side in (graph.inputs, graph.outputs)]
    try:
        found = ultralytics_description(zipped.unpacked(name, _LARGEST_DESCRIPTION), inputs[0], *ends)
    except InputError:
        found = None
    if found is None:
        return inputs, outputs
    # Its TFLITE_METADATA passes that same file off as a list of labels. A list that fits is someone's own.
    has_own = [fitted_labels(about.labels, *y.shape[-1:]) for about, y in zip(outputs, ends[1], strict=True)]
    return [found[0]], [
        x if own and found[1].labels else found[1] for x, own in zip(outputs, has_own, strict=True)
    ]


def _with_silicon_labs(outputs: Sequence[About], tensors: Sequence[Tensor], parameters: bytes) -> list[About]:
    from onert_py.formats.vendor_metadata import silicon_labs_classes

    try:
        names = silicon_labs_classes(parameters)
    except _DAMAGE:
        return [replace(about, problem="the model's SL_PARAMSv1 is damaged") for about in outputs]
    # MLTK also lists the classes of an autoencoder's data, which are not those of its output.
    return [
        replace(about, labels=names)
        if y.shape[-1:] == (len(names),) or y.size + 1 == len(names) == 2
        else about
        for about, y in zip(outputs, tensors, strict=True)
    ]


def _decoded_outputs(tensors: Sequence[Tensor], listed: bytes) -> list[About]:
    """Of a detector with its decoding appended. What was said of its raw outputs no longer holds."""
    try:
        names = tuple(map(str, json.loads(listed)))
    except (RecursionError, *_DAMAGE):
        names = ()
    return [About(value_labels=names if y.name == "classes" else ()) for y in tensors]


def output_label_files(model: Model) -> list[str]:
    """The names of the first output's label files in the metadata, with their translations."""
    try:
        root = QuickTable.root(model.metadata.get("TFLITE_METADATA", b""))
        output = _listed(_listed(root, _SUBGRAPHS)[0], _OUTPUTS)[0]
        files = _listed(output, _ASSOCIATED_FILES)
        kinds = (_AXIS_LABELS, _VALUE_LABELS)
        return [file.text(_FILE_NAME) for file in files if file.number(_FILE_TYPE, "Uint8") in kinds]
    except _DAMAGE:
        return []


def without_descriptions(
    metadata: Mapping[str, bytes], side: Literal["inputs", "outputs"]
) -> dict[str, bytes]:
    """A model's metadata, where TFLITE_METADATA has an empty list of its inputs, or of its outputs."""
    entries = dict(metadata)
    with suppress(*_DAMAGE):
        raw = entries.get("TFLITE_METADATA", b"")
        start, count = _listed(QuickTable.root(raw), _SUBGRAPHS)[0].span(
            _INPUTS if side == "inputs" else _OUTPUTS
        )
        if count:
            entries["TFLITE_METADATA"] = raw[: start - 4] + bytes(4) + raw[start:]
    return entries


def _side(subgraph: QuickTable, slot: int, count: int, zipped: "_ZippedLabels") -> list[About]:
    found = [_about(table, zipped) for table in _listed(subgraph, slot)]
    if found and len(found) != count:
        problem = f"the model's TFLITE_METADATA describes {len(found)} tensors where there are {count}"
        return [About(problem=problem)] * count
    return found or [About()] * count


def _about(tensor: QuickTable, zipped: "_ZippedLabels") -> About:
    about = About()
    if content := tensor.table(_CONTENT):
        about = replace(about, content=_CONTENTS.get(content.number(0, "Uint8")))
        if about.content == "sound" and (sound := content.table(1)):
            about = replace(about, sample_rate=sound.number(0, "Uint32") or None)
    units = (unit for unit in _listed(tensor, _PROCESS_UNITS) if unit.number(0, "Uint8") == _NORMALIZATION)
    if (unit := next(units, None)) and (options := unit.table(1)):
        about = _normalized(about, options.floats(0), options.floats(1))
    # Of several label files, the first is the default, and the others are translations.
    files = _listed(tensor, _ASSOCIATED_FILES)[::-1]
    names = {file.number(_FILE_TYPE, "Uint8"): file.text(_FILE_NAME) for file in files}
    try:
        labels, values = (
            zipped.labels(names[x]) if x in names else () for x in (_AXIS_LABELS, _VALUE_LABELS)
        )
    except InputError as error:
        return replace(about, problem=str(error))
    return replace(about, labels=labels, value_labels=values)


def _normalized(about: About, mean: tuple[float, ...], std: tuple[float, ...]) -> About:
    do_pair = mean and std and (len(mean) == len(std) or 1 in (len(mean), len(std)))
    if not do_pair or 0 in std or not all(map(math.isfinite, mean + std)):
        return replace(about, problem=f"the model's normalization has mean {mean[:4]} and std {std[:4]}")
    return replace(about, mean=mean, std=std)


def _with_unclaimed_labels(
    outputs: Sequence[About], tensors: Sequence[Tensor], zipped: "_ZippedLabels"
) -> list[About]:
    """A lone label file that the metadata does not name belongs to the outputs that are as long as it.

    A grid or a table of another length may be a detector's, whose classes it then names.
    """
    try:
        names = [name for name in zipped.names() if "label" in name.lower()]
        labels = zipped.labels(names[0]) if len(names) == 1 else ()
    except InputError as error:
        return [replace(about, problem=str(error)) for about in outputs]
    return [
        replace(about, labels=labels)
        if fitted_labels(labels, *tensor.shape[-1:])
        else replace(about, classes=labels if tensor.rank > 2 else ())
        for about, tensor in zip(outputs, tensors, strict=True)
    ]


class _ZippedLabels:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._is_there = content.rfind(_END_OF_ZIP, -_ZIP_TAIL_BYTES) >= 0
        self._read: dict[str, tuple[str, ...]] = {}
        self._allowance = LARGEST_LABEL_FILE

    def names(self) -> list[str]:
        if not self._is_there:
            return []
        import zipfile

        try:
            return zipfile.ZipFile(io.BytesIO(self._content)).namelist()
        except (zipfile.BadZipFile, OSError, RuntimeError, *_DAMAGE):
            # Weights may hold the four bytes that end a zip file.
            return []

    def labels(self, name: str) -> tuple[str, ...]:
        if name not in self._read:
            try:
                self._read[name] = tuple(parse_labels(self.unpacked(name)))
            except InputError as error:
                raise InputError(f"the model's label file {name[:80]!r} cannot be used: {error}") from None
        return self._read[name]

    def unpacked(self, name: str, most: int = LARGEST_LABEL_FILE) -> bytes:
        import lzma
        import zipfile
        import zlib

        if name not in self.names():
            raise InputError("it is not zipped on the model's end")
        try:
            with zipfile.ZipFile(io.BytesIO(self._content)) as archive, archive.open(name) as file:
                self._allowance -= (size := archive.getinfo(name).file_size)
                if self._allowance < 0 or size > most:
                    raise InputError(f"it unpacks to {size:,} bytes")
                return file.read(size)
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, *_DAMAGE):
            raise InputError("it cannot be unpacked") from None


def _listed(table: QuickTable, slot: int) -> list[QuickTable]:
    """Lists may share their tables, so a few bytes could describe a vast number."""
    if len(tables := list(islice(table.tables(slot), _LONGEST_LIST + 1))) > _LONGEST_LIST:
        raise ValueError
    return tables
