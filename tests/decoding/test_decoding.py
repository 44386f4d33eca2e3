"""Each family's decoding against its plain definition, on the host and as exported C."""

import json

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.compiler.loaded import LoadedModel
from onert_py.data import Decoding, Detector, InputReader
from onert_py.decoding.appending import with_decoding
from onert_py.errors import InputError
from onert_py.export import compile_image, export_c, measure_on_target, write_runtime
from onert_py.export.recording import record_runs
from onert_py.limits import DEFAULT_LIMITS
from tests.decoding.heads import giving, passing_on, picture_of, suppressed, touching_cells
from tests.support.detectors import detector
from tests.support.exported import needs_tools, run_exported
from tests.support.interpreted import HostRuntime
from tests.support.metadata import with_files
from tests.support.oracles import litert

CORNER = np.array([96, 64, 96, 64])
CELLS = 8 * 12 + 4 * 6 + 2 * 3


def detect(model, outputs, decode, size=(64, 96), **options):
    picture = picture_of(outputs, size)
    reader = InputReader(values="real" if picture.dtype.kind == "f" else "codes")
    return Detector(model, decode, **options).detect(picture, reader)


def assert_objects(objects, classes, scores, boxes):
    assert [found.class_index for found in objects] == list(classes)
    np.testing.assert_allclose([found.score for found in objects], scores, rtol=1e-5)
    np.testing.assert_allclose([found.box for found in objects], boxes, atol=1e-3)


def random_table(rng, rows, fields):
    """Few distinct scores, so that many are equal."""
    return np.hstack([rng.integers(16, 250, (rows, 4)), rng.integers(0, 11, (rows, fields - 4)) * 16]) / 256


@pytest.mark.parametrize("form", ["shares", "pixels", "int8"])
@pytest.mark.parametrize("layout", ["v5", "v8", "v8 by rows"])
@pytest.mark.parametrize("count", [1, 3])
def test_yolo(form, layout, count):
    first, rng = 5 if layout == "v5" else 4, np.random.default_rng([count, len(form), len(layout)])
    table = random_table(rng, CELLS * (3 if layout == "v5" else 1), first + count)
    boxes = np.hstack([table[:, :2] - table[:, 2:4] / 2, table[:, :2] + table[:, 2:4] / 2]) * CORNER
    scores = table[:, first:].max(axis=1) * (table[:, 4] if layout == "v5" else 1)
    classes = table[:, first:].argmax(axis=1)
    table[:, :4] *= CORNER if form == "pixels" else 1
    raw = np.float32(table.T if layout == "v8" else table)[None]
    raw, format_ = (np.int8(raw * 256 - 128), (np.int8, 1 / 256, -128)) if form == "int8" else (raw, ())

    objects = detect(passing_on([raw.shape], (64, 96), *format_), [raw], "yolo")

    kept = suppressed(boxes, scores, classes, 0.25, 0.45)[:100]
    assert len(kept) > 5
    assert_objects(objects, classes[kept], scores[kept], boxes[kept].clip(0, CORNER))


def test_a_score_or_an_overlap_at_its_threshold_is_kept():
    raw = np.float32([[[20, 20, 20, 20, 0.3], [20, 15, 20, 10, 0.3], [70, 40, 9, 9, 0.29]]])
    model = passing_on([raw.shape])

    assert len(detect(model, [raw], Decoding("yolo", 0.3, 0.5))) == 2
    assert [x.box for x in detect(model, [raw], Decoding("yolo", 0.3, 0.49))] == [(10, 10, 30, 30)]
    assert len(detect(model, [raw], Decoding("yolo", 0, 0))) == 2


def ultralytics(model, **fields):
    described = {"stride": 32, "task": "detect", "names": {0: "cat", 1: "dog"}} | fields
    return with_files(model, {"metadata.json": json.dumps(described)})


