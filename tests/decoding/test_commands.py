"""`run` and `eval` on detectors, and on folders."""

import contextlib
import io
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import flatbuffers
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from onert_py import Interpreter
from onert_py.analysis import evaluate_model
from onert_py.data import InputReader
from tests.decoding.heads import giving, passing_on
from tests.decoding.test_decoding import CELLS, ultralytics
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.metadata import _pack, metadata, tensor, with_files

FRUIT, PLATES = MODELS / "toys/fruit.tflite", MODELS / "toys/fruit"


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture
def one_dog(tmp_path):
    """The dog covers x from 24 to 72 and y from 8 to 40, of an input that is 96 by 64."""
    raw = np.zeros((1, 6, CELLS))
    raw[0, :, 7] = [0.5, 0.375, 0.5, 0.5, 0, 0.75]
    Image.new("RGB", (384, 128)).save(tmp_path / "wide.png")
    return written(tmp_path / "dog.tflite", ultralytics(giving(raw))), "-i", tmp_path / "wide.png"


@pytest.mark.parametrize(
    ("flags", "box"),
    [
        ([], [96, 0, 288, 96]),
        (["--fit", "stretch"], [96, 16, 288, 80]),
        (["--fit", "crop"], [144, 16, 240, 80]),
    ],
)
def test_boxes_are_in_the_pictures_pixels(one_dog, flags, box):
    printed = invoke_json("run", *one_dog, *flags)

    assert printed["objects"] == [{"label": "dog", "class_index": 1, "score": 0.75, "box": box}]
    assert [y["shape"] for y in printed["outputs"]] == [[1, 6, CELLS]]


def test_boxes_are_drawn(one_dog, tmp_path):
    invoke("run", *one_dog, "--fit", "crop", "-o", tmp_path / "boxes.png")

    drawn = np.asarray(Image.open(tmp_path / "boxes.png")).any(axis=2)
    assert drawn.shape == (128, 384)
    assert drawn[60, [143, 144, 190, 239, 240]].tolist() == [False, True, False, True, False]
    invoke("run", *one_dog, "-o", one_dog[2], status=1)
    assert "--decode" in invoke("run", MODELS / "digits.tflite", "-o", tmp_path / "x.png", status=2).stderr


def test_a_model_that_only_looks_like_a_detector_gets_a_hint():
    result = invoke("run", FRUIT, "-i", PLATES / "images/one.png", "--json")

    assert "--decode fomo" in result.stderr
    assert "objects" not in json.loads(result.stdout)


def test_a_folder_gives_what_its_files_give(tmp_path):
    model, folder = MODELS / "digits.tflite", shutil.copytree(MODELS / "samples", tmp_path / "samples")
    written(folder / "3/broken.png", "no picture")

    printed = invoke_json("run", model, "-i", folder, "-o", tmp_path / "scores.csv")

    assert (len(printed["files"]), printed["unreadable"]) == (20, [str(folder / "3/broken.png")])
    alone = invoke_json("run", model, "-i", printed["files"][13])["outputs"][0]["values"]
    assert printed["outputs"][0]["values"][130:140] == alone
    assert (tmp_path / "scores.csv").read_text().splitlines()[14] == ",".join(
        [printed["files"][13], *map(str, alone)]
    )
    assert invoke("run", model, "-i", folder / "7").stdout.splitlines()[1].split()[:2] == [
        str(folder / "7/0.png"),
        "7",
    ]


@pytest.fixture
def scenes(tmp_path):
    """A model whose table is its picture's pixels, and true boxes near some of those that it finds."""
    rng, names = np.random.default_rng(0), ["cat", "dog"]
    model = written(tmp_path / "m.tflite", ultralytics(passing_on([(1, 6, 20)])))
    ids, images, boxes = {"cat": 7, "dog": 3}, [], []
    for number in range(6):
        pixels = rng.integers(10, 200, (64, 96, 3), np.uint8)
        (tmp_path / "set/images").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / f"set/images/{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": 96, "height": 64})
        lines = ""
        for row in pixels.ravel()[:120].reshape(6, 20).T[:number] / 255:
            x, y, w, h = np.round(row[:4] * rng.uniform(0.9, 1.1, 4), 4).tolist()
            lines += f"{(kind := row[4:].argmax())} {x} {y} {w} {h}\n"
            box = [(x - w / 2) * 96, (y - h / 2) * 64, w * 96, h * 64]
            boxes.append(
                {"id": len(boxes) + 1, "image_id": number, "category_id": ids[names[kind]], "bbox": box}
            )
            boxes[-1] |= {"area": box[2] * box[3], "iscrowd": 0}
        if lines:
            written(tmp_path / f"set/labels/{number}.txt", lines)
    categories = [{"id": number, "name": name} for name, number in ids.items()]
    return model, {"info": {}, "images": images, "annotations": boxes, "categories": categories}


