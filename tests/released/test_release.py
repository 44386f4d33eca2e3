"""What the release 275e77c offered still works, and what it and e688557 stored, in stored/, still opens.

Never regenerate those files: only those commits can have written them.
"""

import ast
import io
import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from onert_py import Interpreter
from onert_py.base.files import write_folder
from onert_py.export import export_c
from onert_py.export.packages import PACKAGES
from onert_py.export.planning import ExportPlan
from onert_py.training import Trainer
from tests.released.json_keys import DIGITS, SEVEN, commands, keys_printed
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import CC, STRICT, call
from tools.interface import public_interface

STORED = Path(__file__).with_name("stored")
LATER = STORED / "e688557"
SCORES = [-128] * 7 + [127, -128, -128]


def members(line):
    """The line's name, then what it offers: flags, fields, or parameters with their position and default."""
    if line.startswith("onert-py "):
        _, command, *flags = line.split()
        return command, set(flags)
    name, is_function, parameters = line.partition("(")
    if not is_function:
        name, _, fields = line.partition(": ")
        return name, set(fields.split(", ")) - {""}
    arguments = ast.parse(f"def f({re.sub('<.*?>', '0', parameters)}: pass").body[0].args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    positional = [(i, a, d) for i, (a, d) in enumerate(zip(arguments.args, defaults, strict=True))]
    named = [(None, a, d) for a, d in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)]
    return name, {(i, a.arg, d and ast.unparse(d)) for i, a, d in (*positional, *named)}


def test_every_released_name_flag_field_and_parameter_is_there():
    today = dict(map(members, public_interface()))
    for name, offered in map(members, (STORED / "interface.txt").read_text().splitlines()):
        assert offered <= today[name], name
        added = today[name] - offered
        assert all(each[2] for each in added if isinstance(each, tuple)), f"{name} needs a new argument"


@pytest.mark.parametrize(
    ("name", "keys"),
    json.loads((STORED / "json_keys.json").read_text()).items(),
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_json_keeps_its_keys(name, keys, tmp_path):
    if "cortex" in name and not shutil.which("qemu-system-arm"):
        pytest.skip("there is no emulator")

    assert set(keys) - keys_printed(commands(STORED, tmp_path)[name]) == set()


@pytest.mark.parametrize("dump", ["trace", "tensors.log"])
def test_dumps_open_whole(dump):
    compared = invoke_json("compare", DIGITS, STORED / dump)

    assert compared["first_divergence"] is None
    assert sorted(layer["tensor"] for layer in compared["layers"]) == [0, 3, 6, 7, 9, 12, 13]


def test_an_embedded_plan_is_followed():
    assert invoke_json("plan", STORED / "planned.tflite", "--target", "tflm")["arena_bytes"] == 1536
    assert Interpreter(STORED / "planned.tflite").run(np.load(SEVEN))[0].ravel().tolist() == SCORES


def test_a_pickled_interpreter_goes_on_from_its_state():
    net = pickle.loads((STORED / "interpreter.pickle").read_bytes())
    inputs = np.array([3, -9], np.int8), np.array([1, 2, 3, 4], np.int16)

    for each in (pickle.loads(pickle.dumps(net)), net):
        assert [y.tolist() for y in each.run(*inputs)] == [[21, -2], [23, -13], [2, 3, 4, 1]]
        each.reset()
        assert [y.tolist() for y in each.run(*inputs)] == [[11, 0], [3, -9], [0, 0, 0, 1]]


def test_a_new_pickle_names_only_the_public_class():
    names = []

    class Watched(pickle.Unpickler):
        def find_class(self, module, name):
            names.append(f"{module}.{name}")
            return super().find_class(module, name)

    Watched(io.BytesIO(pickle.dumps(pickle.loads((STORED / "interpreter.pickle").read_bytes())))).load()

    assert names == ["onert_py.Interpreter"]


def test_a_program_written_against_the_export_runs(tmp_path):
    export_c(DIGITS, tmp_path, name="digits")
    call([CC, *STRICT, "-I.", STORED / "firmware.c", "digits.c", "-lm", "-o", "firmware"], tmp_path)

    printed = call([tmp_path / "firmware"], tmp_path, np.load(SEVEN).tobytes()).decode()

    assert printed == "8x8 10 0.003922 -128 0.003906 -128: " + " ".join(map(str, SCORES))


def test_export_c_returns_its_plan(tmp_path):
    exported = export_c(DIGITS, tmp_path)

    assert f"NET_ARENA_BYTES {exported.arena_bytes}\n" in (tmp_path / "net.h").read_text()
    assert isinstance(exported, ExportPlan)
    assert [y.shape for y in exported.outputs] == [(1, 10)]
    assert (exported.state_bytes, dict(exported.state_offsets)) == (0, {})


def test_a_pickle_of_version_2_goes_on_from_its_state():
    net = pickle.loads((LATER / "interpreter.pickle").read_bytes())
    inputs = np.array([3, -9], np.int8), np.array([1, 2, 3, 4], np.int16)

    assert [y.tolist() for y in net.run(*inputs)] == json.loads((LATER / "next_outputs.json").read_text())


def test_a_checkpoint_and_a_config_file_open_whole(tmp_path):
    learner = Trainer(DIGITS, num_of_train_layers=2, ranks=LATER / "last_layer.cfg")
    learner.load_checkpoint(LATER / "two_epochs.ckpt")
    learner.save_checkpoint(checkpoint := tmp_path / "again.ckpt")

    assert checkpoint.read_bytes() == (LATER / "two_epochs.ckpt").read_bytes()
    assert (learner.context.num_step, learner.context.num_epoch) == (4, 2)


def test_a_checkpoint_resumes(tmp_path):
    checkpoint = shutil.copy(LATER / "two_epochs.ckpt", tmp_path)
    options = ("--layers", 2, "--config", LATER / "last_layer.cfg", "--checkpoint", checkpoint, "--epochs", 3)

    done = invoke("train", DIGITS, MODELS / "samples", "-o", tmp_path / "t.tflite", *options)

    assert "resuming after step 4, in epoch 3" in done.stderr


def test_a_weights_only_file_opens_whole():
    assert Interpreter(LATER / "split.circle").run(np.load(SEVEN))[0].ravel().tolist() == SCORES


@pytest.mark.parametrize("package", ["", *PACKAGES])
def test_an_earlier_export_is_replaced(package, tmp_path):
    banners = json.loads((LATER / "banners.json").read_text())[package]
    write_folder(tmp_path, {file: text.encode() for file, text in banners.items()})

    export_c(DIGITS, tmp_path, package=package or None, self_test=True)

    assert "net_invoke" in next(tmp_path.rglob("net.c")).read_text()