def test_the_description_tells_rows_of_six_apart():
    raw = np.float32([[[0.25, 0.25, 0.5, 0.5, 0.75, 1]] + [[0] * 6] * 9])
    model = passing_on([raw.shape])

    (end_to_end,) = detect(ultralytics(model, end2end=True), [raw], None)
    (v8,) = detect(ultralytics(model), [raw], None)
    (v5,) = detect(with_files(model, {"meta.txt": "{'stride': 32, 'names': {0: 'cat'}}"}), [raw], None)

    assert (end_to_end.label, end_to_end.score, end_to_end.box) == ("dog", 0.75, (24, 16, 48, 32))
    assert (v8.label, v8.score, v8.box) == ("dog", 1, (0, 0, 48, 32))
    assert (v5.label, v5.score, v5.box) == ("cat", 0.75, (0, 0, 48, 32))


@pytest.mark.parametrize(("kind", "shape"), [("yolo", (1, 6, CELLS)), ("fomo", (1, 8, 12, 3))])
def test_a_zipped_label_file_names_the_classes(kind, shape):
    model = with_files(passing_on([shape]), {"labels.txt": "cat\ndog\n"})

    assert Detector(model, kind).labels == ["cat", "dog"]


def test_keypoints_are_not_taken_for_classes():
    raw = np.zeros((1, 4 + 2 + 6, CELLS), np.float32)
    raw[0, :, 5] = [0.5, 0.5, 0.5, 0.5, 0.5, 0, *[0.9] * 6]

    assert [x.label for x in detect(ultralytics(passing_on([raw.shape]), task="pose"), [raw], None)] == [
        "cat"
    ]


@pytest.mark.parametrize("seed", range(4))
def test_fomo(seed):
    rng = np.random.default_rng(seed)
    raw = np.float32(rng.integers(0, 6 + seed, (1, 8, 12, 2 + seed % 3)) / 8)

    objects = detect(passing_on([raw.shape]), [raw], "fomo")

    classes, scores, cells = zip(
        *sorted(touching_cells(raw[0, ..., 1:], 0.5), key=lambda x: -x[1]), strict=True
    )
    assert_objects(objects, classes, scores, np.multiply(cells, 8))


def test_a_winding_line_of_cells_is_one_object():
    raw = np.zeros((1, 8, 12, 2), np.float32)
    raw[0, ::2, :, 1] = raw[0, 1::4, -1, 1] = raw[0, 3, 0, 1] = 0.5
    raw[0, 6, 0, 1] = 0.75

    assert_objects(detect(passing_on([raw.shape]), [raw], "fomo"), [0], [0.75], [[0, 0, 96, 56]])


@pytest.mark.parametrize("is_split", [False, True])
def test_blazeface_has_mediapipes_anchors(is_split):
    offsets, logits = np.zeros((1, 896, 16), np.float32), np.full((1, 896, 1), -9, np.float32)
    # The second anchor of the cell in row 2 and column 3; the first in row 7 and column 1 of the next grid.
    rows = [2 * (2 * 16 + 3) + 1, 512 + 6 * (7 * 8 + 1)]
    offsets[0, rows, :4], logits[0, rows, 0] = [1, -2, 10, 20], [2, 0]
    raw = (
        [logits[:, 512:], offsets[:, :512], logits[:, :512], offsets[:, 512:]]
        if is_split
        else [offsets, logits]
    )

    objects = detect(passing_on([y.shape for y in raw], (128, 128)), raw, "ssd", (128, 128))

    assert_objects(objects, [0, 0], [1 / (1 + np.exp(-2)), 0.5], [[24, 8, 34, 28], [20, 108, 30, 128]])


def test_ssd_gives_what_literts_post_process_does():
    rng = np.random.default_rng(0)
    model, x = detector(rng, 32, 3), rng.integers(-128, 128, (1, 32, 32, 3), np.int8)
    (((boxes,), (classes,), (scores,), _),) = litert(model, [[x]])
    least = float(np.median(scores))

    objects = Detector(model, Decoding(min_score=least)).detect(x)

    kept = scores >= least
    assert_objects(objects, classes[kept], scores[kept], (boxes[kept][:, [1, 0, 3, 2]] * 32).clip(0, 32))


