"""int8 networks whose time goes to depthwise layers and layers of few channels, with seeded weights."""

from onert_py.base.arrays import INT8
from onert_py.graph import Activation
from tests.support.small_networks import Network


def mobilenet_v2(size=64):
    """The first ten blocks, at a width of 0.35."""
    net = Network(INT8, size, size, 3)
    net.conv((3, 3), 16, Activation.RELU6, stride=2)
    net.conv((3, 3), 1, Activation.RELU6, depthwise=True)
    skipped = net.conv((1, 1), 8, Activation.NONE)
    for channels, blocks in ((8, 2), (16, 3), (24, 4)):
        for block in range(blocks):
            net.conv((1, 1), 6 * skipped.shape[3], Activation.RELU6)
            net.conv((3, 3), 1, Activation.RELU6, stride=1 if block else 2, depthwise=True)
            narrow = net.conv((1, 1), channels, Activation.NONE)
            skipped = net.join("ADD", skipped) if block else narrow
    net.mean()
    return net.classify(10)


def five_by_five():
    """Separable blocks with 5x5 filters, as in MnasNet and BlazeFace."""
    net = Network(INT8, 48, 48, 3)
    net.conv((5, 5), 16, stride=2)
    for channels, stride in ((16, 1), (24, 2), (24, 1), (48, 2), (48, 1)):
        net.conv((5, 5), 1, Activation.NONE, stride=stride, depthwise=True)
        net.conv((1, 1), channels)
    net.mean()
    return net.classify(4)


def separable_in_time():
    """1-D separable blocks, as in MatchboxNet."""
    net = Network(INT8, 1, 96, 16)
    for taps, channels, stride in ((3, 32, 1), (5, 32, 1), (9, 48, 2), (13, 48, 1)):
        net.conv((1, taps), 1, Activation.NONE, stride=stride, depthwise=True)
        net.conv((1, 1), channels)
    net.mean()
    return net.classify(12)


def grey_digits():
    """The plain network of every first tutorial."""
    net = Network(INT8, 28, 28, 1)
    for channels in (8, 16):
        net.conv((3, 3), channels)
        net.pool("MAX_POOL_2D", 2, 2)
    return net.classify(10)


NETWORKS = mobilenet_v2, five_by_five, separable_in_time, grey_digits