@pytest.mark.parametrize("form", ["coco", "crowds", "yolo"])
def test_map_is_that_of_pycocotools(scenes, tmp_path, form):
    model, content = scenes
    for box in content["annotations"][::4]:
        box["iscrowd"] = int(form == "crowds")
    file = written(tmp_path / "annotations/all.json", json.dumps(content))
    found = invoke_json("run", model, "-i", tmp_path / "set/images", "--min-score", 0.001)["objects"]
    rows = [
        {"image_id": int(x["file"][-5]), "category_id": (7, 3)[x["class_index"]], "score": x["score"]}
        | {"bbox": [*x["box"][:2], *np.subtract(x["box"][2:], x["box"][:2])]}
        for x in found
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        scoring = COCOeval(truth := COCO(file), truth.loadRes(rows), "bbox")
        scoring.evaluate(), scoring.accumulate(), scoring.summarize()

    result = invoke_json(
        "eval", model, tmp_path / "set" if form == "yolo" else file.rename(tmp_path / "set/all.json")
    )

    assert 0.02 < result["map"] < result["map50"] < 1
    assert [result["map"], result["map50"]] == pytest.approx(scoring.stats[:2], abs=1e-9)
    assert result["true_positives"] + result["false_negatives"] == sum(result["support"])


def test_fomo_is_measured_by_centroids_and_its_worst_picture_is_shown(tmp_path):
    page = tmp_path / "page.html"

    result = invoke_json(
        "eval", FRUIT, PLATES, "--report", page, "--against", FRUIT, "--require", "class_recall[apple]==1"
    )

    assert [result[key] for key in ("map", "precision", "recall", "support")] == [None, 1, 0.75, [2, 2]]
    assert result["f1"] == pytest.approx(6 / 7) and result["difference"]["f1"] == 0
    assert page.read_text().count("data:image/jpeg") == 1 and "tiny.png: 1 missed" in page.read_text()
    with ThreadPoolExecutor(2) as pool:
        assert evaluate_model(FRUIT, PLATES, executor=pool, reader=InputReader()).f1 == result["f1"]


def test_a_yolo_data_set_gives_its_validation_split_and_its_names(tmp_path):
    for split in ("train", "valid"):
        shutil.copytree(PLATES, tmp_path / split)
    (tmp_path / "valid/images/tiny.png").unlink()
    settings = written(tmp_path / "data.yaml", "val: ../valid/images\nnames: [lime, apple]\n")

    for data in (tmp_path, settings, tmp_path / "valid"):
        result = invoke_json("eval", FRUIT, data)
        assert (result["samples"], result["support"], result["true_positives"]) == (2, [1, 2], 0)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labels/one.txt", "0 40 50 36 36", "shares"),
        ("labels/one.txt", "apple 0.5 0.5 0.1 0.1", "line 1"),
        ("labels/one.txt", "2 0.5 0.5 0.1 0.1", "class 2"),
        ("classes.txt", "cat\ndog", "--labels"),
        ("classes.txt", "apple\nlimes", "limes"),
        ("boxes.json", '{"images": [{"id": 1}]}', "COCO"),
    ],
)
def test_bad_boxes_are_refused(tmp_path, name, content, message):
    written(shutil.copytree(PLATES, tmp_path / "set") / name, content)

    assert message in invoke("eval", FRUIT, tmp_path / "set", "--task", "detection", status=1).stderr


def test_ultralytics_names_a_classifiers_classes_in_a_file_that_it_calls_labels():
    model = passing_on([(1, 2)], metadata=metadata([tensor()], [tensor(labels="temp_meta.txt")]))
    described = str({"task": "classify", "names": {0: "cat", 1: "dog"}})

    net = Interpreter(with_files(model, {"temp_meta.txt": described}))

    assert (net.outputs[0].about.labels, net.outputs[0].about.problem) == (("cat", "dog"), None)
    assert (net.inputs[0].about.fit, net.inputs[0].about.std) == ("crop", (255,))


def test_silicon_labs_names_the_classes():
    builder = flatbuffers.Builder()
    entries = [
        {0: "name", 1: np.uint8(12), 2: {0: "net"}},
        {0: "classes", 1: np.uint8(13), 2: {0: ["on", "off"]}},
    ]
    builder.Finish(_pack(builder, {0: np.uint8(1), 1: entries}))
    parameters = bytes(builder.Output())

    whole, cut = (
        Interpreter(passing_on([(1, 2)], metadata={"SL_PARAMSv1": x})) for x in (parameters, parameters[:30])
    )

    assert whole.outputs[0].about.labels == ("on", "off")
    assert "damaged" in cut.outputs[0].about.problem


def test_edge_impulses_files_get_advice(tmp_path):
    source = "TfLiteStatus tflite_learn_5_init( void*(*alloc_fnc)(size_t,size_t) ) { uint8_t arena[4]; }"
    assert "Dashboard" in invoke("run", written(tmp_path / "compiled.cpp", source), status=1).stderr
    for member, advice in (
        ("tflite_learn_5_compiled.cpp", "Dashboard"),
        ("tflite_learn_5.h", "tflite_learn_5.h"),
    ):
        with zipfile.ZipFile(tmp_path / "library.zip", "w") as archive:
            archive.writestr(f"project/src/tflite-model/{member}", source)
        assert advice in invoke("run", tmp_path / "library.zip", status=1).stderr