@pytest.mark.parametrize(("kind", "shape"), [("yolo", (1, 7, CELLS)), ("fomo", (1, 8, 12, 3))])
def test_an_export_an_image_and_numpy_give_the_hosts_objects(tmp_path, kind, shape):
    raw = np.random.default_rng(1).integers(-128, 40, shape, np.int8)
    model, x = passing_on([shape], (64, 96), np.int8, 1 / 256, -128), picture_of([raw])
    objects = detect(model, [raw], kind)
    content = with_decoding(LoadedModel(model, DEFAULT_LIMITS), Decoding(kind)).content

    (in_c,) = run_exported(model, [[x]], decode=kind)
    runtime = HostRuntime(tmp_path, [model], decode=kind)
    (in_image,) = runtime.run(runtime.compile(model, decode=kind), [[x]]).outputs

    for boxes, classes, scores, (count,) in (in_c, in_image, Interpreter(content, backend="numpy").run(x)):
        assert count == len(objects) > 3
        assert_objects(objects, classes[:count], scores[:count], boxes[:count])
        assert not boxes[count:].any() and not classes[count:].any()


@needs_tools
@pytest.mark.parametrize(
    ("target", "kind", "shapes"),
    [
        ("cortex-m4", "yolo", [(1, 7, CELLS)]),
        ("cortex-m0", "fomo", [(1, 8, 12, 3)]),
        ("rv32imc", "ssd", [(1, 896, 16), (1, 896, 1)]),
    ],
)
def test_an_emulated_chip_decodes_as_the_host_does(target, kind, shapes):
    model = passing_on(shapes, (128, 128) if kind == "ssd" else (64, 96), np.int8, 1 / 256, -128)
    content = with_decoding(LoadedModel(model, DEFAULT_LIMITS), Decoding(kind, min_score=0.6)).content
    loaded = LoadedModel(content, DEFAULT_LIMITS)

    assert all(run.outputs[-1].values > 0 for run in record_runs(loaded.configurer, loaded.main()))
    assert measure_on_target(content, target).matches_host


@pytest.mark.parametrize("target", [None, "cortex-m4"])
def test_the_default_runtime_has_the_kernels_of_every_decoding(tmp_path, target):
    write_runtime(tmp_path, target=target)
    heads = {"fomo": [(1, 16, 16, 3)], "yolov8": [(1, 7, 99)], "yolov5": [(1, 99, 8)]}
    heads |= {"yolo-end-to-end": [(1, 30, 6)], "ssd": [(1, 896, 16), (1, 896, 1)]}

    for kind, shapes in heads.items():
        for number_format in ((np.int8, 0.1), (np.float32,)):
            model = passing_on(shapes, (128, 128), *number_format)
            assert not compile_image(model, runtime=tmp_path, decode=kind).missing_kernels


def test_an_export_names_the_classes_and_decodes_only_if_asked(tmp_path):
    model = ultralytics(giving(np.zeros((1, 6, CELLS))))

    decoded = export_c(model, tmp_path / "a", decode="yolo", labels=["left", "right"])

    assert [y.name for y in decoded.outputs] == ["boxes", "classes", "scores", "count"]
    assert '"right"' in (tmp_path / "a/net.h").read_text().partition("NET_OUTPUT1_VALUE_LABELS")[2]
    assert [y.shape for y in export_c(model, tmp_path / "b").outputs] == [(1, 6, CELLS)]


@pytest.mark.parametrize(
    ("shapes", "decode", "labels", "message"),
    [
        ([(1, 10)], "fomo", None, "one grid"),
        ([(1, 8, 12, 3)], "yolo", None, "one table"),
        ([(1, 50, 4), (1, 50, 3)], "ssd", None, "anchors"),
        ([(1, 10)], None, None, "--decode"),
        ([(1, 7, CELLS)], "yolo", ["a", "b"], "2 labels, but the model finds 3"),
        ([(1, 3 * CELLS, 8)], "yolo", ["a", "b", "c", "d"], "4 labels, but the model finds 3"),
    ],
)
def test_what_cannot_be_decoded_is_refused(shapes, decode, labels, message):
    with pytest.raises(InputError, match=message):
        Detector(passing_on(shapes), decode, labels=labels)
