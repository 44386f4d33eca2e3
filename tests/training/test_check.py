"""`check --target onert-micro --train`."""

import json

import pytest

from onert_py.analysis import check_model
from onert_py.training import OMTrainingContext
from onert_py.training.settings import config_of
from tests.support.commands import MODELS, invoke, invoke_json
from tests.support.models import const
from tests.training.nets import RELU, RELU6, SAME, VALID, Net


def blockers(model, ranks=None, **settings):
    context = OMTrainingContext(**settings, training_config_info_data=config_of(ranks))
    return " ".join(
        f"{each.op}: {each.summary}" for each in check_model(model, "onert-micro", train=context).blockers
    )


def model(middle=lambda net, x: x, beta=1.0, flat=True, **first):
    net = Net(1, 8, 8, 2)
    x = middle(net, net.conv(net.x, 4, **{"padding": VALID} | first))
    size = x.shape[1] * x.shape[2] * x.shape[3]
    net.softmax(net.dense(net.op("RESHAPE", [x, const([1, size])], (1, size)) if flat else x, 3), beta)
    return net.model()


def second_convolution(channels, taps):
    return lambda net, x: net.conv(x, channels, taps=taps, padding=VALID)


@pytest.mark.parametrize(
    ("built", "settings", "cause"),
    [
        ({"activation": RELU, "middle": lambda net, x: net.pool("MAX", x)}, {}, None),
        ({"padding": SAME}, {}, "the padding is ignored"),
        ({"padding": SAME, "taps": (2, 2)}, {}, None),
        ({"padding": SAME}, {"ranks": {0: "only_bias"}}, None),
        ({"strides": (1, 2)}, {}, "stride and the dilation"),
        ({"dilations": (2, 1)}, {}, "stride and the dilation"),
        ({"activation": RELU6}, {}, "only RELU"),
        ({"middle": second_convolution(2, (1, 1))}, {}, "CONV_2D: Its input's gradient is wrong"),
        ({"middle": second_convolution(1, (1, 1))}, {}, None),
        ({"middle": second_convolution(2, (3, 3))}, {"num_of_train_layers": 4}, None),
        ({"middle": lambda net, x: net.pool("MAX", x, (3, 3))}, {}, "windows that overlap"),
        ({"middle": lambda net, x: net.pool("AVERAGE", x)}, {"num_of_train_layers": 4}, "no backward kernel"),
        ({"middle": lambda net, x: net.pool("AVERAGE", x)}, {"num_of_train_layers": 3}, None),
        ({"beta": 2.0}, {}, "beta is left out"),
        ({"flat": False}, {}, "rank 2"),
        ({}, {"ranks": {0: "lower_1_2_part"}}, "trains the upper half"),
        ({}, {"ranks": {2: "up_1_2_part"}}, "crashes"),
        ({}, {"num_of_train_layers": 1}, "no operator that is to learn"),
        ({}, {"num_of_train_layers": 5}, "more than the model's 4"),
        ({}, {"loss": "mae"}, "aborts on it"),
    ],
)
def test_each_departure_is_a_blocker(built, settings, cause):
    found = blockers(model(**built), **settings)
    assert cause in found if cause else not found


def test_gru():
    net = Net(1, 4, 3)
    net.gru(net.x, 2)
    assert "nothing is carried back through the state" in blockers(net.model())


def test_the_command():
    arguments = (MODELS / "digits.circle", "--train", "--layers", 2)
    assert "only in float32" in str(invoke_json("check", *arguments, status=1)["blockers"])
    assert "no blockers for training on export" in invoke("check", *arguments, "--target", "export").output
    assert "tflm does not train" in invoke("check", *arguments, "--target", "tflm", status=1).output


def test_it_blocks_just_the_recorded_runs_that_went_wrong(shared):
    for name, run in json.loads((shared / "training" / "index.json").read_text())["runs"].items():
        settings = {key: run[key] for key in ("optimizer", "loss", "num_of_train_layers")}
        found = blockers(
            shared / "training" / run["model"],
            run["config"] and shared / "training" / run["config"],
            **settings,
        )
        assert bool(found) != run["agrees_with_definition"], name
