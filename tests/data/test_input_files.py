import json
import struct
import wave

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from onert_py import InputError, TensorSpec
from onert_py.data import InputReader


def spec(shape, dtype=np.float32, scale=None, zero_point=0, open_axes=()):
    return TensorSpec("x", shape, np.dtype(dtype), scale, zero_point, open_axes)


QUANTIZED_INPUT = spec((1, 2, 3), np.int8, 0.5, 1)
PIXELS = np.arange(24, dtype=np.uint8).reshape(4, 6) * 11


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Saves bytes, text, an array or a picture as a file, and reads that. Notes go to `read.notes`."""
    folder = tmp_path_factory.mktemp("inputs")

    def read(name, content, spec, **options):
        path, read.notes = folder / name, []
        if isinstance(content, Image.Image):
            content.save(path, exif=content.getexif())
        elif isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        value = InputReader(note=read.notes.append, **options).read(path, spec)
        assert value.dtype == spec.dtype
        return value

    return read


def test_floats_are_real_and_integers_are_what_the_user_says(read):
    numbers = np.arange(6)
    for name, write in [("x.npy", np.asarray), ("x.json", lambda array: json.dumps(array.tolist()))]:
        assert read(name, write(numbers), QUANTIZED_INPUT, values="codes").tolist() == [
            [[0, 1, 2], [3, 4, 5]]
        ]
        assert read(name, write(numbers / 1), QUANTIZED_INPUT).tolist() == [[[1, 3, 5], [7, 9, 11]]]
        assert read(name, write(numbers), QUANTIZED_INPUT, values="real").max() == 11
        assert read(name, write(numbers / 1), QUANTIZED_INPUT, values="codes").max() == 5
        assert read(name, write(numbers), QUANTIZED_INPUT, pixel_range=(0, 255)).max() == 11


def test_heavy_clipping_draws_a_warning(read):
    read("x.npy", np.full(6, 63.0), QUANTIZED_INPUT)
    assert not any("clipped" in note for note in read.notes)
    read("x.npy", np.array([100.0, 1, 2, 3, 4, 5]), QUANTIZED_INPUT)
    assert "clipped to -64.5 to 63" in read.notes[-1]


def test_raw_bytes_and_arrays_in_any_order(read):
    expected = np.arange(6).reshape(1, 2, 3).tolist()

    assert read("x.bin", bytes(range(6)), QUANTIZED_INPUT).tolist() == expected
    assert (
        read(
            "x.bin", ((np.arange(6) - 1) / 2).astype("<f4").tobytes(), QUANTIZED_INPUT, values="real"
        ).tolist()
        == expected
    )
    assert (
        read("x.npy", np.asfortranarray(expected, ">i2"), QUANTIZED_INPUT, values="codes").tolist()
        == expected
    )


@pytest.mark.parametrize(
    ("shape", "wanted", "open_axes", "fitted"),
    [
        ((4, 3), (1, 4, 3, 1), (), (1, 4, 3, 1)),
        ((12,), (1, 4, 3, 1), (0,), (1, 4, 3, 1)),
        ((4, 3), (1, 12), (), (1, 12)),
        ((5, 4, 3), (1, 4, 3, 1), (0,), (5, 4, 3, 1)),
        ((5, 12), (1, 4, 3, 1), (0,), (5, 4, 3, 1)),
        ((7, 3), (1, 1, 3), (0, 1), (1, 7, 3)),
        ((1,), (), (), ()),
    ],
)
def test_shapes_that_fit(read, shape, wanted, open_axes, fitted):
    assert read("x.npy", np.zeros(shape), spec(wanted, open_axes=open_axes)).shape == fitted


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3\n4,5,6e1\n",
        "\ufeff1.5,-2,3\r\n4,5,60",
        "a,b,c\n\n1.5, -2, 3\n,,\n4, 5, 60\n\n",
        'Sensor log; day 1\n\n"a","b","c"\n"1.5","-2","3",\n4,5,60,\n',
        "a;b;c\r1,5;-2;3\r4;5;60\r",
        "1.5\t-2\t3\n4\t5\t60\n",
        "# from np.savetxt\n1.5 -2  3\n4 5 60\n",
        ",0,1,2\n0,1.5,-2,3\n1,4,5,60\n",
        "0,1,2\n1.5,-2,3\n4,5,60\n",
        "1.5,-2,3,4,\n5,60\n",
        "value\n1.5\n-2\n3\n4\n5\n60\n",
    ],
)
def test_the_same_table_written_in_many_ways(read, text):
    assert read("x.csv", text, spec((1, 2, 3))).tolist() == [[[1.5, -2, 3], [4, 5, 60]]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", "1,234;2;3\n4;5;6", "line 1: '1,234' is ambiguous"),
        ("x.csv", "1,5;2;3\n4;5;1.234", "line 2: '1.234' is ambiguous"),
        ("x.csv", "1,2,3\n4,,6", "line 2: a cell is empty"),
        ("x.csv", "1,2,3\n#DIV/0!,0,0\n4,5,6", "line 2: '#DIV/0!' is not a number"),
        ("x.csv", "1,2,x\n4,5,6", "line 1: 'x' is not a number"),
        ("x.csv", "1,2,3\n4,5\n6,7,8", "line 2 has 2 values, but line 1 has 3"),
        ("x.csv", "1,2,3".encode("utf-16"), "not UTF-8"),
        ("x.csv", "", "no row of numbers"),
        ("x.json", "[[1, 2], [3]]", "unequal length"),
        ("x.json", "[1, 2, 3, 4, 5, null]", "holds null"),
        ("x.bin", bytes(24), "For float32, pass --values real"),
        ("x.npy", np.zeros((3, 2)), "transpose"),
        ("x.npy", np.zeros(7), "7 values, not 6"),
        ("x.npy", np.full(6, 200, np.uint8), "--values pixels"),
        ("x.npy", np.full(6, np.nan), "NaN"),
        ("x.npy", np.array([None]), "not an array of numbers"),
        (
            "x.npy",
            b"\x93NUMPY\1\0\x45\0{'descr': '<f4', 'fortran_order': False, 'shape': (999999999999,)}   ",
            "cut short",
        ),
        ("x.npz", b"PK", "not a readable NumPy file"),
        ("x.m4a", b"ftyp", "not a picture"),
        ("x.flac", b"fLaC", "not a sound file"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=rf"{name}: .*{message}"):
        read(name, content, QUANTIZED_INPUT)


def test_columns_are_picked_by_heading_or_number(read):
    text = "time,b,A,remark\n12:00,2,1,ok\n12:01,4,3.5,\n"

    assert read("x.csv", text, spec((2, 2)), columns=["a", "2"]).tolist() == [[1, 2], [3.5, 4]]


@given(st.text(',;\t\n\r"# .-e0123x', max_size=30))
def test_any_table_is_read_or_refused(read, text):
    try:
        assert read("x.csv", text, spec((2,))).shape == (2,)
    except InputError as error:
        assert "x.csv" in str(error)


@pytest.mark.parametrize("size", [(4, 6), (3, 3)])
@pytest.mark.parametrize("channels", [1, 3])
def test_the_same_picture_saved_in_many_ways(read, size, channels):
    wanted, grey = spec((1, *size, channels), np.int8, 1 / 255, -128), Image.fromarray(PIXELS)
    turned = grey.transpose(Image.Transpose.ROTATE_90)
    turned.getexif()[0x0112] = 6
    pictures = [("x.png", grey.convert(mode)) for mode in ("RGB", "RGBA", "LA", "P")]
    pictures += [("x.bmp", grey), ("x.BMP", grey.convert("RGB")), ("x.png", turned)]
    pictures += [("x.png", Image.fromarray(PIXELS.astype(np.uint16) * 257))]

    expected = read("x.png", grey, wanted)

    for name, picture in pictures:
        np.testing.assert_array_equal(read(name, picture, wanted), expected, err_msg=picture.mode)


def test_pixel_ranges_and_layouts(read):
    rgb = np.dstack([PIXELS, PIXELS // 2, 255 - PIXELS])
    picture, nhwc = Image.fromarray(rgb), spec((1, 4, 6, 3), np.int8, 1 / 64)

    np.testing.assert_array_equal(read("x.png", picture, nhwc, values="codes")[0], rgb.astype(int) - 128)
    np.testing.assert_array_equal(read("x.png", picture, spec((1, 72), np.uint8, 1))[0], rgb.ravel())
    nchw = read("x.png", picture, spec((1, 3, 4, 6)), pixel_range=(0, 1))
    np.testing.assert_allclose(nchw[0], rgb.transpose(2, 0, 1) / 255)
    assert read("x.png", picture, nhwc, pixel_range=(-1, 1))[0, 0, 0].tolist() == [-64, -64, 64]
    assert read("x.png", picture, spec((1, 1, 1, 3), np.uint8, open_axes=(1, 2))).shape == nhwc.shape


def wav(encoding, samples):
    channels, width = samples.shape[1], samples.itemsize
    header = struct.pack("<HHIIHH", encoding, channels, 8000, 0, channels * width, 8 * width)
    chunks = [(b"fmt ", header), (b"LIST", b"odd"), (b"data", samples.tobytes())]
    return b"RIFF\0\0\0\0WAVE" + b"".join(
        struct.pack("<4sI", kind, len(body)) + body + bytes(len(body) % 2) for kind, body in chunks
    )


def test_the_same_sound_saved_in_many_ways(read, tmp_path):
    pcm = np.array([[-32768], [256], [32512]], "<i2")
    with wave.open(str(tmp_path / "24.wav"), "wb") as file:
        file.setparams((1, 3, 8000, 0, "NONE", ""))
        file.writeframes(b"".join(b"\0" + sample.tobytes() for sample in pcm))
    files = [wav(1, pcm), wav(1, pcm.repeat(2, axis=1)), wav(1, (pcm // 256 + 128).astype("u1"))]
    files += [wav(3, (pcm / 32768).astype("<f4")), (tmp_path / "24.wav").read_bytes()]

    for content in files:
        assert read("x.wav", content, spec((1, 4), np.int16), rate=8000).tolist() == [[-32768, 256, 32512, 0]]
        assert read("x.wav", content, spec((3,)), rate=8000, values="real").tolist() == [
            -1,
            1 / 128,
            127 / 128,
        ]
    for content, message in [
        (files[0], "--stream"),
        (files[0][:-1], "cut short"),
        (wav(0x161, pcm), "not a sound file"),
    ]:
        with pytest.raises(InputError, match=message):
            read("x.wav", content, spec((2,), np.int16), rate=8000)
