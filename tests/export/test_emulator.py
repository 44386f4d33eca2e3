"""Exported code on emulated cores."""

import pytest

from onert_py import InputError
from onert_py.base.arrays import INT8
from onert_py.export import TARGETS, emulator, measure_on_target
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import many_layers, needs_tools
from tests.support.models import T, one_op_model

DIGITS = MODELS / "digits.tflite"


def edit_firmware(monkeypatch, old, new):
    original = emulator.template
    assert old in original("firmware.c")
    monkeypatch.setattr(emulator, "template", lambda file: original(file).replace(old, new))


@needs_tools
def test_the_dsp_kernels_match_on_random_geometry():
    assert measure_on_target(many_layers(INT8, 16), "cortex-m4").matches_host


@needs_tools
def test_profile_reports_a_network_on_a_core_with_no_dsp_or_fpu():
    measured = invoke_json("profile", DIGITS, "--target", "cortex-m0")

    assert measured["matches_host"] is True
    assert measured["instructions"] > measured["macs"] > 0
    assert measured["flash_bytes"] > measured["code_bytes"] > 0
    assert measured["ram_bytes"] >= measured["arena_bytes"] + measured["stack_bytes"]


@needs_tools
@pytest.mark.parametrize("target", TARGETS)
def test_a_known_loop_and_a_known_frame_are_measured_right(monkeypatch, target):
    counting_down = "addi sp, sp, 400; 1: addi %0, %0, -1; bnez %0, 1b"
    code, register = {
        "arm": (".syntax unified; sub sp, #400; str %0, [sp]; add sp, #400; 1: subs %0, #1; bne 1b", "l"),
        "riscv64": (f"addi sp, sp, -400; sw %0, 0(sp); {counting_down}", "r"),
        "xtensa": (f"addi sp, sp, -400; s32i %0, sp, 0; {counting_down}", "r"),
    }[TARGETS[target].toolchain.prefix.split("-")[0]]
    known = (
        f'({{ uint32_t n = 5000000; __asm__ volatile("{code}" : "+{register}"(n) :: "cc", "memory"); 0; }})'
    )
    edit_firmware(monkeypatch, "net_invoke(arena)", known)

    measured = measure_on_target(one_op_model("RESHAPE", [T(INT8, (8,))], T(INT8, (8,))), target)

    assert measured.instructions == pytest.approx(10_000_000, abs=25)
    assert measured.stack_bytes == 400


@needs_tools
def test_profile_says_that_instructions_are_not_cycles_and_fails_on_a_mismatch(monkeypatch):
    edit_firmware(monkeypatch, "net_invoke(arena)", "0")

    result = invoke("profile", DIGITS, "--target", "cortex-m7", status=1)

    assert "Instructions are not cycles" in result.stdout
    assert "matches host NO" in " ".join(result.stdout.split())


def test_missing_tools_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    result = invoke("profile", DIGITS, "--target", "cortex-m4", status=1)

    assert "apt install gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm" in result.stderr


def test_an_unknown_target_is_refused():
    with pytest.raises(InputError, match="choose from cortex-m0"):
        measure_on_target(DIGITS, "cortex-a53")
