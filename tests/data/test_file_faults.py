"""Files as people really save them, files that are damaged, and files that are too large."""

import io
import struct
import tracemalloc

import numpy as np
import pytest
import soundfile
from PIL import Image

from onert_py import InputError, OnertError, TensorSpec
from onert_py.data import InputReader
from onert_py.data.datasets import open_data_set
from onert_py.data.labels import read_labels
from onert_py.graph.about import About
from tests.fuzzing.files import damaged
from tests.support.commands import invoke, invoke_json
from tests.support.models import T, one_op_model

PCM = (np.sin(np.arange(400) / 9) * 20_000).astype(np.int16)
ROWS = [[1.5, 2, 3], [4.5, 5, 6]]


def spec(shape, dtype=np.float32, scale=None, zero_point=0, **about):
    return TensorSpec("x", shape, np.dtype(dtype), scale, zero_point, about=About(**about))


def sound(samples, kind="WAV", subtype=None):
    soundfile.write(content := io.BytesIO(), samples, 16_000, subtype, format=kind)
    return content.getvalue()


def picture(pixels, kind):
    Image.fromarray(pixels).save(content := io.BytesIO(), kind)
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, spec, how="read", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        read.notes = []
        return getattr(InputReader(note=read.notes.append, **options), how)(tmp_path / name, spec)

    return read


@pytest.mark.parametrize("how", ["read", "read_signal"])
@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("0,1,2\n1.5,2,3\n4.5,5,6\n", ""),
        ("sep=;\nA title\n0;1;2\n1.5;2;3\n4.5;5;6\n", ""),
        ("ax,ay,az,note\n1.5,2,3,\n4.5,5,6,bump\n", "ax ay az"),
        ("1.5,2,3\n4.5,5,6,bump\n", "1 2 3"),
        ("ax,ay,az\ng,g,m/s2\n1.5,2,3\n4.5,5,6\n", "ax ay az"),
        ("t,ax,ay,az\n,g,g,g\n0,1.5,2,3\nt,ax,ay,az\n,g,g,g\n1,4.5,5,6\n", "ax ay az"),
        ("device,imu,rev,b\naz;ay;ax\n3;2;1,5\n6;5;4,5\n", "AX ay az"),
    ],
)
def test_headers_units_and_remarks(read, text, columns, how):
    assert read("x.csv", text, spec((2, 3)), how, columns=columns.split()).tolist() == ROWS


@pytest.mark.parametrize(
    ("text", "header", "values", "said"),
    [
        ("0\n0.5\n1.0\n", None, [0.5, 1], "line 2"),
        ("0\n5\n7\n", None, [0, 5, 7], ""),
        ("0\n5\n7\n", True, [5, 7], "line 2"),
        ("0,1\n5,7\n", True, [5, 7], "line 2"),
        ("0,1\n5,7\n", False, [0, 1, 5, 7], ""),
    ],
)
def test_a_first_row_that_counts_the_columns(read, text, header, values, said):
    assert read("x.csv", text, spec((2,)), "read_signal", header=header).ravel().tolist() == values
    assert said in "".join(read.notes)


def test_for_one_sample_the_size_settles_it(read):
    assert read("x.csv", "0\n5\n7\n", spec((2,))).tolist() == [5, 7]
    assert read("x.csv", "0,1,2\n3,4,5\n", spec((6,))).tolist() == [0, 1, 2, 3, 4, 5]


def test_one_fraction_late_in_a_long_table_makes_all_of_it_real(read):
    assert set(read("x.csv", "1\n" * 9000 + "0.5\n", spec((1,), np.int8, 0.5), "read_signal").flat) == {2, 1}


@pytest.mark.parametrize("header", ["x,y,label", "y,x,class", "a,b,y"])
def test_y_is_the_label_only_as_a_last_resort(tmp_path, header):
    (tmp_path / "d.csv").write_text(f"{header}\n0.25,0.5,1\n")

    (sample,) = open_data_set(tmp_path / "d.csv", [spec((2,))], InputReader())

    assert (sample.label, sample.read()[0].tolist()) == ("1", [0.25, 0.5])


