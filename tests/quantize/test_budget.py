import tempfile

import pytest

from onert_py import Interpreter, UnsupportedError
from onert_py.base.arrays import INT8
from onert_py.compiler.loaded import LoadedModel
from onert_py.export import export_c
from onert_py.quantize.budget import within_flash
from onert_py.quantize.preparing import prepared
from onert_py.quantize.samples import Samples, with_held_out
from onert_py.quantize.schemes import Scheme
from onert_py.quantize.search import quantizers
from tests.quantize.support import Floats, drawn, quantized


def two_branches():
    """Of one size, but the first hardly shows in the output."""
    net = Floats((1, 32))
    faint = net.add("FULLY_CONNECTED", *net.inputs, net.weights(16, 32) / 30)
    return net.model(net.add("ADD", faint, net.dense(*net.inputs, 32, 16)))


def widths_within(budget):
    def weight_bytes(candidate):
        return 100 + sum(each.values.size * each.bits // 8 for each in candidate.weights)

    model = two_branches()
    with tempfile.TemporaryFile() as file:
        file.write(drawn(model, 60).tobytes())
        samples, held_out = with_held_out(Samples(file, Interpreter(model).inputs, [None] * 60, range(60)))
        scheme = Scheme(INT8, 8, "tflm")
        choices = list(quantizers(prepared(LoadedModel(model), scheme), scheme, samples, lambda *_: None))
        chosen = within_flash(choices, budget, True, weight_bytes, samples, held_out, lambda *_: None)
    return [each.bits for each in chosen.weights]


@pytest.mark.parametrize(("budget", "widths"), [(1124, [8, 8]), (1123, [4, 8]), (868, [4, 8]), (867, [4, 4])])
def test_the_layer_that_matters_least_is_narrowed_first(budget, widths):
    assert widths_within(budget) == widths


def test_the_least_is_named_if_nothing_fits():
    with pytest.raises(UnsupportedError, match="the least is 612 bytes"):
        widths_within(611)


def test_the_sizes_are_those_of_the_export(tmp_path):
    budgets = {"target": "cortex-m4", "flash": "16K", "ram": "1K"}
    result = quantized(two_branches(), tmp_path, **budgets)
    exported = export_c(result.content, tmp_path / "c", **budgets)

    assert (result.report.flash_bytes, result.report.arena_bytes) == (
        exported.flash.total,
        exported.arena_bytes,
    )
