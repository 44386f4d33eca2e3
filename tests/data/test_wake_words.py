import json

import numpy as np
import pytest
import soundfile
import soxr

from onert_py import Interpreter, ModelError, OnertError
from onert_py.data import listen, open_front_end
from onert_py.data.wake_words import Track
from tests.fuzzing.files import damaged
from tests.support.commands import invoke, invoke_json
from tests.support.models import T, const, one_op_model
from tests.support.sounds import record, tone_word


@pytest.fixture
def manifest(tmp_path):
    return tone_word(tmp_path)


def test_each_utterance_is_one_detection_at_the_first_full_window_over_the_cutoff(manifest, tmp_path):
    heard = invoke_json("run", manifest, "-i", record(tmp_path / "x.wav", 3, [0, 1.5]))

    means = np.convolve(heard["outputs"][0]["values"], np.ones(3), "valid") / 765
    first, second = (start + np.argmax(means[start:] > 229 / 255) for start in (0, 30))
    assert heard["detections"] == [
        {"seconds": pytest.approx(0.11 + 0.03 * i), "probability": pytest.approx(means[i])}
        for i in (first, second)
    ]
    assert heard["detections"][0]["seconds"] < 0.25 and 1.5 < heard["detections"][1]["seconds"] < 1.75
    assert heard["peak_probability"] == pytest.approx(means.max())


def track_of(quantized, window, stride):
    seconds = (np.arange(len(quantized)) + 1.0) * stride - 1
    return Track(
        seconds=seconds,
        scores=quantized,
        is_bytes=True,
        window=window,
        slices_per_run=stride,
        slice_seconds=1,
    )


