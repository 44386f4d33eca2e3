"""Placement and ordering, held to brute force on small problems."""

import random
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onert_py import Interpreter
from onert_py.memory import placement
from onert_py.memory.blocks import Block, height
from onert_py.memory.layout import Layout
from onert_py.memory.ordering import Schedule, Task, order_for_low_peak
from onert_py.memory.placement import aligned, lower_bound, place
from tests.support.models import Graph, build_model
from tests.support.networks import dense, fan, floats
from tests.support.table import Case, check, random_inputs

any_blocks = st.lists(
    st.builds(
        lambda size, start, length: Block(size, start, start + length),
        st.integers(0, 700),
        st.integers(0, 20),
        st.integers(1, 8),
    ),
    max_size=30,
)


def assert_disjoint(blocks, offsets):
    assert all(offset >= 0 and offset % 16 == 0 for offset in offsets)
    for (a, at), (b, other) in combinations(zip(blocks, offsets, strict=True), 2):
        meet = max(a.start, b.start) < min(a.stop, b.stop)
        assert not (meet and max(at, other) < min(at + a.size, other + b.size))


def branchy_blocks(seed, count):
    rng = random.Random(seed)
    return [Block(64 * rng.randint(1, 64), t, t + rng.choice([2, 2, 3, 5, 9])) for t in range(count)]


def greedy_height(blocks):
    layout = Layout(aligned(blocks, 16))
    layout.place_largest_first(range(len(blocks)))
    return height(layout.blocks, layout.offsets)


@given(any_blocks)
def test_placement_is_disjoint_repeatable_and_no_worse_than_greedy(blocks):
    offsets = place(blocks)

    assert_disjoint(blocks, offsets)
    assert lower_bound(blocks) <= height(aligned(blocks, 16), offsets) <= greedy_height(blocks)
    assert place(blocks) == offsets


def test_search_reaches_the_bound_where_greedy_does_not():
    problems = [branchy_blocks(seed, 120) for seed in range(10)]
    hard = [blocks for blocks in problems if greedy_height(blocks) > lower_bound(blocks)]
    assert len(hard) >= 5

    for blocks in hard:
        offsets = place(blocks, effort=placement.THOROUGH)
        assert_disjoint(blocks, offsets)
        assert height(blocks, offsets) == lower_bound(blocks)


def test_a_graph_too_wide_to_search_is_still_placed(monkeypatch):
    monkeypatch.setattr(placement, "_MOST_MEETINGS", 0)
    blocks = branchy_blocks(0, 120)
    offsets = place(blocks)

    assert_disjoint(blocks, offsets)
    assert height(blocks, offsets) < 2 * lower_bound(blocks)


def random_schedule(rng, count):
    """Task N writes tensor N + 1, and tensor 0 is the input."""
    tasks = [
        Task(
            reads={rng.randint(0, n) for _ in range(rng.randint(1, 2))},
            writes=[n + 1],
            scratch=rng.choice([0, 0, 5]),
            states=rng.choice(["", "", "", "a", "b"]),
            touches_any_state=rng.random() < 0.1,
        )
        for n in range(count)
    ]
    sizes = {tensor: rng.randint(1, 20) for tensor in range(count + 1)}
    return Schedule(tasks=tasks, owners={t: t for t in sizes}, sizes=sizes, inputs=[0], outputs=[count])


def peak_of(schedule, order):
    """None if the order is not allowed."""
    tasks = [schedule.tasks[n] for n in order]
    for earlier, later in combinations(order, 2):
        a, b = schedule.tasks[earlier], schedule.tasks[later]
        first, second = ({"a", "b"} if task.touches_any_state else {*task.states} for task in (a, b))
        if earlier > later and first & second:
            return None
    written, peak = {0}, 0
    for position, task in enumerate(tasks):
        if not written >= task.reads:
            return None
        needed = {*schedule.outputs, *(tensor for later in tasks[position:] for tensor in later.reads)}
        alive = (written & needed) | {*task.writes}
        written |= {*task.writes}
        peak = max(peak, task.scratch + sum(schedule.sizes[tensor] for tensor in alive))
    return peak


@pytest.mark.parametrize("seed", range(40))
def test_order_has_the_lowest_peak_of_all(seed):
    schedule = random_schedule(random.Random(seed), 6)
    lowest = min(filter(None, (peak_of(schedule, order) for order in permutations(range(6)))))

    order = order_for_low_peak(schedule)

    assert peak_of(schedule, order or range(6)) == lowest
    assert (order is None) == (peak_of(schedule, range(6)) == lowest)


def test_a_long_schedule_is_reordered_stretch_by_stretch():
    schedule = random_schedule(random.Random(0), 700)
    order = order_for_low_peak(schedule)

    assert sorted(order) == list(range(700))
    assert peak_of(schedule, order) < peak_of(schedule, range(700))


def test_the_interpreter_finishes_one_branch_before_it_widens_the_next():
    model = fan()

    assert Interpreter(model, backend="numpy").plan.arena_bytes == 4 * (128 + 4 * 16)
    check(Case(model, runs=[random_inputs(np.random.default_rng(0), model)]))


def test_an_input_that_nothing_reads_needs_no_room_during_the_run():
    x, unused, y = floats(1, 4), floats(1, 64), floats(1, 64)
    net = Interpreter(build_model(Graph([dense(x, y)], [x, unused], [y])), backend="numpy")

    assert net.plan.arena_bytes == 4 * (4 + 64)
