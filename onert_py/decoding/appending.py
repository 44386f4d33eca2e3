"""A detector and its decoding, as one model."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from onert_py.base.arrays import describe
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.decoding.candidates import Candidates, Head, best_objects
from onert_py.decoding.fomo import fomo_candidates, grid_of
from onert_py.decoding.settings import Decoding
from onert_py.decoding.ssd import mediapipe_anchors, ssd_candidates
from onert_py.decoding.yolo import has_a_row_for_each_cell, yolo_candidates
from onert_py.errors import InputError
from onert_py.formats.labels import fitted_labels
from onert_py.formats.metadata import DECODED_CLASSES, self_description
from onert_py.graph import Tensor
from onert_py.graph.about import About


class Decoded(NamedTuple):
    content: bytes
    """The model's file. Its last four outputs are the boxes, classes, scores and count."""
    kind: str
    names: list[str]
    """Empty if the classes have none."""
    class_count: int | None
    min_score: float
    usual_min_score: float
    summary: str
    """How it decodes, for a note."""


def with_decoding(
    loaded: LoadedModel,
    decoding: Decoding,
    names: Sequence[str] | None = None,
    *,
    keeps_outputs: bool = False,
    is_alone: bool = False,
) -> Decoded:
    """Without a kind, the model must say what it is or have the outputs of one. `names` replace its own.

    With `is_alone`, the result is only the decoding, whose inputs are the model's outputs.
    """
    abouts = self_description(loaded.content, loaded.model)[1]
    own_names = next((x.classes or x.value_labels for x in abouts if x.classes or x.value_labels), ())
    stated = next((about for about in abouts if about.detector), About())
    # The model's own count settles its layout, and the caller's names are then checked against that.
    head = _head(loaded, len(own_names or names or ()))
    kind = decoding.kind or stated.detector or likely_kind(loaded)
    if kind is None:
        raise head.mismatch("a detector's outputs are those of FOMO, YOLO or SSD, which --decode names")
    kind = stated.detector if kind == "yolo" and stated.detector == "yolo-end-to-end" else kind

    graph = ModelBuilder(loaded)
    if is_alone:
        graph.set_inputs(
            {f"raw/{position}": graph.tensors[y.index] for position, y in enumerate(head.outputs)}
        )
    else:
        for node in graph.original.nodes:
            graph.keep(node)
    graph.prefix, head = "decode/", head._replace(outputs=[graph.tensors[y.index] for y in head.outputs])
    if kind == "fomo":
        found = fomo_candidates(graph, head, decoding.min_score)
    elif kind == "ssd":
        found = ssd_candidates(graph, head)
    else:
        found = yolo_candidates(graph, head, kind, has_extras=bool(stated.classes))
    min_score = found.min_score if decoding.min_score is None else decoding.min_score
    iou = found.iou if decoding.iou is None else decoding.iou
    results = best_objects(graph, found, head, min_score, iou, decoding.max_objects)

    if names:
        if not (fitted := _fitted(names, found, kind)):
            raise InputError(
                f"there are {len(names)} labels, but the model finds {found.class_count} classes"
            )
    else:
        fitted = _fitted(own_names or next((x.labels for x in abouts if x.labels), ()), found, kind)
    raw = {f"raw/{position}": y for position, y in enumerate(head.outputs) if keeps_outputs}
    graph.set_outputs(raw | results)
    graph.metadata[DECODED_CLASSES] = json.dumps(fitted).encode()
    summary = f"the outputs are decoded as those of {found.layout}, with --min-score {min_score:g}"
    summary += "" if iou is None else f" --iou {iou:g}"
    return Decoded(graph.to_bytes(), kind, fitted, found.class_count, min_score, found.min_score, summary)


def likely_kind(loaded: LoadedModel) -> str | None:
    """The family whose outputs have these shapes. A model for another task may have them too."""
    try:
        head = _head(loaded, 0)
    except InputError:
        return None
    if mediapipe_anchors(head) is not None:
        return "ssd"
    if has_a_row_for_each_cell(head):
        return "yolo"
    grid = grid_of(head)
    is_coarse = grid and 1 < grid.shape[1] <= head.height // 4
    ends_in_softmax = any(node.op == "SOFTMAX" for node in loaded.model.subgraphs[0].nodes[-3:])
    return "fomo" if is_coarse and ends_in_softmax and len(head.outputs) == 1 else None


def _head(loaded: LoadedModel, name_count: int) -> Head:
    program = loaded.main()
    if len(program.inputs) != 1 or not (size := _picture_size(program.inputs[0])):
        takes = ", ".join(describe(x.dtype, x.shape) for x in program.inputs) or "nothing"
        raise InputError(f"a detector takes one picture of a fixed size, but the model takes {takes}")
    if any(y.is_dynamic for y in program.outputs):
        raise InputError("the sizes of the model's outputs depend on its data, so they cannot be decoded")
    return Head(program.outputs, *size, name_count)


def _picture_size(x: Tensor) -> tuple[int, int] | None:
    """Width and height, as the reader of pictures finds them."""
    match x.shape[1:] if x.shape[:1] == (1,) else x.shape:
        case (height, width, 1 | 3) | (1 | 3, height, width) | (height, width, 4) | (height, width):
            return (width, height) if min(width, height) > 1 else None
    return None


def _fitted(names: Sequence[str], found: Candidates, kind: str) -> list[str]:
    """FOMO's and SSD's lists may start with the background. Empty if the names are too few or too many."""
    if found.class_count is None:
        return list(names)
    counts = [found.class_count, *[found.class_count + 1] * (kind in ("fomo", "ssd"))]
    return (fitted_labels(names, *counts) or [])[-found.class_count :]
