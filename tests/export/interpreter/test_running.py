"""Images run on the host's build of the chip's interpreter as they do in Python, in an export's arena."""

import numpy as np
import pytest

import onert_py
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32
from onert_py.data import open_front_end
from onert_py.export import export_c
from tests.cores.sweep import convolution, model_of
from tests.cores.test_stored_weights import in_four_bits, plain_layer
from tests.support import metadata
from tests.support.exported import SANITIZERS
from tests.support.interpreted import HostRuntime
from tests.support.models import Graph, Op, T, build_model, one_op_model
from tests.support.networks import MODELS, counting_loop, running_total
from tests.support.row_networks import random_network
from tests.support.small_networks import NETWORKS, lenet
from tests.support.sounds import tone_word
from tests.support.table import assert_matches

DIGITS = MODELS / "digits.tflite"


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    sets = ["16x8", "float", "front-ends"]
    return HostRuntime(tmp_path_factory.mktemp("runtime"), flags=SANITIZERS, add=sets)


def steps_of_a_right_run(runtime, model, folder, **options):
    image, exported = runtime.compile(model, **options), export_c(model, folder, **options)
    rng, net = np.random.default_rng(0), onert_py.Interpreter(model)
    runs = [[rng.integers(0, 120, x.shape).astype(x.dtype) for x in image.inputs] for _ in range(3)]

    whole, in_steps = runtime.run(image, runs), runtime.run(image, runs, "steps")

    assert whole.arena_bytes == image.arena_bytes == exported.arena_bytes
    assert in_steps.arena_bytes == exported.arena_bytes - exported.state_bytes
    for inputs, *both in zip(runs, whole.outputs, in_steps.outputs, strict=True):
        expected = net.run(*inputs)
        for outputs in both:
            assert_matches(outputs, expected)
    return in_steps.steps


@pytest.mark.parametrize(("network", "dtype"), list(zip(NETWORKS, [INT8, FLOAT32, INT8, INT16], strict=True)))
def test_a_network(runtime, tmp_path, network, dtype):
    assert steps_of_a_right_run(runtime, network(dtype), tmp_path) > 3


def test_weights_that_are_unpacked_into_scratch(runtime, tmp_path):
    layer = in_four_bits(plain_layer(np.random.default_rng(0), convolution((1, 3, 3, 64), (3, 3), 512)))
    model = model_of([layer])

    assert steps_of_a_right_run(runtime, model, tmp_path) > 30
    assert len(runtime.compile(model).content) < 0.55 * layer.inputs[1].data.size


@pytest.mark.parametrize("model", [counting_loop, running_total])
def test_loops_and_state(runtime, tmp_path, model):
    steps_of_a_right_run(runtime, model(), tmp_path)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("ram", "push_rows"), [("min", False), ("min", True), (None, True)])
def test_row_schedules(runtime, tmp_path, seed, ram, push_rows):
    steps_of_a_right_run(runtime, random_network(seed), tmp_path, ram=ram, push_rows=push_rows)


def test_step_work_splits_long_layers(runtime, tmp_path):
    by_layer = steps_of_a_right_run(runtime, lenet(INT8), tmp_path)

    assert steps_of_a_right_run(runtime, lenet(INT8), tmp_path, step_work=40_000) > by_layer


def test_a_failed_run_names_its_operator(runtime):
    image = runtime.compile(one_op_model("GATHER", [T(INT8, (3,)), T(INT32, (1,))], T(INT8, (1,))))

    for mode in ("whole", "steps"):
        with pytest.raises(AssertionError, match="status 1: an index or a divisor"):
            runtime.run(image, [[np.zeros(3, INT8), np.array([3], INT32)]], mode)


def test_an_image_describes_its_tensors(runtime):
    labels = [f"chiffre n° {digit}" for digit in range(10)]
    image = runtime.compile(DIGITS, labels=labels)

    def line(spec):
        shape = " ".join(map(str, spec.shape))
        return f"{spec.name} type 9 scale {spec.scale:g} zero {spec.zero_point} shape {shape}"

    none, net = "none type 0 scale 0 zero 0 shape", onert_py.Interpreter(DIGITS)
    assert runtime.drive(image.content, "describe").decode().splitlines() == [
        line(net.inputs[0]),
        none,
        line(net.outputs[0]),
        *(f"label {label}" for label in labels),
        none,
        "stream 0 0 0 0",
    ]


def test_an_image_has_the_models_own_normalization_and_labels(runtime):
    x, y = T(FLOAT32, (1, 2), name="raw"), T(FLOAT32, (1, 2), name="scores")
    about = metadata.metadata([metadata.tensor(mean=[1, 2], std=[4])], [metadata.tensor(labels="names.txt")])
    model = build_model(Graph([Op("ABS", [x], [y])], [x], [y]), metadata=about)

    image = runtime.compile(metadata.with_files(model, {"names.txt": "cat\ndog"}))

    described = runtime.drive(image.content, "describe")
    assert described.startswith(b"raw type 1 scale 0 zero 0 shape 1 2 (x - 1) / 4 (x - 2) / 4\n")
    assert b"label cat\nlabel dog\n" in described


def test_a_wake_word_takes_samples_and_says_how(runtime, tmp_path):
    manifest = tone_word(tmp_path)
    front_end = open_front_end(manifest)
    image = runtime.compile(manifest, front_end=front_end)
    joined, step, _ = front_end.joined_to(manifest)
    rng, net = np.random.default_rng(0), onert_py.Interpreter(joined)
    runs = [[rng.integers(-9000, 9000, image.inputs[0].shape).astype(INT16)] for _ in range(5)]

    for inputs, outputs in zip(runs, runtime.run(image, runs).outputs, strict=True):
        assert_matches(outputs, net.run(*inputs))
    assert runtime.drive(image.content, "describe").endswith(b"stream %d 16000 0.9 3\n" % step)
