"""An order of independent tasks that lowers the peak of live bytes. It knows only sizes and dependencies."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from onert_py.memory.blocks import Block, live_bytes

# Tasks move only within a stretch of at most this many, which keeps the whole search linear.
_LONGEST_STRETCH = 320
_TRIALS_PER_TASK = 60


@dataclass(frozen=True, kw_only=True)
class Task:
    """Something that reads and writes tensors, which are named by number."""

    reads: Collection[int]
    writes: Collection[int]
    scratch: int = 0
    overwrites: Collection[int] = ()
    """Inputs of its output's size, one of which may become that output if no later task uses it."""
    states: Collection[str] = ()
    """The states that it touches. Tasks that share one keep their order."""
    touches_any_state: bool = False


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Tasks in an order that works. A block lives from the first task that uses it to the last."""

    tasks: Sequence[Task]
    owners: Mapping[int, int]
    """The block of each tensor that takes room. A view has that of its source."""
    sizes: Mapping[int, int]
    inputs: Collection[int]
    outputs: Collection[int]

    def blocks(self, tensors: Iterable[int]) -> set[int]:
        return {self.owners[tensor] for tensor in tensors if tensor in self.owners}


def order_for_low_peak(schedule: Schedule, effort: int = 1) -> list[int] | None:
    """The tasks' indices in a better order, or None if none is found."""
    lives, follows = _lives(schedule), _dependencies(schedule.tasks)
    between = live_bytes([*lives.values(), Block(0, 0, len(schedule.tasks) + 1)])
    stretches = [
        _Stretch(schedule, range(start, stop), follows, lives, between[start])
        for start, stop in pairwise(_cuts(between))
    ]
    peak, reached = max((stretch.peak for stretch in stretches), default=0), 0
    for stretch in sorted(stretches, key=lambda stretch: -stretch.peak):
        stretch.lower(reached, effort * _TRIALS_PER_TASK * len(stretch.order))
        reached = max(reached, stretch.peak)
    if reached == peak:
        return None
    return [stretch.first + task for stretch in stretches for task in stretch.order]


def _lives(schedule: Schedule) -> dict[int, Block]:
    """Here step N is the moment just before task N."""
    first, last = dict.fromkeys(schedule.blocks(schedule.inputs), -1), {}
    for position, task in enumerate(schedule.tasks):
        for block in schedule.blocks([*task.reads, *task.writes]):
            first.setdefault(block, position)
            last[block] = position
    last |= dict.fromkeys(schedule.blocks(schedule.outputs), len(schedule.tasks))
    return {b: Block(schedule.sizes[b], first[b] + 1, last[b] + 1) for b in first if b in last}


def _dependencies(tasks: Sequence[Task]) -> list[set[int]]:
    """For each task, the earlier ones that it must follow. No tensor is written twice."""
    writers: dict[int, int] = {}
    follows: list[set[int]] = []
    # The last task to touch each state. Under None is the last that may have touched them all.
    latest: dict[str | None, int] = {}
    for position, task in enumerate(tasks):
        follows.append({writers[tensor] for tensor in task.reads if tensor in writers})
        writers |= dict.fromkeys(task.writes, position)
        if task.touches_any_state:
            follows[position].update(latest.values())
            latest = {None: position}
        elif task.states:
            follows[position].update(latest[state] for state in (*task.states, None) if state in latest)
            latest |= dict.fromkeys(task.states, position)
    return follows


def _cuts(between: Sequence[int]) -> Iterator[int]:
    """Stretches are split at moments when few bytes are live."""
    cut, end = 0, len(between) - 1
    while cut < end:
        yield cut
        choices = range(cut + _LONGEST_STRETCH // 2, cut + _LONGEST_STRETCH)
        cut = end if choices.stop >= end else min(choices, key=between.__getitem__)
    yield end


class _Stretch:
    """Consecutive tasks, numbered from 0. A set of them is an integer with a bit for each."""

    def __init__(
        self,
        schedule: Schedule,
        span: range,
        follows: Sequence[set[int]],
        lives: Mapping[int, Block],
        live: int,
    ) -> None:
        self.first, self.live = span.start, live
        self.tasks = schedule.tasks[span.start : span.stop]
        self.order = list(range(len(span)))
        self.needs = [0] * len(span)
        self.followers: list[list[int]] = [[] for _ in span]
        uses = [schedule.blocks([*task.reads, *task.writes]) for task in self.tasks]
        users: dict[int, int] = {}
        for task in self.order:
            for earlier in filter(span.__contains__, follows[span[task]]):
                self.needs[task] |= 1 << (earlier - span.start)
                self.followers[earlier - span.start].append(task)
            for block in uses[task]:
                users[block] = users.get(block, 0) | 1 << task
        # For each task, the blocks that it may be the first, or the last, to use.
        self.births = [
            [(users[b], lives[b].size) for b in used if lives[b].start > span.start] for used in uses
        ]
        reusable = [schedule.blocks(task.overwrites) for task in self.tasks]
        self.deaths = [
            [(users[b], lives[b].size, b in reusable[task]) for b in used if lives[b].stop <= span.stop]
            for task, used in enumerate(uses)
        ]
        self.peak = self._peak_of(self.order)
        self._dead_ends: set[int] = set()
        self._trials = 0

    def lower(self, enough: int, trials: int) -> None:
        """Ask for ever lower peaks. A dead end under one limit is a dead end under every lower one."""
        self._trials = trials
        ready = [task for task, needs in enumerate(self.needs) if not needs]
        while self.peak > enough and (rest := self._complete(0, self.live, ready, self.peak - 1)) is not None:
            self.order = rest[::-1]
            self.peak = self._peak_of(self.order)

    def _complete(self, done: int, live: int, ready: list[int], limit: int) -> list[int] | None:
        """The remaining tasks, last first, in an order that stays within the limit."""
        if not ready:
            return []
        if done in self._dead_ends or self._trials < 0:
            return None
        moves = []
        for task in ready:
            self._trials -= 1
            during, after = self._run(task, done, live)
            if during <= limit and after <= live:
                # If a task fits and does not raise the live bytes, delaying it never helps.
                moves = [(task, after)]
                break
            if during <= limit:
                moves.append((task, after))
        for task, after in moves:
            now_done = done | 1 << task
            freed = [follower for follower in self.followers[task] if not self.needs[follower] & ~now_done]
            waiting = [other for other in ready if other != task]
            if (rest := self._complete(now_done, after, sorted(freed + waiting), limit)) is not None:
                return [*rest, task]
        self._dead_ends.add(done)
        return None

    def _run(self, task: int, done: int, live: int) -> tuple[int, int]:
        """The live bytes during a task, and after it."""
        for users, size in self.births[task]:
            if not users & done:
                live += size
        after, reused, pending = live, 0, ~(done | 1 << task)
        for users, size, may_overwrite in self.deaths[task]:
            if not users & pending:
                after -= size
                reused = size if may_overwrite else reused
        return live - reused + self.tasks[task].scratch, after

    def _peak_of(self, order: Sequence[int]) -> int:
        done, live, peak = 0, self.live, 0
        for task in order:
            during, live = self._run(task, done, live)
            done, peak = done | 1 << task, max(peak, during)
        return peak