def test_labels_that_are_not_utf_8_are_refused(tmp_path):
    (tmp_path / "d.csv").write_bytes(b"x,label\n1,id\xe9\n")

    with pytest.raises(InputError, match="line 2 is not UTF-8"):
        read_labels(tmp_path / "d.csv")
    with pytest.raises(InputError, match="is not UTF-8"):
        open_data_set(tmp_path / "d.csv", [spec((1,))], InputReader())


def test_sound_in_other_containers_and_with_unfinished_headers(read):
    wav = sound(PCM)
    files = {"flac": sound(PCM, "FLAC"), "aiff": sound(PCM, "AIFF"), "rf64": sound(PCM, "RF64")}
    files |= {f"{size}.wav": wav[:40] + struct.pack("<I", size) + wav[44:] for size in (0, 0x7FFFF000)}
    files["bare.wav"] = b"RF64" + wav[4:40] + b"\xff" * 4 + wav[44:]

    for suffix, content in files.items():
        assert read(f"x.{suffix}", content, spec((400,), np.int16)).tolist() == PCM.tolist()
    assert np.corrcoef(read("x.ogg", sound(PCM, "OGG"), spec((400,)), values="real"), PCM)[0, 1] > 0.99


def test_sound_that_is_not_what_it_seems(read):
    loud, takes_pcm = sound(PCM / 1, subtype="FLOAT"), spec((400,), np.int16)
    empty = sound(PCM[:0]) + b"LIST\x0c\0\0\0INFOISFT\0\0\0\0"

    assert read("x.wav", loud, takes_pcm, values="codes").tolist() == PCM.tolist()
    assert read("x.wav", loud, spec((400,)), values="real").tolist() == PCM.tolist()
    nan = sound(np.array([0, np.nan]), subtype="FLOAT")
    for content, message in ((loud, "--values codes"), (nan, "NaN"), (empty, "no sound")):
        with pytest.raises(InputError, match=message):
            read("x.wav", content, takes_pcm)


def test_pictures_of_wide_integers(read):
    pixels, grey = np.arange(6, dtype=np.int32).reshape(2, 3) * 51, spec((2, 3), np.uint8)

    assert read("x.tif", picture(pixels, "TIFF"), grey).tolist() == pixels.tolist()
    assert read("x.pgm", picture(pixels * 257, "PPM"), grey).tolist() == pixels.tolist()
    with pytest.raises(InputError, match="either black or an 8-bit picture"):
        read("x.png", picture(pixels.astype(np.uint16), "PNG"), grey)
    with pytest.raises(InputError, match="does not say which is white"):
        read("x.tif", picture(pixels * 2, "TIFF"), grey)


def test_the_normalization_that_a_model_states(read):
    rgb = np.arange(24, dtype=np.uint8).reshape(2, 4, 3) * 11
    png, stated = picture(rgb, "PNG"), {"mean": (10, 20, 30), "std": (2,)}
    real = (rgb - [10, 20, 30]) / 2

    np.testing.assert_array_equal(read("x.png", png, spec((2, 4, 3), **stated)), real)
    np.testing.assert_array_equal(read("x.png", png, spec((3, 2, 4), **stated)), real.transpose(2, 0, 1))
    np.testing.assert_array_equal(read("x.png", png, spec((2, 4, 3), np.int16, 0.5, **stated)), 2 * real)
    np.testing.assert_array_equal(read("x.png", png, spec((2, 4, 3), **stated), pixel_range=(0, 255)), rgb)
    copied = spec((2, 4, 3), np.uint8, 1 / 128, 128, mean=(127.5,), std=(127.5,))
    np.testing.assert_array_equal(read("x.png", png, copied), rgb)
    features = spec((3,), content="features", **stated)
    assert read("x.csv", "12,24,36", features).tolist() == [1, 2, 3]
    assert read("x.csv", "12,24,36", features, values="real").tolist() == [12, 24, 36]


