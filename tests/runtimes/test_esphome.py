"""`check`, `plan`, `profile` and `report` on a wake word's manifest."""

import numpy as np
import pytest

from onert_py.analysis import check_model, plan_memory, profile_model, report_model
from onert_py.data import open_front_end
from onert_py.export import export_c
from tests.support.commands import invoke, invoke_json
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.sounds import tone_word


def word(
    shape=(1, 3, 40), scale=26 / 255, activation="LOGISTIC", score=(np.uint8, (1, 1), 1 / 256), variables=0
):
    x, logit, y = T(np.int8, shape, scale, -128), T(np.int8, (1, 1), 0.1), T(*score)
    share = T(np.int8, (1, 1), *((1 / 256, -128) if activation == "LOGISTIC" else (1 / 128, 0)))
    weights = const(np.ones((1, np.prod(shape)), np.int8), scale=0.01)
    ops = [Op("FULLY_CONNECTED", [x, weights, None], [logit]), Op(activation, [logit], [share])]
    for number in range(variables):
        handle = T(np.int32, (), stored="RESOURCE")
        ops += [Op("VAR_HANDLE", [], [handle], {"shared_name": f"v{number}"})]
        ops += [Op("ASSIGN_VARIABLE", [handle, logit], [])]
    return build_model(Graph([*ops, Op("QUANTIZE", [share], [y])], [x], [y]))


@pytest.mark.parametrize(
    ("model", "settings", "blocker"),
    [
        ({"variables": 20}, {}, None),
        ({"variables": 21}, {}, "room for 20"),
        ({"activation": "TANH"}, {}, "does not register"),
        ({"shape": (1, 120)}, {}, "needs an input of"),
        ({"scale": 0.2}, {}, "gives features at a scale"),
        ({"score": (np.int8, (1, 1), 1 / 256, -128)}, {}, "needs a uint8 output"),
        ({"score": (np.uint8, (1, 1), 1 / 128)}, {}, "as a probability"),
        ({}, {"tensor_arena_size": 300}, "tensor_arena_size is 300"),
        ({}, {"feature_step_size": 40}, "at most 30"),
    ],
)
def test_a_manifest_is_held_to_esphome(tmp_path, model, settings, blocker):
    manifest = tone_word(tmp_path, **{"tensor_arena_size": 9000} | settings)
    (tmp_path / "beep.tflite").write_bytes(word(**model))

    verdict = check_model(manifest)

    assert [blocker in found.summary for found in verdict.blockers] == [True] * bool(blocker)
    assert verdict.target == "esphome" and check_model(tmp_path / "beep.tflite").runs


def test_a_published_wake_word_passes(shared):
    assert "no blockers for esphome" in invoke("check", shared / "samples/sound/okay_nabu.json").stdout


def test_the_front_end_is_counted_as_it_is_exported(tmp_path):
    manifest, model = tone_word(tmp_path), tmp_path / "beep.tflite"
    arena = export_c(manifest, tmp_path / "out", front_end=open_front_end(manifest)).arena_bytes

    for named in ([manifest], [model, "--front-end", "micro:step=10"]):
        assert invoke_json("plan", *named, "--target", "export")["total_bytes"] == arena
    assert report_model(manifest, "export").plan.total_bytes == arena
    assert plan_memory(model, "export", budget=1024).fits
    assert not plan_memory(manifest, "export", budget=1024).fits
    assert "WHILE" in [operator.name for operator in profile_model(manifest, seconds=0).operators]


def test_an_arena_of_tflm_is_no_verdict_on_a_front_end(tmp_path):
    plan = ("plan", tone_word(tmp_path), "--target", "tflm")

    assert "outside the arena" in invoke(*plan).stdout
    assert "cannot be counted" in invoke(*plan, "--budget", "7K", status=1).stderr
