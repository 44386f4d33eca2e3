"""A file is read as the model or the file itself shows. Where neither does, the reader stops and asks."""

import io
import json

import numpy as np
import pytest
import soundfile
from PIL import Image

from onert_py import InputError, Interpreter, TensorSpec
from onert_py.data import InputReader
from onert_py.data.datasets import open_data_set
from onert_py.export import export_c
from onert_py.training import Trainer
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.metadata import metadata, tensor, with_files
from tests.support.models import Graph, Op, T, build_model, const, one_op_model

PIXELS = np.uint8([[0, 100], [200, 255]])


def spec(shape, dtype=np.float32, scale=None, zero_point=0):
    return TensorSpec("x", shape, np.dtype(dtype), scale, zero_point)


def png(pixels):
    Image.fromarray(pixels).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def quantizing_model(scale, zero_point):
    x, flat, y = T(np.float32, (1, 2, 2, 1)), T(np.float32, (1, 4)), T(np.int8, (1, 4), scale, zero_point)
    ops = [Op("RESHAPE", [x, const((1, 4))], [flat]), Op("QUANTIZE", [flat], [y])]
    return Interpreter(build_model(Graph(ops, [x], [y])))


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


@pytest.mark.parametrize(
    ("numbers", "scale", "zero_point", "expected"),
    [
        ([100, -90], 1 / 16, 0, [100, -90]),
        ([400, 8], 4, 0, [100, 2]),
        ([5, 1], 1, 0, [5, 1]),
        ([5, 1], 1 / 16, 0, "--values real or --values codes"),
        ([0, 0], 1 / 16, -128, "--values real or --values codes"),
        ([9, 1], 1 / 16, 0, "--values real or --values codes"),
        ([400, 8], 1 / 16, 0, "neither int8 values nor within"),
        ([90.0, 0.0], 1 / 16, 0, "most lie far outside"),
    ],
)
def test_whole_numbers_have_the_one_meaning_that_fits(saved, numbers, scale, zero_point, expected):
    wanted = spec((2,), np.int8, scale, zero_point)
    for path in (saved("x.json", json.dumps(numbers)), saved("x.csv", "{},{}".format(*numbers))):
        for read in (InputReader().read, InputReader().read_signal):
            if isinstance(expected, str):
                with pytest.raises(InputError, match=expected):
                    read(path, wanted)
            else:
                assert read(path, wanted).ravel().tolist() == expected


def test_a_stream_and_a_data_set_are_judged_as_a_whole(saved):
    log = saved("x.csv", "8\n" * 5000 + "400\n")
    assert set(InputReader().read_signal(log, spec((1,), np.int8, 4)).flat) == {2, 100}

    for rows, expected in (("8,0\n400,1", [2, 100]), ("8.0,0\n4.0,0\n9000.0,1", [2, 1, 127])):
        data = open_data_set(saved("d.csv", f"a,label\n{rows}"), [spec((1,), np.int8, 4)], InputReader())
        assert [sample.read()[0].item() for sample in data] == expected


@pytest.mark.parametrize("command", ["eval", "train"])
def test_an_ambiguous_sample_stops_the_command_and_is_not_left_out(saved, tmp_path, command):
    saved("data/0/a.json", "[0.5, 1.5]")
    saved("data/1/b.json", "[5, 1]")
    model = MODELS / "toys/tank.tflite"
    if command == "train":
        saved("data/1/b.png", png(np.uint8([[0, 9]])))
        operands = [T(np.float32, (1, 2)), const(np.eye(2, dtype="f")), const(np.zeros(2, "f"))]
        model = saved("m.tflite", one_op_model("FULLY_CONNECTED", operands, T(np.float32, (1, 2))))

    said = invoke(command, model, tmp_path / "data", "-o", tmp_path / "out", status=1).stderr

    assert ("--values real" if command == "eval" else "--pixel-range") in said


@pytest.mark.parametrize(
    ("dtype", "scale", "zero_point", "usual"),
    [
        (np.int8, 1 / 255, -128, (0, 1)),
        (np.int8, 2 / 255, -1, (-1, 1)),
        (np.uint8, 1 / 128, 128, (-1, 1)),
        (np.int8, 0.9, -128, (0, 255)),
        (np.int16, 255 / 32767, 0, (0, 255)),
        (np.int16, 1 / 32767, 0, None),
        (np.int8, 0.0187, -14, None),
        (np.float32, None, 0, None),
    ],
)
def test_the_pixel_range_comes_from_the_scale(saved, dtype, scale, zero_point, usual):
    path, wanted = saved("x.png", png(PIXELS)), spec((2, 2), dtype, scale, zero_point)
    if usual is None:
        with pytest.raises(InputError, match="--pixel-range"):
            InputReader().read(path, wanted)
    else:
        steps = np.interp(PIXELS, (0, 255), usual) / scale + zero_point
        expected = steps.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        np.testing.assert_allclose(InputReader().read(path, wanted), expected, atol=1)


