"""`--flash`, the command's summary, and the memory that exporting takes."""

import re
import tracemalloc

import numpy as np
import pytest

from onert_py import UnsupportedError
from onert_py.export import TARGETS, export_c
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import call, needs_tools
from tests.support.models import T, const, one_op_model

DIGITS = MODELS / "digits.tflite"


def object_bytes(folder, core, source="net.c"):
    call([*TARGETS[core].compiler, "-std=c99", "-O2", "-c", source, "-o", "built.o"], folder)
    text, data = (
        call([TARGETS[core].toolchain.prefix + "size", "built.o"], folder).splitlines()[1].split()[:2]
    )
    return int(text) + int(data)


def figure(pattern, text):
    return int(re.search(pattern.replace("N", "([0-9,]+)"), text)[1].replace(",", ""))


@needs_tools
def test_the_least_flash_is_named_and_holds_for_the_object_file(tmp_path):
    with pytest.raises(UnsupportedError, match="does not fit 1,000 bytes") as raised:
        export_c(DIGITS, tmp_path / "none", target="cortex-m4", flash=1000)
    least = figure("the least is N", str(raised.value))

    export_c(DIGITS, tmp_path, target="cortex-m4", flash=least)

    assert object_bytes(tmp_path, "cortex-m4") == least
    assert not (tmp_path / "none").exists()


@needs_tools
def test_the_summary_gives_the_real_sizes_and_the_self_test_of_a_picture_is_small(tmp_path):
    x = T(np.float32, (1, 96, 96, 3))
    (tmp_path / "model").write_bytes(one_op_model("ADD", [x, const(np.arange(3.0))], T(np.float32, x.shape)))

    printed = invoke(
        "export", tmp_path / "model", "-o", tmp_path, "--target", "rv32imc", "--self-test"
    ).stdout

    assert figure("arena takes N", printed) == 96 * 96 * 3 * 4
    assert figure("Flash: N", printed) == object_bytes(tmp_path, "rv32imc")
    assert figure("self-test takes N", printed) == object_bytes(tmp_path, "rv32imc", "net_self_test.c") < 4000


def test_with_no_cross_compiler_flash_is_an_estimate_that_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    printed = invoke("export", DIGITS, "-o", tmp_path, "--flash", "64K").stdout

    assert "an estimate" in printed
    assert figure("of which N are constants", printed) < figure("Flash: N", printed) < 64 << 10


def test_plan_takes_the_options_of_export(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    shape = ["--target", "cortex-m4", "--input-shape", "4,8,8,1"]

    planned = invoke_json("plan", DIGITS, *shape, "--flash", "1M")

    printed = invoke("export", DIGITS, "-o", tmp_path, *shape, "--flash", "1M").stdout
    assert planned["total_bytes"] == figure("arena takes N", printed)
    assert planned["flash_bytes"] == figure("Flash: N", printed)
    assert "Over the flash budget" in invoke("plan", DIGITS, *shape, "--flash", "1K", status=1).stdout
    assert "shapes in its file" in invoke("plan", DIGITS, *shape[2:], "--target", "tflm", status=1).stderr


def test_the_text_of_the_weights_is_never_held_whole(tmp_path):
    table = const(np.random.default_rng(0).integers(-128, 128, (512, 1024)), np.int8)
    model = one_op_model("GATHER", [table, T(np.int32, (1,))], T(np.int8, (1, 1024)))
    # The first export's imports would count too.
    export_c(model, tmp_path)

    tracemalloc.start()
    export_c(model, tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < (tmp_path / "net_constants.h").stat().st_size
