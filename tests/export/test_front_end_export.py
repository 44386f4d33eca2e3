import numpy as np
import pytest

from onert_py import InputError, Interpreter
from onert_py.data import InputReader, open_front_end, stream
from onert_py.export import export_c
from tests.support.commands import invoke
from tests.support.exported import run_exported
from tests.support.metadata import with_files
from tests.support.models import T, one_op_model
from tests.support.sounds import tone_word, tones

PCM = (tones(0.3, [0.1]) * 32768).astype(np.int16)


def showing(shape, dtype=np.float32, scale=None, zero_point=0):
    """A model that gives back its features."""
    x, y = (T(dtype, form, scale, zero_point) for form in (shape, (1, np.prod(shape))))
    return one_op_model("RESHAPE", [x], y, new_shape=[1, -1])


def on_the_host(model, front_end, hop, tmp_path):
    np.save(tmp_path / "x.npy", PCM)
    net = Interpreter(model)
    frames = InputReader(front_end=front_end).read_frames(tmp_path / "x.npy", net.inputs[0], hop)
    return np.array([net.run(frame)[0] for frame in frames])


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize(
    ("name", "model", "hop"),
    [
        ("micro:step=10", showing((1, 3, 40), np.int8, 26 / 255, -128), None),
        ("micro:bands=8,step=20", showing((1, 32)), 1),
        ("micro:bands=8,step=20,output=raw", showing((4, 8), np.int32), 2),
        ("mfcc", showing((1, 4, 10, 1), np.int8, 0.5, 83), None),
        ("log-mel:normalize=none", showing((1, 1, 40), np.int16, 0.001), None),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_joined_model_gives_what_the_two_give_apart(name, model, hop, backend, tmp_path):
    front_end = open_front_end(name, backend=backend)
    expected, joined = on_the_host(model, front_end, hop, tmp_path), front_end.joined_to(model, hop)

    (outputs,) = stream(Interpreter(joined.content, backend=backend), PCM, joined.step)

    # With a hop, the first runs only fill the rows.
    assert len(outputs) - len(expected) == (4 // hop - 1 if hop else 0) and np.ptp(expected.astype(float)) > 5
    np.testing.assert_array_equal(outputs[-len(expected) :], expected)


@pytest.mark.parametrize(("name", "hop"), [("micro:step=10,bands=10", 2), ("mfcc", None)])
def test_the_exported_c_gives_the_hosts_features(name, hop, tmp_path):
    model, front_end = showing((1, 4, 10), np.int8, 26 / 255, -128), open_front_end(name)
    joined = front_end.joined_to(model, hop)
    frames = np.lib.stride_tricks.sliding_window_view(PCM, Interpreter(joined.content).inputs[0].shape)
    expected = on_the_host(model, front_end, hop, tmp_path)

    outputs = run_exported(joined.content, [[frame] for frame in frames[:: joined.step]])

    np.testing.assert_array_equal([y for (y,) in outputs[-len(expected) :]], expected)


def test_a_manifests_front_end_is_not_left_out(tmp_path):
    with pytest.raises(InputError, match="open_front_end"):
        export_c(tone_word(tmp_path), tmp_path / "c")


def test_the_header_says_how_to_feed_it(tmp_path):
    manifest = tone_word(tmp_path)
    (tmp_path / "beep.tflite").write_bytes(with_files(showing((1, 1, 40)), {"labels.txt": "band\n" * 40}))

    invoke("export", manifest, "-o", tmp_path / "c")

    header = (tmp_path / "c/net.h").read_text()
    for macro in (
        "STEP_SAMPLES 160",
        "SAMPLE_RATE 16000",
        "PROBABILITY_CUTOFF 0.9f",
        "SLIDING_WINDOW_SIZE 3",
    ):
        assert f"#define NET_{macro}\n" in header
    assert '"band"' in header


@pytest.mark.parametrize(
    ("name", "hop", "message"),
    [
        ("micro:step=20", None, "rows of 40 features do not fill"),
        ("mfcc", 1, "normalize=none"),
        ("mfcc", 4, "from 1 to the 3"),
    ],
)
def test_what_cannot_be_joined(name, hop, message):
    with pytest.raises(InputError, match=message):
        open_front_end(name).joined_to(showing((3, 10)), hop)
