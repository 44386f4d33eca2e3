"""`onert_load` refuses what is not a sound image for its runtime."""

import os
import struct
import zlib
from pathlib import Path

import pytest

from onert_py.base.arrays import INT8
from onert_py.export import compile_image, write_runtime
from tests.support.exported import CC, SANITIZERS, call
from tests.support.interpreted import HostRuntime
from tests.support.networks import MODELS, counting_loop, running_total
from tests.support.row_networks import random_network

ROUNDS = int(os.environ.get("ONERT_PY_FUZZ_ROUNDS", 3000))
FUZZED = {
    "loop": (counting_loop, {}),
    "state": (running_total, {"labels": ["a", "b"]}),
    "rows": (lambda: random_network(1, INT8), {"ram": "min"}),
    "pushed": (lambda: random_network(3, INT8), {"ram": "min", "push_rows": True}),
}


@pytest.fixture(scope="module")
def probing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probing")
    kernels = write_runtime(folder, target="host", add=["all"]).kernels
    (folder / "onert_kernels.h").write_text("".join(f"#define {kernel} probe\n" for kernel in kernels))
    # The probe looks at every operand, so those that no call has set must be null.
    flags = ["-O1", "-ftrivial-auto-var-init=zero", *SANITIZERS]
    call([CC, *flags, "-I.", Path(__file__).with_name("fuzz_images.c"), "-o", "fuzz"], folder)
    return folder


@pytest.mark.parametrize("kind", FUZZED)
def test_a_damaged_image_is_refused_or_stays_inside_its_memory(probing, kind):
    model, options = FUZZED[kind]
    compile_image(model(), probing / f"{kind}.img", runtime=probing, **options)

    refused, accepted = map(int, call([probing / "fuzz", f"{kind}.img", str(ROUNDS)], probing).split())

    assert min(refused, accepted) > ROUNDS / 10


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    return HostRuntime(tmp_path_factory.mktemp("runtime"), [running_total()])


def resealed(content, offset, word):
    changed = bytearray(content)
    struct.pack_into("<I", changed, offset, word)
    struct.pack_into("<I", changed, 4, zlib.crc32(changed[8:]))
    return bytes(changed)


def test_each_refusal_names_its_cause(runtime, tmp_path):
    def compiled_for(**options):
        write_runtime(tmp_path, [running_total()], **options)
        return compile_image(running_total(), runtime=tmp_path).content

    sound = runtime.compile(running_total()).content
    causes = {
        "not an image: make one with `onert-py compile`": (MODELS / "digits.tflite").read_bytes(),
        "cut short": sound[:-1],
        "checksum": sound[:-1] + b"x",
        "another core": compiled_for(target="cortex-m4"),
        "another runtime": compiled_for(target="host", add=["float"]),
        # The state is given no room.
        "outside itself or its arena": resealed(sound, 28, 0),
    }
    for cause, content in causes.items():
        with pytest.raises(AssertionError, match=cause):
            runtime.drive(content, "describe")
