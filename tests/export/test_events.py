"""Events on the host, held to their definition, and in an export, held to the host."""

import csv

import numpy as np
import pytest

from onert_py import InputError, Interpreter
from onert_py.data import open_front_end
from onert_py.data.wake_words import Track
from onert_py.decoding.events import decision_for
from onert_py.export import EventRule, export_c
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import CC, SANITIZERS, STRICT, call
from tests.support.models import T, one_op_model
from tests.support.sounds import record, tone_word

DRIVER = """
#include <stdio.h>
#include "net.h"

int main(void) {
  net_output0_t scores[NET_OUTPUT0_SIZE];
  net_events events;
  memset(&events, 0xA7, sizeof events);
  net_events_reset(&events);
#ifdef AT_ONCE
  events.waiting = 0;
#endif
  for (int frame = 0; fread(scores, sizeof scores, 1, stdin); frame++) {
    const int heard = net_event(&events, scores);
    if (heard >= 0) printf("%d %d %.7g\\n", frame, heard, events.score);
  }
  return 0;
}
"""
FORMATS = [(np.int8, 1 / 256, -128), (np.uint8, 0.01, 20), (np.int16, 1 / 32768, 0), (np.float32, None, 0)]


def passing(dtype, scale, zero_point, classes=3):
    x, y = (T(dtype, (1, classes), scale, zero_point) for _ in "xy")
    return one_op_model("RESHAPE", [x], y, new_shape=[1, -1])


def bursts(rng, frames, classes, longest):
    """Scores from 0 to 1 that stay near a level for a while."""
    levels = [
        np.repeat(rng.random(frames), rng.integers(1, longest, frames))[:frames] for _ in range(classes)
    ]
    return np.clip(np.transpose(levels) + rng.normal(0, 0.03, (frames, classes)), 0, 0.996)


def events_in_c(folder, scores, *flags):
    (folder / "main.c").write_text(DRIVER)
    call([CC, *STRICT, *SANITIZERS, *flags, "main.c", "-o", "events"], folder)
    return np.array(call([folder / "events"], folder, scores.tobytes()).split(), float).reshape(-1, 3)


def test_a_class_counts_again_only_after_its_quiet_time():
    first = [1, 1, 0, 1, 1, 0, 0, 0, 1, 1, 1]
    second = [0, 0, 0, 0, 0, 0, 0, 0, 0.9, 0.9, 0]
    spec = Interpreter(passing(np.float32, None, 0, 2)).outputs[0]
    rule = EventRule(threshold=0.75, smoothing=2, quiet_time=3)

    events = decision_for(rule, spec, None, has_probabilities=True).events([np.float32([first, second]).T])

    # The second class ties with the first at frame 9, and is gone by frame 10.
    assert list(events) == [(0, 0, 1), (9, 0, 1)]


@pytest.mark.parametrize(("dtype", "scale", "zero_point"), FORMATS)
def test_an_export_gives_the_hosts_events(dtype, scale, zero_point, tmp_path):
    rng, model = np.random.default_rng(np.dtype(dtype).num), passing(dtype, scale, zero_point)
    rule = EventRule(threshold=0.6, smoothing=int(rng.integers(1, 6)), quiet_time=int(rng.integers(1, 9)))
    scores = (bursts(rng, 2000, 3, 9) / (scale or 1) + zero_point).astype(dtype)
    if not scale:
        scores.flat[rng.integers(scores.size, size=40)] = [np.nan, np.inf, -np.inf, 3e30] * 10
    decision = decision_for(rule, Interpreter(model).outputs[0], None, has_probabilities=False)
    expected = list(decision.events(np.split(scores, [1, 2, 700])))

    export_c(model, tmp_path, events=rule)

    assert len(expected) > 100
    np.testing.assert_allclose(events_in_c(tmp_path, scores, "-O2", "-ffast-math"), expected, rtol=1e-6)


@pytest.mark.parametrize("warms_up", [False, True])
def test_a_manifests_export_decides_as_esphome_does(warms_up, tmp_path):
    manifest = tone_word(tmp_path, probability_cutoff=0.7)
    scores = (256 * bursts(np.random.default_rng(0), 8000, 1, 12)[:, 0]).astype(np.uint8)
    scores[:20] = 255
    # With no time between slices, a detection's time is the number of its run.
    frames = {"seconds": np.arange(8000), "slices_per_run": 3, "slice_seconds": 0}
    track = Track(scores=scores.astype(float), is_bytes=True, window=3, **frames)
    expected = [(x.seconds, 0, x.probability) for x in track._decisions(0.7, warms_up).detections]

    export_c(manifest, tmp_path, front_end=open_front_end(manifest))

    assert len(expected) > 50
    np.testing.assert_allclose(events_in_c(tmp_path, scores, *["-DAT_ONCE"] * (not warms_up)), expected, 1e-6)


def test_run_lists_events_and_saves_times_and_real_values(tmp_path):
    model, sound = tone_word(tmp_path).with_suffix(".tflite"), record(tmp_path / "x.wav", 4, [0.5, 1, 3])
    options = ["-i", sound, "--front-end", "micro:step=10", "--stream", "--smoothing", "60ms"]

    printed = invoke_json("run", model, *options, "-o", tmp_path / "y.csv")
    invoke("export", model, "-o", tmp_path / "c", *options[2:4], *options[5:])

    assert [round(event["seconds"], 1) for event in printed["events"]] == [0.6, 3.1]
    assert printed["event_rule"] == {"threshold": 0.8, "smoothing": 2, "quiet_time": 33}
    assert "SMOOTHING 2\n#define NET_EVENT_QUIET_TIME 33\n" in (tmp_path / "c/net.h").read_text()
    assert len(invoke_json("run", model, *options, "--quiet-time", "0.1s")["events"]) == 3
    assert "class 0 at 3.0" in invoke("run", model, *options).stdout
    header, *rows = csv.reader((tmp_path / "y.csv").read_text().splitlines())
    seconds, scores = np.array(rows, float).T
    assert header[0] == "seconds"
    np.testing.assert_allclose(seconds, 0.05 + 0.03 * np.arange(len(rows)))
    np.testing.assert_allclose(scores, printed["outputs"][0]["real_values"])


def test_a_flat_inputs_frames_are_timed_by_the_logs_rows(tmp_path):
    (tmp_path / "m.tflite").write_bytes(passing(np.float32, None, 0, 6))
    np.save(tmp_path / "x.npy", np.float32([[0, 0, 0]] * 5 + [[0, 1, 0]]))

    printed = invoke_json("run", tmp_path / "m.tflite", "-i", tmp_path / "x.npy", "--stream", "--rate", 4)

    assert [(event["class_index"], event["seconds"]) for event in printed["events"]] == [(4, 1.5)]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (EventRule(), "need --threshold"),
        (EventRule(threshold=float("nan")), "finite"),
        (EventRule(threshold=1, smoothing="1s"), "no rate is known"),
        (EventRule(threshold=1, quiet_time=-1), "such as 1.5s"),
        (EventRule(threshold=1, smoothing=5000), "at most 4,096"),
    ],
)
def test_rules_that_cannot_be_followed(rule, message, tmp_path):
    with pytest.raises(InputError, match=message):
        export_c(passing(np.float32, None, 0), tmp_path, events=rule)


def test_a_manifest_takes_no_other_rule(tmp_path):
    manifest = MODELS / "toys/beep.json"
    assert "takes no rule" in invoke("export", manifest, "-o", tmp_path, "--threshold", 0.5, status=1).output