def test_the_pixel_range_comes_from_a_first_quantize(saved, tmp_path):
    np.save(tmp_path / "x.npy", PIXELS)
    for path in (saved("x.png", png(PIXELS)), tmp_path / "x.npy"):
        for scale, zero_point, real in ((1, -128, PIXELS), (2 / 255, -1, PIXELS / 127.5 - 1)):
            values = InputReader().read(path, quantizing_model(scale, zero_point).inputs[0])
            np.testing.assert_allclose(values.reshape(2, 2), real, atol=1e-6)
        with pytest.raises(InputError, match="--pixel-range"):
            InputReader().read(path, spec((2, 2)))


def test_a_drawing_in_the_alpha_channel_needs_a_background(saved):
    path, grey = saved("x.png", png(np.dstack([0 * PIXELS, PIXELS]))), spec((2, 2), np.uint8)

    with pytest.raises(InputError, match="--background"):
        InputReader().read(path, grey)
    assert InputReader(background="white").read(path, grey).tolist() == (255 - PIXELS).tolist()
    assert not InputReader(background="stored").read(path, grey).any()


@pytest.mark.parametrize(
    ("dtype", "scale", "expected"),
    [
        (np.int16, None, [8192, -16384]),
        (np.int16, 1 / 32767, [8192, -16384]),
        (np.int16, 1, [8192, -16384]),
        (np.int16, 1 / 65536, [16384, -32768]),
        (np.int8, 1 / 128, [32, -64]),
        (np.int16, 0.000625, None),
        (np.float32, None, None),
    ],
)
def test_raw_sound_goes_only_to_an_input_that_shows_it_takes_sound(tmp_path, dtype, scale, expected):
    soundfile.write(path := tmp_path / "x.wav", np.int16([8192, -16384]), 16_000)
    if expected:
        assert InputReader().read(path, spec((2,), dtype, scale)).tolist() == expected
    else:
        with pytest.raises(InputError, match="--front-end"):
            InputReader().read(path, spec((2,), dtype, scale))


@pytest.mark.parametrize(
    ("text", "flag", "options", "values"),
    [
        ("wert\n1,5\n2,25\n3\n", "--decimal", {"decimal": "comma"}, [1.5, 2.25, 3]),
        ("1,5\n-0,25\n", "--decimal", {"decimal": "comma"}, [1.5, -0.25]),
        ("1,5\n2,25\n", "--decimal", {"decimal": "point"}, [1, 5, 2, 25]),
        ("a,b\n1,5,2,5\n", "--decimal", {"decimal": "point"}, [1, 5, 2, 5]),
        ('v\n1.5\n""\n2.5\n', "--skip-empty-rows", {"skip_empty_rows": True}, [1.5, 2.5]),
        ("1.5\n2\n\n3\n", "--skip-empty-rows", {"skip_empty_rows": True}, [1.5, 2, 3]),
        ("1.5,2\n,\n3,4\n", "--skip-empty-rows", {"skip_empty_rows": True}, [1.5, 2, 3, 4]),
        ("1.5,2\n# 5.5,6\n3,4\n", "--comments", {"comments": True}, [1.5, 2, 3, 4]),
        ("Time (ms),a\n0,1.5\n", "--columns", {"columns": ["a"]}, [1.5]),
        ("0.0,7\n0.1,5\n0.2,6\n0.3,5\n", "--columns", {"columns": ["2"]}, [7, 5, 6, 5]),
        ("0,1\n5,-7\n", "--no-header", {"header": False}, [0, 1, 5, -7]),
        ("#rate,100\n# a remark\n1.5,2\n\n3,4\n,\n\n", None, {}, [1.5, 2, 3, 4]),
        ("1.5\n\n2\n\n3\n\n", None, {}, [1.5, 2, 3]),
        ("temp,tilt\n1.5,2\n", None, {}, [1.5, 2]),
    ],
)
def test_a_log_that_reads_two_ways_names_its_flag(saved, text, flag, options, values):
    path, flat = saved("x.csv", text), spec((1, 4))
    if flag:
        with pytest.raises(InputError, match=flag):
            InputReader().read_signal(path, flat)
    assert InputReader(**options).read_signal(path, flat).ravel().tolist() == values


