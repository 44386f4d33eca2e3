"""The estimate of cycles, against sums that Arm's manuals give."""

from dataclasses import replace

import pytest

from onert_py.base.arrays import INT8
from onert_py.cores.chip import Timing
from onert_py.export import TARGETS, emulator, measure_on_target
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.exported import needs_tools
from tests.support.models import T, one_op_model

pytestmark = needs_tools

DIGITS = MODELS / "digits.tflite"
ITERATIONS = 1000
# Each is a loop's body with its cycles. Counting the iterations adds 1, and the jump back 3.
BODIES = {
    "cortex-m0": {
        "ldr r0, [r4]; ldrb r1, [r4, r5]; muls r0, r1; str r0, [r4]": 7,
        "mov r3, r4; ldm r3!, {r0, r1, r2}": 5,
        "cmp r5, #1; beq 2f; movs r0, #0; 2: b 3f; nop; 3:": 6,
    },
    "cortex-m4": {
        "ldr r0, [r4, r5]; ldr r1, [r4]; ldr r2, [r4, #4]": 4,
        "str r4, [r4]; ldr r0, [r4]; ldr r1, [r0]; str r1, [r4, #4]": 6,
        "ldm r4, {r0, r1, r2}; smlad r0, r1, r2, r0; ldrd r0, r1, [r4]": 8,
        "vldmia r4, {s0-s3}; vfma.f32 s0, s1, s2; vadd.f32 s3, s0, s0; vmul.f32 s1, s2, s2": 11,
        "cmp r5, #0; it eq; moveq r0, #1": 2,
    },
}


def measured_loops(monkeypatch, target, bodies, **options):
    loops = "".join(f"ldr r6, ={ITERATIONS}; 1: {body}; subs r6, #1; bne 1b;" for body in bodies)
    code = f".syntax unified; mov r4, %0; movs r5, #0; {loops} b 4f; .ltorg; 4:"
    clobbered = ", ".join(f'"{name}"' for name in [*(f"r{i}" for i in range(7)), "cc", "memory"])
    statement = f'__asm__ volatile("{code}" :: "r"(base) : {clobbered});'
    original = emulator.model_sources
    monkeypatch.setattr(
        emulator,
        "model_sources",
        lambda *args, around=lambda _, lines: lines: original(
            *args, around=lambda t, _: around(t, [statement])
        ),
    )

    model = one_op_model("RESHAPE", [T(INT8, (16,))], T(INT8, (16,)))
    return measure_on_target(model, target, clock_hz=1e6, **options)


@pytest.mark.parametrize(
    ("target", "start", "lines", "misses"),
    [
        ("cortex-m4", "movs r3, #0", 15, 0),
        ("cortex-m4", "movs r3, #0", 17, 17),
        ("cortex-m0", "movs r3, #0", 17, 17),
        ("cortex-m4", "mov r3, r4", 17, 0),
    ],
    ids=["within the cache", "past it", "past it on an M0", "in RAM"],
)
def test_each_read_of_flash_that_misses_the_cache_waits(monkeypatch, target, start, lines, misses):
    body = f"{start}; movs r2, #{lines}; b 2f; 2: ldm r3!, {{r0, r1}}; adds r3, #4; ldr r0, [r3]; adds r3, #4"
    bodies = [f"{body}; subs r2, #1; bne 2b"]
    fast = measured_loops(monkeypatch, target, bodies)
    monkeypatch.undo()
    slow = measured_loops(monkeypatch, target, bodies, wait_states=3)

    assert slow.estimated_cycles - fast.estimated_cycles == pytest.approx(3 * misses * ITERATIONS, abs=100)


@pytest.mark.parametrize("target", BODIES)
def test_known_loops_take_their_published_cycles(monkeypatch, target):
    measured = measured_loops(monkeypatch, target, BODIES[target])

    expected = ITERATIONS * sum(cycles + 4 for cycles in BODIES[target].values())
    assert measured.estimated_cycles == pytest.approx(expected, abs=50)
    assert measured.estimated_milliseconds == measured.estimated_cycles / 1000


@pytest.mark.parametrize("options", [[], ["--push-rows"]], ids=["whole", "by rows"])
def test_the_log_and_the_timer_count_the_same_instructions_for_each_operator(monkeypatch, options):
    one_each = Timing(lambda instruction, previous: 1, refill_cycles=0, reads=lambda block: ())
    monkeypatch.setitem(TARGETS, "cortex-m4", replace(TARGETS["cortex-m4"], timing=one_each))

    measured = invoke_json("profile", DIGITS, "--target", "cortex-m4", *options)

    rows = measured["operators"]
    assert [row["estimated_cycles"] for row in rows] == pytest.approx(
        [row["instructions"] for row in rows], abs=20, rel=0.02
    )
    assert sum(row["instructions"] for row in rows) == pytest.approx(measured["instructions"], rel=0.02)
    assert [row["macs"] for row in rows if row["name"] == "CONV_2D" and row["instructions"]] == [4608, 73728]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "cortex-m4", "--clock", "64"], "such as 64MHz"),
        (["--target", "cortex-m4", "--clock", "0MHz"], "cannot run at 0 Hz"),
        (["--target", "cortex-m55", "--clock", "64MHz"], "cortex-m0 and cortex-m4 only"),
        (["--clock", "64MHz"], "need a core"),
    ],
)
def test_a_clock_that_cannot_be_used_is_refused(arguments, message):
    is_usage = message in ("such as 64MHz", "need a core")

    assert message in invoke("profile", DIGITS, *arguments, status=2 if is_usage else 1).stderr
