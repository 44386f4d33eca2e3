"""Random numbers from counters, the same that LiteRT draws from the same seeds.

With both seeds 0, LiteRT seeds itself from the system. Here that too is one stream, so that runs repeat.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT32, INT64, UINT32, UINT64, Array
from onert_py.base.fixedpoint import wrap_int32
from onert_py.graph.step import State, Step
from onert_py.limits import WORK_PER_ELEMENT, search_work
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator

Distribution: TypeAlias = Callable[[Array], Array]
Seeds: TypeAlias = tuple[int, int]

_WORK_PER_WORD = 8 * WORK_PER_ELEMENT
_THREEFRY = 2
# MULTINOMIAL moves its counter on by this many for each sample, however few it uses.
_COUNTS_PER_SAMPLE = 512


def _halves(numbers: Array | int) -> list[Array]:
    """The low and the high 32 bits."""
    numbers = np.atleast_1d(np.asarray(numbers, UINT64))
    return [numbers.astype(UINT32), (numbers >> 32).astype(UINT32)]


def _philox(key: int, stream: int, counters: Array) -> Array:
    """Philox 4x32 with ten rounds: four words for each counter."""
    (a, b), (c, d), (low_key, high_key) = _halves(counters), _halves(stream), _halves(key)
    for _ in range(10):
        first, second = _halves(a.astype(UINT64) * 0xD2511F53), _halves(c.astype(UINT64) * 0xCD9E8D57)
        a, b, c, d = second[1] ^ b ^ low_key, second[0], first[1] ^ d ^ high_key, first[0]
        low_key, high_key = low_key + 0x9E3779B9, high_key + 0xBB67AE85
    return np.stack([a, b, c, d], axis=1).ravel()


def _threefry(key: int, counters: Array) -> Array:
    """Threefry 2x32 with twenty rounds: two words for each counter."""
    keys = _halves(key)
    keys.append(keys[0] ^ keys[1] ^ 0x1BD11BDA)
    a, b = (half + each for half, each in zip(_halves(counters), keys, strict=False))
    for group in range(1, 6):
        for bits in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            a = a + b
            b = (b << bits | b >> 32 - bits) ^ a
        a, b = a + keys[group % 3], b + keys[(group + 1) % 3] + group
    return np.stack([a, b], axis=1).ravel()


def _generator(node: NodeView) -> tuple[Seeds, State]:
    # LiteRT keeps 32 bits of each, with their sign.
    key, stream = (int(wrap_int32(seed)) % 2**64 for seed in (node.options.seed, node.options.seed2))
    return (key, stream), node.private_state("counter", (1,), UINT64)


def _words(seeds: Seeds, counter: Array, count: int) -> Array:
    """At least `count` words, in fours."""
    return _philox(*seeds, counter + np.arange(-(-count // 4), dtype=UINT64))


def uniform(words: Array) -> Array:
    return np.asarray((words % 2**23 / 2**23), FLOAT32)


def normal(words: Array) -> Array:
    """By Box and Muller's method."""
    first, second = uniform(words).reshape(-1, 2).T
    radius, angle = np.sqrt(-2 * np.log(np.maximum(first, 1e-7))), 2 * np.pi * second
    return np.stack([np.sin(angle) * radius, np.cos(angle) * radius], axis=1).ravel()


def configure_random(distribution: Distribution, node: NodeView) -> Step:
    (seeds, counter), y = _generator(node), node.output(0, node.integers(0), FLOAT32)
    return Step(draw, (distribution, seeds), (counter,), (y,), other_work=_WORK_PER_WORD * y.size)


operator("RANDOM_UNIFORM", (FLOAT32,), typed_by="output")(partial(configure_random, uniform))
operator("RANDOM_STANDARD_NORMAL", (FLOAT32,), typed_by="output")(partial(configure_random, normal))


def draw(params: tuple[Distribution, Seeds], counter: Array, out: Array) -> None:
    distribution, seeds = params
    words = _words(seeds, counter, out.size)
    out[...] = distribution(words)[: out.size].reshape(out.shape)
    counter += words.size // 4


@operator("MULTINOMIAL", (FLOAT32,), inputs=2)
def configure_multinomial(node: NodeView) -> Step:
    logits, (seeds, counter) = node.input(0, rank=2), _generator(node)
    require(logits.shape[1], f"its input, {logits}, has no classes")
    y = node.output(0, (logits.shape[0], node.integer(1)), INT32, INT64)
    work = _WORK_PER_WORD * (2 * y.size + logits.size + 8 * logits.shape[0]) + search_work(
        y.size, logits.shape[1]
    )
    return Step(multinomial, seeds, (logits, counter), (y,), other_work=work)


def multinomial(seeds: Seeds, logits: Array, counter: Array, out: Array) -> None:
    """A logit that is not finite has no chance."""
    finite = np.where(np.isfinite(logits), logits, -np.inf).astype(FLOAT64)
    peaks = finite.max(axis=1, keepdims=True, initial=np.finfo(FLOAT32).min)
    bounds = np.exp(finite - peaks).cumsum(axis=1)
    high, low = _words(seeds, counter, 2 * out.size)[: 2 * out.size].reshape(-1, 2).T
    points = (high % 2**20 / 2**20 + low / 2**52).reshape(out.shape) * bounds[:, -1:]
    out[...] = [np.searchsorted(*row, "right") for row in zip(bounds, points, strict=True)]
    counter += len(out) * -(-out.shape[1] // 4) * 4 * _COUNTS_PER_SAMPLE


@operator("STABLEHLO_RNG_BIT_GENERATOR", (UINT64,), outputs=2, quantized="raw")
def configure_bit_generator(node: NodeView) -> Step[bool]:
    """Its state is a key and a counter, and for Philox perhaps the counter's high half."""
    state, algorithm = node.input(0, rank=1), node.options.algorithm
    require(0 <= algorithm <= _THREEFRY, f"its algorithm, {algorithm}, is unknown")
    require(state.size in (2, 2 if algorithm == _THREEFRY else 3), f"its state cannot be {state}")
    bits = node.output(1, node.declared_output(1).shape, INT32, UINT32, INT64, UINT64)
    outputs, work = (node.output(0, state.shape, UINT64), bits), _WORK_PER_WORD * bits.nbytes // 4
    return Step(random_bits, algorithm == _THREEFRY, (state,), outputs, other_work=work)


def random_bits(is_threefry: bool, state: Array, next_state: Array, out: Array) -> None:
    key, stream, count = int(state[0]), int(state[2 % state.size]), out.nbytes // 4
    counters = state[1] + np.arange(-(-count // (2 if is_threefry else 4)), dtype=UINT64)
    words = _threefry(key, counters) if is_threefry else _philox(key, stream, counters)
    out[...] = words[:count].view(out.dtype).reshape(out.shape)
    next_state[...] = state
    next_state[1:2] += counters.size