@pytest.mark.parametrize("suffix", ["bin", "wav", "json", "csv", "npy", "png"])
def test_a_huge_file_is_refused_from_its_size(tmp_path, suffix):
    with (tmp_path / f"x.{suffix}").open("wb") as file:
        file.truncate(4 << 30)

    with pytest.raises(OnertError, match="4,294,967,296, over the limit"):
        InputReader().read(tmp_path / f"x.{suffix}", spec((2,)))
    # On Windows the file is not sparse, and pytest keeps its folders.
    (tmp_path / f"x.{suffix}").unlink()


@pytest.mark.parametrize("suffix", ["wav", "bin", "npy"])
def test_a_stream_holds_neither_its_signal_nor_its_outputs(tmp_path, suffix):
    x, y = (T(np.int16, (1, 4000)) for _ in range(2))
    (tmp_path / "m").write_bytes(one_op_model("RESHAPE", [x], y, new_shape=[1, -1]))
    signal, file = np.tile(PCM, 15_000), tmp_path / f"x.{suffix}"
    np.save(file, signal) if suffix == "npy" else file.write_bytes(
        sound(signal) if suffix == "wav" else signal
    )
    invoke("run", tmp_path / "m")

    tracemalloc.start()
    invoke("run", tmp_path / "m", "-i", file, "--stream", "--hop", 3000, "-o", tmp_path / "y.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < signal.nbytes / 2
    frames = np.lib.stride_tricks.sliding_window_view(signal, 4000)[::3000]
    assert np.array_equal(np.load(tmp_path / "y.npz")["t1"][:, 0], frames)


SOURCES = {
    "x.wav": sound(PCM),
    "x.float.wav": sound(PCM / 32768, subtype="FLOAT"),
    "x.rf64": sound(PCM, "RF64"),
    "x.flac": sound(PCM, "FLAC"),
    "x.ogg": sound(PCM, "OGG"),
    "x.csv": ("t,x\ns,g\n" + "1,2.5\n" * 200).encode(),
    "x.tif": picture(np.arange(400, dtype=np.int32).reshape(20, 20) % 256, "TIFF"),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SOURCES)
def test_a_damaged_file_is_read_or_refused(read, name):
    refused, said = 0, {"pixel_range": (0, 1)} if name == "x.tif" else {"values": "real"}
    said |= {"columns": ["1", "2"]}
    for content in damaged(SOURCES[name]):
        try:
            assert read(name, content, spec((400,)), rate=16_000, **said).shape == (400,)
        except OnertError as error:
            refused += name in str(error)
    assert refused


def test_the_files_that_went_wrong(shared, monkeypatch):
    monkeypatch.chdir(shared / "samples/faults")

    def values(command):
        return invoke_json("run", *command.split())["outputs"][0]["values"]

    assert values("imu.tflite -i pandas_stream.csv --stream")[:2] == pytest.approx([311.03, 739.46])
    for name in ("optional_note", "units_row"):
        assert values(f"imu.tflite -i {name}.csv --columns ax,ay,az")[:4] == [1.5, 2, 3, 4.5]
    assert values("a16.tflite -i rf64.wav")[:2] == [0, 0x0B1F]
    assert values("grey.tflite -i int32.tif") == np.asarray(Image.open("int32.tif")).ravel().tolist()
    assert invoke_json("eval", "cls.tflite", "nan_row.csv")["unreadable_count"] == 1
    assert invoke_json("eval", "xy.tflite", "xy.csv")["accuracy"] == 1
    for name in ("float_pcm_range", "empty_then_list"):
        invoke("run", "a16.tflite", "-i", f"{name}.wav", status=1)
