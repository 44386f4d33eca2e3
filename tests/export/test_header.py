"""What the header tells a firmware about the model, and the macro that places its constants."""

import shutil

import numpy as np
import pytest

from onert_py import InputError, Interpreter
from onert_py.export import export_c
from tests.support import metadata
from tests.support.commands import MODELS, invoke
from tests.support.exported import CC, STRICT, call, run_exported
from tests.support.models import Graph, Op, T, build_model

pytestmark = pytest.mark.skipif(not shutil.which(CC), reason="there is no C compiler")


def run_with_header(folder, statements, stdin=b""):
    (folder / "main.c").write_text(
        f'#include <stdio.h>\n#include "net.h"\nint main(void) {{ {statements} }}\n'
    )
    call([CC, *STRICT, "-fsanitize=undefined,float-cast-overflow", "main.c", "-o", "main"], folder)
    return call([folder / "main"], folder, stdin)


def test_labels_names_and_normalization_reach_c_as_they_are(tmp_path):
    labels = ['a "cat" \\', "??/ */ $net %s", "naïve 猫1"]
    x, y = T(np.float32, (1, 3), name="raw image:0"), T(np.float32, (1, 3), name="count")
    about = metadata.metadata(
        [metadata.tensor(mean=[1, 2, 3], std=[4])], [metadata.tensor(labels="names.txt")]
    )
    model = build_model(Graph([Op("ABS", [x], [y])], [x], [y]), metadata=about)
    export_c(metadata.with_files(model, {"names.txt": "\n".join(labels)}), tmp_path)

    printed = run_with_header(
        tmp_path,
        """const char *const labels[] = NET_OUTPUT0_LABELS;
        for (int i = 0; i < NET_OUTPUT0_LABEL_COUNT; i++) puts(labels[i]);
        printf("%s %d %d %g", NET_INPUT0_NAME, NET_INPUT_RAW_IMAGE_0_INDEX, NET_OUTPUT_COUNT_INDEX,
               net_input0_normalize(13, 2));""",
    )

    assert printed.decode().splitlines() == [*labels, "raw image:0 0 0 2.5"]


def test_names_that_would_share_a_macro_get_none(tmp_path):
    inputs = [T(np.float32, (1,), name=name) for name in ("a.b", "A_B", "c")]
    export_c(build_model(Graph([], inputs, inputs[:1])), tmp_path)

    lines = (tmp_path / "net.h").read_text().splitlines()

    assert [line for line in lines if "NET_INPUT_" in line and "INDEX" in line] == [
        "#define NET_INPUT_C_INDEX 2"
    ]


@pytest.mark.parametrize(("dtype", "zero_point"), [(np.int8, -3), (np.uint8, 255), (np.int16, 0)])
def test_the_helpers_convert_as_the_interpreter_does(tmp_path, dtype, zero_point):
    steps = np.concatenate([np.arange(-300, 300, 0.25), [-32768.6, 32767.4, 32767.6, 1e30, -np.inf]])
    halves = np.float32(steps * 0.3)
    real = np.concatenate([halves, np.nextafter(halves, np.float32(0))])
    x = T(dtype, real.shape, 0.3, zero_point)
    model = build_model(Graph([], [x], [x]))
    export_c(model, tmp_path)

    written = run_with_header(
        tmp_path,
        """for (float x; fread(&x, 4, 1, stdin);) {
          x = net_output0_dequantize(net_input0_quantize(x));
          fwrite(&x, 4, 1, stdout);
        }""",
        real.tobytes() + np.float32(np.nan).tobytes(),
    )

    np.testing.assert_array_equal(
        np.frombuffer(written, np.float32), [*Interpreter(model).predict(real)[0], 0]
    )


def test_another_signature_is_exported_under_its_own_names_and_shapes(tmp_path):
    def graph(op, key):
        x, y = T(np.float32, (1, 2), signature=(-1, 2), name=f"{key}_in"), T(np.float32, (1, 2))
        return Graph([Op(op, [x], [y])], [x], [y], key)

    model, values = build_model(graph("ABS", "first"), graph("NEG", "second")), np.float32([[1, -2], [3, 4]])

    [[got]] = run_exported(model, [[values]], signature="second")
    export_c(model, tmp_path, signature="second")

    np.testing.assert_array_equal(got, -values)
    name = Interpreter(model).signature("second").inputs[0].name
    assert f'#define NET_INPUT0_NAME "{name}"' in (tmp_path / "net.h").read_text()
    with pytest.raises(InputError, match=r"no signature 'third'; it has \['first', 'second'\]"):
        export_c(model, tmp_path, signature="third")


def test_a_macro_places_the_weights_in_a_section(tmp_path):
    invoke("export", MODELS / "digits.tflite", "-o", tmp_path, "--self-test")
    section = '-DNET_CONSTANTS_SECTION=".external"'

    call([CC, *STRICT, section, "-c", "net.c"], tmp_path)
    call([CC, *STRICT, "net.o", "net_self_test.c", "-lm", "-o", "test"], tmp_path)

    sizes = dict(
        line.split()[:2] for line in call(["size", "-A", "net.o"], tmp_path).decode().splitlines()[2:-2]
    )
    assert int(sizes[".external"]) > 4500
    assert call([tmp_path / "test"], tmp_path) == b"net: self-test passed\n"


def test_labels_come_from_a_file(tmp_path):
    (tmp_path / "labels.txt").write_text("".join(f'"digit" */ {n}\n' for n in range(10)))
    invoke("export", MODELS / "digits.tflite", "-o", tmp_path, "--labels", tmp_path / "labels.txt")

    printed = run_with_header(tmp_path, "const char *const names[] = NET_OUTPUT0_LABELS; puts(names[9]);")

    assert printed == b'"digit" */ 9\n'


@pytest.mark.parametrize(
    ("labels", "words"),
    [(["a", "b"], "2 labels, but the model tells 10"), ([], "0 labels"), ("labels.txt", "a list of names")],
)
def test_labels_must_fit_an_output(tmp_path, labels, words):
    with pytest.raises(InputError, match=words):
        export_c(MODELS / "digits.tflite", tmp_path, labels=labels)