def test_an_axis_for_each_column_settles_that_all_are_inputs(saved):
    assert InputReader().read(saved("x.csv", "time,a\n0,1.5\n1,2\n"), spec((1, 2, 2))).size == 4


@pytest.mark.parametrize("ids", ["1 2 #3 #4", "#1 #2 #3 #4", "#1 2 #3 4", "a #b c #d", "1 2 #A7 4"])
def test_rows_with_ids_that_start_with_a_hash_are_data(saved, ids):
    path = saved("d.csv", "# a remark\nid,a,b,label\n" + "".join(f"{x},2.0,1.0,0\n" for x in ids.split()))

    data = open_data_set(path, [spec((2,))], InputReader(columns=["a", "b"]))

    assert [sample.read()[0].tolist() for sample in data] == [[2, 1]] * 4


def test_a_window_does_not_close_over_a_missing_step(saved):
    path = saved("d.csv", "a,label\n1.5,0\n,\n2.5,0\n")

    assert open_data_set(path, [spec((1,))], InputReader()).size == 2
    with pytest.raises(InputError, match="line 3 is empty"):
        open_data_set(path, [spec((2,))], InputReader(), window=2)


@pytest.mark.parametrize("header", ["x,y,sum", "sum,x,y", "a,y,sum", "y,z,sum"])
def test_a_column_y_that_may_be_an_axis_is_no_label(saved, header):
    with pytest.raises(InputError, match="--label-column"):
        open_data_set(saved("d.csv", f"{header}\n1.5,2.5,4\n"), [spec((2,))], InputReader())


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0 cat\n1 dog\n3 owl\n", ["cat", "dog", "2", "owl"]),
        ("\n3 owl\n\n1 dog\n0 cat\n", ["cat", "dog", "2", "owl"]),
        ("1 dog\n3 owl\n", ["0", "dog", "2", "owl"]),
        ("\ncat\ndog\nowl\n", ["", "cat", "dog", "owl"]),
        ("\ncat\ndog\nowl\nbat\n", ["cat", "dog", "owl", "bat"]),
        ("0 deg\n90 deg\n180 deg\n270 deg\n", ["0 deg", "90 deg", "180 deg", "270 deg"]),
    ],
)
def test_a_label_names_its_own_class(saved, text, names):
    model = one_op_model("ABS", [T(np.float32, (1, 4))], T(np.float32, (1, 4)))

    printed = invoke_json("run", saved("m.tflite", model), "--labels", saved("labels.txt", text))

    assert printed["outputs"][0]["labels"] == names
    assert list(Interpreter(with_files(model, {"labels.txt": text})).outputs[0].about.labels) == names


def test_an_export_leaves_out_labels_that_do_not_fit(tmp_path):
    x, y = T(np.float32, (1, 4)), T(np.float32, (1, 4))
    stated = metadata([tensor()], [tensor(labels="names.txt")])
    model = build_model(Graph([Op("ABS", [x], [y])], [x], [y]), metadata=stated)

    export_c(with_files(model, {"names.txt": "a\nb\nc"}), tmp_path)

    header = (tmp_path / "net.h").read_text()
    assert "_LABELS" not in header and "3 labels does not fit" in header


def test_predict_refuses_values_that_would_mostly_be_clipped():
    digits, pixels = Interpreter(MODELS / "digits.tflite"), np.load(MODELS / "seven.npy") + 128.0

    for predict, values in (
        (digits.predict, pixels),
        (digits.predict_batch, pixels[None]),
        (Trainer(MODELS / "digits.tflite").predict, pixels),
        (digits.predict_batch, [{"image": pixels}]),
        (quantizing_model(1 / 255, -128).predict, PIXELS.reshape(1, 2, 2, 1)),
    ):
        with pytest.raises(InputError, match="most would be clipped"):
            predict(values)
    assert digits.predict(pixels / 240)[0].argmax() == 7
    assert len(digits.predict_batch(iter([pixels / 255, pixels / 255, pixels]))[0]) == 3


def test_the_sorted_order_of_classes_must_be_borne_out(saved):
    model = saved("m.tflite", one_op_model("ABS", [T(np.float32, (1, 3))], T(np.float32, (1, 3))))
    data = saved("d.csv", "a,b,c,label\n1,0,0,silence\n0,1,0,yes\n0,0,1,no\n")
    labels = saved("labels.txt", "silence\nyes\nno\n")

    assert "--labels" in invoke("eval", model, data, status=1).stderr
    assert invoke_json("eval", model, data, "--labels", labels)["accuracy"] == 1