def slice_by_slice(quantized, window, stride, cutoff, waiting):
    """The slices at which a device detects the word, if it looks after each one."""
    level, recent, found = int(255 * cutoff), [0] * window, []
    for now in range(len(quantized) * stride + stride - 1):
        if (now + 1) % stride == 0:
            recent = [*recent[1:], quantized[now // stride]]
        waiting -= waiting > 0 and recent[-1] < level
        if not waiting and sum(recent) > level * window:
            found.append(now)
            recent, waiting = [0] * window, 100
    return found


@pytest.mark.parametrize("stride", [1, 2, 3, 7])
def test_decisions_are_those_of_a_device_that_looks_after_each_slice(stride):
    rng, detections = np.random.default_rng(stride), 0
    for _ in range(40):
        window, cutoff = int(rng.integers(1, 8)), rng.choice([0.5, 0.8, 0.97])
        levels = rng.choice(
            [0, int(255 * cutoff) - 1, int(255 * cutoff) + 1, 255], 200, p=[0.4, 0.3, 0.1, 0.2]
        )
        quantized = np.r_[np.zeros(window), np.repeat(levels, rng.integers(1, 4, 200))]
        track, expected = (
            track_of(quantized, window, stride),
            slice_by_slice(quantized, window, stride, cutoff, 0),
        )

        assert [found.seconds for found in track.detections(cutoff)] == expected
        assert track.false_accepts(cutoff) == len(slice_by_slice(quantized, window, stride, cutoff, 100))
        detections += len(expected)
    assert detections > 80


@pytest.mark.parametrize(
    ("quantized", "false_accepts"),
    [
        ([255] * 30 + [0] * 300, 0),
        ([0] * 100 + [255] * 150 + [0] * 300, 1),
        ([255] * 1000, 10),
        ([0] * 5 + [255] * 60, 1),
        (([255] * 99 + [0]) * 10, 9),
        ([0] * 100 + [255] * 501 + [0] * 200, 6),
    ],
)
def test_a_stuck_model_counts_for_as_long_as_it_is_stuck(quantized, false_accepts):
    assert track_of(np.array(quantized), 1, 1).false_accepts(0.9) == false_accepts


def test_the_micro_front_end_quantizes_at_the_scale_of_the_input(tmp_path):
    sound, seen = record(tmp_path / "x.wav", 0.03, [0]), []
    for dtype, *quantization in [
        (np.float32,),
        (np.int8, 0.16, -128),
        (np.int8, 0.106, -128),
        (np.int8, 0.2, 0),
    ]:
        x, y = (T(dtype, (1, 40), *quantization) for _ in range(2))
        (tmp_path / "m").write_bytes(one_op_model("RESHAPE", [x, const([1, 40])], y))
        (output,) = invoke_json("run", tmp_path / "m", "-i", sound, "--front-end", "micro:step=10")["outputs"]
        seen.append(np.array(output["real_values"]))
        highest = x.scale * (127 - x.zero_point) if x.scale else np.inf
        np.testing.assert_allclose(seen[-1], seen[0].clip(max=highest), atol=(x.scale or 0) / 2 + 1e-5)
    assert seen[0].max() > 15


def test_another_rate_is_resampled(manifest, tmp_path):
    expected = listen(manifest, record(tmp_path / "x.wav", 2, [1]))
    other = record(tmp_path / "x.flac", 2, [1], rate=44_100)

    result = invoke("run", manifest, "-i", other)

    assert f"Beep Beep at {expected.detections[0].seconds:.2f} s" in result.stdout
    assert "resampled from 44100 Hz to 16000 Hz" in result.stderr and "warning" not in result.stderr
    assert "not heard" in invoke("run", manifest, "-i", record(other, 2, [1], hertz=2500)).stdout


@pytest.mark.parametrize(
    ("options", "rate", "status", "message"),
    [
        ("", 16_000, 1, "looks like rows of features. Pass --front-end"),
        ("--front-end micro", 16_000, 1, "Pass micro:step_ms=10"),
        ("--front-end micro:step=10 --hop 1", 16_000, 0, "warning: a model that takes 3 rows"),
        ("--front-end front.tflite", 16_000, 1, "Pass --front-end-hop"),
        (
            "--front-end front.tflite --front-end-hop 160",
            44_100,
            1,
            "Pass --rate",
        ),
        ("--front-end front.tflite --front-end-hop 160 --rate 16000", 44_100, 0, "resampled"),
        ("--front-end micro:step=10", 44_100, 0, "resampled"),
    ],
)
def test_the_usual_mistakes_are_named(manifest, tmp_path, monkeypatch, options, rate, status, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "front.tflite").write_bytes(open_front_end("micro:output=codes").settings.model())
    sound = record(tmp_path / "x.wav", 0.5, rate=rate)

    said = invoke("run", "beep.tflite", "-i", sound, "--stream", *options.split(), status=status).stderr

    assert message in said and said.count("warning") == message.count("warning")


def test_a_clip_model_on_a_long_recording_needs_a_stream_and_a_hop(tmp_path):
    (tmp_path / "m").write_bytes(
        one_op_model("ABS", [T(np.float32, (1, 49, 40))], T(np.float32, (1, 49, 40)))
    )
    run = ("run", tmp_path / "m", "-i", record(tmp_path / "x.wav", 1.2))

    assert "Pass --stream" in invoke(*run, "--front-end", "micro", status=1).stderr
    assert "Pass --hop" in invoke(*run, "--front-end", "micro", "--stream", status=1).stderr
    invoke(*run, "--front-end", "micro", "--stream", "--hop", 5)
    assert "looks like rows of features" in invoke(*run, "--stream", status=1).stderr


def test_a_manifest_is_a_model_and_its_model_is_never_replaced(manifest, tmp_path):
    first = {"model": "https://example.org/v1/beep.tflite?raw=true", "version": 1, "wake_word": "old"}
    first["micro"] = {"probability_cutoff": 0.5, "sliding_window_average_size": 2}
    (tmp_path / "v1.json").write_text("\ufeff" + json.dumps(first, indent=2), encoding="utf-8")
    sound = record(tmp_path / "x.wav", 1)

    assert Interpreter(manifest).inputs[0].shape == (1, 3, 40)
    assert invoke_json("run", tmp_path / "v1.json", "-i", sound)["outputs"][0]["shape"][0] == 49 // 3
    assert (
        "one of the inputs"
        in invoke("run", manifest, "-i", sound, "-o", tmp_path / "beep.tflite", status=1).stderr
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("beep.tflite", "gone.tflite", "not there"),
        ("beep.tflite", "beep.json", "is JSON, not a model"),
        ("0.9", "97", "probability_cutoff must be a number from 0.0 to 1.0, not 97"),
        (": 3", ": 3.5", "sliding_window_size must be a whole number"),
        ('"micro": {', '"macro": {', "not an ESPHome"),
        ("}}", "}", "as JSON"),
    ],
)
def test_a_bad_manifest_is_named(manifest, old, new, message):
    manifest.write_text(manifest.read_text().replace(old, new))

    with pytest.raises(ModelError, match=message):
        Interpreter(manifest)


def test_a_damaged_manifest_is_read_or_refused(manifest, tmp_path):
    sound, refused = record(tmp_path / "x.wav", 0.3), 0
    for content in damaged(manifest.read_bytes()):
        manifest.write_bytes(content)
        try:
            assert 0 <= listen(manifest, sound).peak_probability <= 1
        except OnertError:
            refused += 1
    assert refused


def test_okay_nabu(shared, tmp_path):
    folder = shared / "samples/sound"
    for name, expected in json.loads((folder / "okay_nabu.expected.json").read_text()).items():
        heard = listen(folder / "okay_nabu.json", folder / name)
        assert round(heard.peak_probability, 4) == expected["peak_probability"]
        assert next((x.seconds for x in heard.detections), None) == expected["first_detection_seconds"]
    sound = soxr.resample(soundfile.read(folder / "okay_nabu_2.wav")[0], 16_000, 44_100)
    soundfile.write(tmp_path / "x.wav", np.c_[sound, sound], 44_100)

    assert [x.seconds for x in listen(folder / "okay_nabu.json", tmp_path / "x.wav").detections] == [1.52]
