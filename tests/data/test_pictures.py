"""Pictures as a model was trained on them: filters, fits and normalization."""

import numpy as np
import pytest
from PIL import Image

from onert_py.data import InputReader
from onert_py.data.picture_options import FILTERS
from onert_py.errors import InputError
from onert_py.graph.specs import TensorSpec
from tests.support.commands import invoke, invoke_json
from tests.support.models import T, const, one_op_model
from tests.support.oracles import litert


def spec(*shape, dtype=np.float32):
    return TensorSpec("x", (1, *shape), np.dtype(dtype), None, 0)


def saved(folder, pixels):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path := folder / "picture.png")
    return path


def read(path, height, width, **options):
    return InputReader(pixel_range=(0, 255), **options).read(path, spec(height, width, 3))[0]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("name", "op"), [("tensorflow", "RESIZE_BILINEAR"), ("tensorflow-nearest", "RESIZE_NEAREST_NEIGHBOR")]
)
def test_tensorflows_filters_give_litert_pixels(tmp_path, seed, name, op):
    rng = np.random.default_rng(seed)
    old, new = rng.integers(1, 60, (2, 2)).tolist()
    pixels = rng.integers(0, 256, (1, *old, 3))
    x, y = T(np.float32, pixels.shape), T(np.float32, (1, *new, 3))
    model = one_op_model(op, [x, const(new)], [y], half_pixel_centers=True)

    ((expected,),) = litert(model, [[pixels.astype(np.float32)]])

    # LiteRT sums the same four terms in another order.
    np.testing.assert_allclose(read(saved(tmp_path, pixels[0]), *new, resize=name), expected[0], atol=2e-3)


def test_opencvs_filter_gives_its_recorded_pixels(tmp_path):
    grey = np.arange(35).reshape(5, 7) * 97 % 256
    path = saved(tmp_path, grey)

    assert read(path, 2, 3, resize="opencv")[..., 0].tolist() == [[62, 160, 173], [159, 66, 164]]
    assert read(path, 8, 2, resize="opencv")[..., 0].tolist() == [
        [121, 205],
        [82, 166],
        [38, 114],
        [103, 98],
        [127, 123],
        [112, 187],
        [168, 144],
        [213, 105],
    ]


@pytest.mark.parametrize(
    ("name", "resampling"), [(None, "BILINEAR"), ("keras", "NEAREST"), ("pillow-bicubic", "BICUBIC")]
)
def test_a_crop_takes_the_middle_with_pillows_filter(tmp_path, name, resampling):
    path = saved(tmp_path, np.random.default_rng(0).integers(0, 256, (20, 41, 3)))

    expected = Image.open(path).resize((8, 8), Image.Resampling[resampling], box=(10, 0, 30, 20))

    np.testing.assert_array_equal(read(path, 8, 8, fit="crop", resize=name), expected)


@pytest.mark.parametrize("name", FILTERS)
def test_every_filter_leaves_pixels_of_the_right_size_alone(tmp_path, name):
    pixels = np.random.default_rng(1).integers(0, 256, (8, 8, 3))
    path = saved(tmp_path, pixels)

    np.testing.assert_array_equal(read(path, 8, 8, resize=name), pixels)
    np.testing.assert_array_equal(read(path, 4, 4, resize=name, crop_fraction=0.5), pixels[2:6, 2:6])


@pytest.mark.parametrize(
    ("options", "column"),
    [
        ({}, [114, 114, 200, 200, 200, 114, 114, 114]),
        ({"resize": "tensorflow"}, [0, 0, 200, 200, 0, 0, 0, 0]),
        ({"background": "white"}, [255, 255, 200, 200, 200, 255, 255, 255]),
    ],
)
def test_a_letterbox_has_the_bars_of_its_library(tmp_path, options, column):
    path = saved(tmp_path, np.full((10, 30, 3), 200))

    assert read(path, 8, 8, fit="letterbox", **options)[:, 0, 0].tolist() == column


def test_fractions_are_rounded_for_an_input_of_whole_pixels(tmp_path):
    path = saved(tmp_path, [[10, 13]])

    pixels = InputReader(resize="tensorflow").read(path, spec(2, 4, 1, dtype=np.uint8))

    assert pixels[0, 0, :, 0].tolist() == [10, 11, 12, 13]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"mean": (1, 2, 3), "std": (2, 4, 6)}, [25, 25, 42]),
        ({"mean": (0.2, 0.2, 0.5), "std": 0.5}, [0, 0.4, 1]),
        ({"mean": (100, 2, 1), "bgr": True}, [155, 100, 50]),
        ({"std": 2, "pixel_range": (-1, 1)}, [-0.3, -0.1, 0.5]),
    ],
)
def test_each_channel_has_its_mean_and_std(tmp_path, options, expected):
    path, reader = saved(tmp_path, np.full((5, 5, 3), (51, 102, 255))), InputReader(**options)

    np.testing.assert_allclose(reader.read(path, spec(5, 5, 3))[0, 4, 4], expected, atol=1e-6)
    np.testing.assert_allclose(reader.read(path, spec(3, 5, 5))[0, :, 4, 4], expected, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"std": (1, 0)}, {"mean": (1, 2), "std": (1, 2, 3)}, {"fit": "fill"}, {"crop_fraction": 2}],
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(InputError):
        InputReader(**options)


def test_the_command_takes_the_options_and_names_the_filter(tmp_path):
    model, shape = tmp_path / "model.tflite", (1, 2, 2, 3)
    model.write_bytes(one_op_model("ABS", [T(np.float32, shape)], [T(np.float32, shape)]))
    arguments = [model, "-i", saved(tmp_path, np.full((4, 6, 3), (10, 20, 30))), "--mean", "1,2,3", "--bgr"]

    assert invoke_json("run", *arguments)["outputs"][0]["values"][:3] == [29, 18, 7]
    assert "tf.image.resize" in invoke("run", *arguments, "--resize", "tensorflow").stderr
    assert "5 channels" in invoke("run", *arguments, "--mean", "1,2,3,4,5", status=1).stderr
