"""An export trains as the host does, and the two exchange checkpoints."""

import numpy as np
import pytest

from onert_py.errors import InputError
from onert_py.export import TARGETS, export_c
from onert_py.formats.training_files import read_checkpoint
from onert_py.training import OMTrainingContext, Trainer
from onert_py.training.settings import config_of
from tests.fuzzing.files import damaged
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import CC, STRICT, call
from tests.training import device
from tests.training.device import RESET, SAVE, UPDATE, Device
from tests.training.nets import checkpoint_of, classifier, everything

M4 = pytest.param(
    "cortex-m4",
    marks=pytest.mark.skipif(TARGETS["cortex-m4"].missing_packages(), reason="no emulator"),
)


def assert_alike(checkpoint, expected):
    got, wanted = read_checkpoint(checkpoint), read_checkpoint(expected)
    assert (len(checkpoint), checkpoint[:20], checkpoint[-8:]) == (
        len(expected),
        expected[:20],
        expected[-8:],
    )
    for ours, theirs in zip((got.weights, *got.moments), (wanted.weights, *wanted.moments), strict=True):
        for index, data in theirs.items():
            values = np.frombuffer(data, np.float32)
            np.testing.assert_allclose(
                np.frombuffer(ours[index], np.float32), values, atol=2e-4 * np.abs(values).max()
            )


def train_both(chip, host, x, y, batches=((0, 1, 2), (3, 4), (5, 0, 2))):
    """`x` has a column for each input. It gives the chip's output for the first sample, after training."""
    script, losses = [RESET, UPDATE], []
    for batch in map(list, batches):
        script += [*(device.sample(*(column[i] for column in x), target=y[i]) for i in batch), UPDATE]
        losses.append(
            host.step(tuple(column[batch] for column in x) if len(x) > 1 else x[0][batch], y[batch])
        )
    *answers, saved, output = chip.run([*script, SAVE, device.invoke(*(column[0] for column in x))])
    assert not any(answer.status for answer in (*answers, output))
    each = iter(answer.floats()[0] for answer in answers if answer.data)
    assert [np.mean([next(each) for _ in batch]) for batch in batches] == pytest.approx(losses, rel=1e-4)
    assert_alike(saved.data, checkpoint_of(host))
    return output


@pytest.mark.parametrize("core", [M4])
def test_a_float_model_learns_as_on_the_host(core, tmp_path):
    net, settings = everything(), {"learning_rate": 0.01, "loss": "sparse_cross_entropy"}
    chip, host = Device(net.model(), tmp_path, core, **settings), Trainer(net.model(), **settings)
    x, y = (net.samples(6), net.random(6, 1, 1, 1, 6)), np.array([0, 1, 2, 2, 1, 0])
    untrained = checkpoint_of(host)

    output = train_both(chip, host, x, y)

    np.testing.assert_allclose(output.floats(), host.predict(x)[0][0, 0], atol=1e-4)
    first = [column[0] for column in x]
    script = [
        RESET,
        device.sample(*first, target=3),
        UPDATE,
        SAVE,
        device.load(checkpoint_of(host)),
        SAVE,
        RESET,
        SAVE,
    ]
    _, refused, _, unchanged, loaded, saved, _, reset = chip.run(script)
    assert refused.status and not loaded.status
    assert (unchanged.data, saved.data, reset.data) == (untrained, checkpoint_of(host), untrained)


@pytest.mark.parametrize("core", [M4])
def test_the_last_layers_of_an_int8_model_learn_as_on_the_host(core, tmp_path):
    model, settings = (
        MODELS / "digits.tflite",
        {"optimizer": "sgd", "num_of_train_layers": 2, "learning_rate": 0.01},
    )
    chip, host = Device(model, tmp_path, core, **settings), Trainer(model, **settings)
    x = np.random.default_rng(0).integers(-128, 128, (6, 1, 8, 8, 1), np.int8)

    output = train_both(chip, host, [x], np.eye(10)[:6])

    chances = (np.frombuffer(output.data, np.int8) + 128.0) / 256
    np.testing.assert_allclose(chances, host.predict(x)[0][0, 0], atol=1 / 256)
    planned = invoke_json("plan", model, "--target", core, "--train", "--layers", 2, "--optimizer", "sgd")
    assert planned["total_bytes"] == chip.export.arena_bytes
    assert planned["state_bytes"] >= 2 * 4 * sum(weights.size for weights in host.weights.values())
    assert b"alloc" not in call([chip.chip.toolchain.prefix + "nm", "net"], tmp_path)


def test_ranks_and_damaged_checkpoints(tmp_path):
    net, ranks = classifier(), {1: "lower_1_2_part", 3: "only_bias"}
    chip = Device(net.model(), tmp_path, training_config_info_data=config_of(ranks), learning_rate=0.01)
    host = Trainer(net.model(), ranks=ranks, learning_rate=0.01)
    train_both(chip, host, [net.samples(6)], np.eye(3)[[0, 1, 2] * 2])
    good, other = checkpoint_of(host), checkpoint_of(Trainer(classifier(seed=1).model()))
    files = [good[:-1], other, *damaged(good)]

    _, _, *answers = chip.run(
        [
            RESET,
            device.load(good),
            *(x for file in files for x in (device.load(file), SAVE, device.load(good))),
        ]
    )

    assert [answer.status for answer in answers[:6:3]] == [1, 2]
    for file, loaded, saved in zip(files, answers[::3], answers[1::3], strict=True):
        if loaded.status:
            assert saved.data == good
        else:
            host.load_checkpoint(good)
            host.load_checkpoint(file[: len(good)])
            assert saved.data == checkpoint_of(host)


def test_the_command_exports_with_a_self_test(tmp_path):
    invoke(
        "export",
        MODELS / "digits.circle",
        "-o",
        tmp_path,
        "--name",
        "m",
        "--train",
        "--layers",
        4,
        "--self-test",
    )
    call([CC, *STRICT, "m.c", "m_self_test.c", "-lm", "-o", "m"], tmp_path)
    call([tmp_path / "m"], tmp_path)
    assert (
        "int m_train_sample(void *arena, const float *target, float *loss);" in (tmp_path / "m.h").read_text()
    )


def test_what_does_not_go_with_training(tmp_path):
    model = MODELS / "digits.tflite"
    assert (
        "--layers goes with --train"
        in invoke("export", model, "-o", tmp_path, "--layers", 2, status=2).output
    )
    assert "for an export or a core" in invoke("plan", model, "--train", "--target", "tflm", status=1).output
    with pytest.raises(InputError, match="hooks"):
        export_c(model, tmp_path, hooks=True, train=OMTrainingContext())
    assert not list(tmp_path.iterdir())
