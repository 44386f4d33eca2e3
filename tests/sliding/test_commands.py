"""`--hop` on the commands that size or ship a model."""

import pytest

from onert_py import Interpreter
from onert_py.analysis import convert_model, plan_memory, report_model
from onert_py.errors import UnsupportedError
from onert_py.export import export_c
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import run_exported
from tests.support.oracles import tflm
from tests.support.row_networks import random_network
from tests.support.sliding_networks import assert_same, hops_and_answers, signal_network, wavenet

MOTION = MODELS / "toys" / "motion.tflite"


def exported_runs(model, rows, hop, **options):
    hops, answers = hops_and_answers(model, rows, hop)
    shapes = [Interpreter(model).inputs[0].shape]
    assert_same(run_exported(model, hops, hop=hop, input_shapes=shapes, **options), answers)


def test_exported_c_with_a_ring_and_a_queue():
    exported_runs(wavenet([1, 2, 140], 300), 300, 2)


def test_a_long_history_is_moved_in_bounded_steps():
    exported_runs(wavenet([1, 30, 200], 500), 500, 2, step_work=8000)


@pytest.mark.parametrize("seed", [0, 1, 3, 5, 8])
def test_stock_tflm_runs_a_converted_model(seed, tmp_path):
    model, rows, axis = signal_network(seed)
    hops, answers = hops_and_answers(model, rows, 3, axis)
    convert_model(model, tmp_path / "streaming.tflite", hop=3)

    assert_same(tflm((tmp_path / "streaming.tflite").read_bytes(), hops), answers)


def test_a_budget_streams_only_the_layers_that_fit(tmp_path):
    model = wavenet([1, 1, 1, 60], 130, channels=64)
    most, least = (plan_memory(model, "export", hop=1, ram=ram) for ram in (None, "min"))
    fitted = plan_memory(model, "export", hop=1, ram=most.total_bytes - 1)

    assert least.total_bytes <= fitted.total_bytes < most.total_bytes
    assert any("computed again" in note for note in fitted.notes)
    assert not any("computed again" in note for note in most.notes)
    exported_runs(model, 130, 1, ram=most.total_bytes - 1)
    with pytest.raises(UnsupportedError, match=f"the least is {least.total_bytes:,} bytes"):
        export_c(model, tmp_path, hop=1, ram=least.total_bytes - 1)


@pytest.mark.parametrize("target", ["host", "tflm", "cortex-m4"])
def test_a_plan_shows_the_work_saved_and_the_rows_kept(target, tmp_path):
    (path := tmp_path / "net.tflite").write_bytes(wavenet([1, 2], 20))
    plan = invoke_json("plan", path, "--target", target, "--hop", 1)

    assert (
        "does 3,456 of a whole window's 69,120 multiply-adds (5.0%), and keeps 136 bytes" in plan["notes"][0]
    )


def test_the_header_says_how_the_window_moves(tmp_path):
    printed = invoke("export", MOTION, "-o", tmp_path, "--hop", 2).stdout

    assert "takes 2 of the window's 8 rows of 3 values" in printed
    assert "#define NET_HOP_ROWS 2\n#define NET_WINDOW_ROWS 8\n" in (tmp_path / "net.h").read_text()


def test_profile_and_report_measure_one_hop(tmp_path):
    (path := tmp_path / "net.tflite").write_bytes(wavenet([1, 2], 20))

    assert invoke_json("profile", path, "--hop", 1)["macs"] == 3456
    assert report_model(path, hop=1).model.macs == 3456


def test_the_time_axis_can_be_chosen(tmp_path):
    (path := tmp_path / "net.tflite").write_bytes(random_network(1))
    images, rows, _, depth = Interpreter(path).inputs[0].shape
    invoke("convert", path, tmp_path / "out.tflite", "--hop", 2, "--time-axis", 2)

    assert Interpreter(tmp_path / "out.tflite").inputs[0].shape == (images, rows, 2, depth)
