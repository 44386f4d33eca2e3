"""Many independent samples: an arena and a state per thread, over shared weights."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import proxy

import numpy as np

from onert_py.base.arrays import Array, describe
from onert_py.base.processor import extension
from onert_py.errors import InputError, UnsupportedError
from onert_py.executor.build import Build, build
from onert_py.executor.executor import Executor
from onert_py.executor.frame import Frame
from onert_py.graph.specs import InputChecker

# A thread comes back from C about this often, which is when Ctrl-C takes effect.
_CHUNK_SECONDS = 0.005
_STACK_BYTES, _FEWEST_STACKED, _MOST_STACKED = 384 << 10, 8, 256


def run_batch(
    executor: Executor, current: Frame, checker: InputChecker, samples: Iterable[Any], threads: int
) -> list[Array]:
    # A small model's batch takes microseconds, so a batch shaped like the last goes straight to C.
    if type(threads) is int and threads == 1 and (last := executor.stacks.get(current.build)):
        outputs = last.exchange((samples,))
        if type(outputs) is list:
            return outputs
    if not isinstance(threads, int | np.integer) or threads < 1:
        raise InputError(f"threads must be a whole number from 1 up, not {threads!r}")
    count, columns = sample_columns(checker, samples)
    program = current.build.program
    if count:
        current = executor.frame_for_caller((program.subgraph.index, tuple(x.shape[1:] for x in columns)))
        program = current.build.program
    shapes = [tensor.shape for tensor in program.outputs]
    if count and any(tensor.is_dynamic for tensor in program.outputs):
        first = _fresh_frame(executor, current.build).run([column[0, ...] for column in columns])
        shapes = [value.shape for value in first]
    results = [np.empty((count, *shape), y.dtype) for shape, y in zip(shapes, program.outputs, strict=True)]
    done = 0
    if stack := _stack(executor, current.build, count // threads):
        size = len(stack.inputs[0])
        done = count - count % size
        frames = [
            stack,
            *(_fresh_frame(executor, stack.build) for _ in range(min(threads, done // size) - 1)),
        ]
        _share_out([_worker_in_c(frame, columns, results, ()) for frame in frames], done // size)
        columns = [column[done:] for column in columns]
    frames = [_fresh_frame(executor, current.build) for _ in range(min(threads, count - done))]
    _share_out([_worker(frame, columns, [y[done:] for y in results]) for frame in frames], count - done)
    return results


def _stack(executor: Executor, single: Build, share: int) -> Frame | None:
    """A frame for several samples at once, no more than a thread's share, if the model allows and gains."""
    weights = sum(x.nbytes for step in single.program.steps for x in step.operands if x.data is not None)
    # Stacking saves calls and readings of the weights, but the samples' values must stay in cache.
    fitting = min(max(_STACK_BYTES, weights) // max(single.plan.arena_bytes, 1), _MOST_STACKED)
    if min(fitting, share) < _FEWEST_STACKED or not single.program.inputs:
        return None
    size = 1 << min(fitting, share).bit_length() - 1
    kept = executor.stacks.get(single)
    if single not in executor.stacks or (kept and len(kept.inputs[0]) != size):
        from onert_py.compiler.stacking import stacked

        compiled = stacked(single.program, [each.lowered for each in single.stages], size, single.target)
        fits = compiled and compiled.plan.arena_bytes <= executor.limits.arena_bytes
        kept = Frame(build(compiled), proxy(executor)) if compiled and fits else None
        kept = executor.stacks[single] = kept if kept and kept.table else None
    return kept


def sample_columns(checker: InputChecker, samples: Iterable[Any]) -> tuple[int, list[Array]]:
    """The number of samples, and each input stacked over them."""
    if isinstance(samples, np.ndarray) and samples.ndim and samples.dtype != object and len(samples):
        checker.arrays([samples[0]])
        return len(samples), [np.ascontiguousarray(samples, checker.specs[0].dtype)]
    if isinstance(samples, Mapping) or not np.iterable(samples):
        raise InputError("run_batch takes a sequence of samples, each of them what run() takes")
    rows: list[list[Array]] = []
    for number, sample in enumerate(samples):
        try:
            rows.append(checker.arrays(sample if isinstance(sample, tuple | list) else [sample]))
        except InputError as error:
            raise InputError(f"sample {number}: {error}") from None
        if [x.shape for x in rows[-1]] != [x.shape for x in rows[0]]:
            raise InputError(f"sample {number} has other shapes than sample 0")
    return len(rows), [np.array([row[i] for row in rows], spec.dtype) for i, spec in enumerate(checker.specs)]


def _fresh_frame(executor: Executor, ready: Build) -> Frame:
    return executor.sibling().adopt(ready)


def _worker(frame: Frame, columns: Sequence[Array], results: Sequence[Array]) -> Callable[[int, int], None]:
    """A function that runs a range of samples."""
    executor = frame.owner
    assert isinstance(executor, Executor)
    if frame.table is None:
        return partial(_run_in_python, executor, frame, columns, results)
    return _worker_in_c(frame, columns, results, [value for _, value in executor.states.values()])


def _worker_in_c(
    frame: Frame, columns: Sequence[Array], results: Sequence[Array], states: Sequence[Array]
) -> Callable[[int, int], None]:
    """Its ranges count whole frames, each of which may take several samples."""
    outputs = [np.ascontiguousarray(frame.value(tensor)) for tensor in frame.build.program.outputs]
    resets = [(value, value.copy()) for value in states]
    before = [(value, 0, initial, 0, value.nbytes) for value, initial in resets]
    before += [(view, 0, x, view.nbytes, view.nbytes) for view, x in zip(frame.inputs, columns, strict=True)]
    after = [(y, view.nbytes, view, 0, view.nbytes) for view, y in zip(outputs, results, strict=True)]
    return partial(_run_in_c, frame, _Transfers(before), _Transfers(after))


class _Transfers:
    """Rows of module.c's `Transfer`, with the arrays that they point at kept alive."""

    def __init__(self, copies: list[tuple[Array, int, Array, int, int]]) -> None:
        self._copies = copies
        rows = [(to.ctypes.data, a, source.ctypes.data, b, size) for to, a, source, b, size in copies]
        self.rows = np.array(rows, np.uintp).tobytes()


def _run_in_c(frame: Frame, before: _Transfers, after: _Transfers, first: int, last: int) -> None:
    core = extension()
    assert core is not None and frame.table is not None
    if failed := core.run_samples(frame.table.content, before.rows, after.rows, first, last):
        raise frame.failure(failed)


def _run_in_python(
    executor: Executor,
    frame: Frame,
    columns: Sequence[Array],
    results: Sequence[Array],
    first: int,
    last: int,
) -> None:
    for sample in range(first, last):
        executor.reset()
        for result, value in zip(results, frame.run([x[sample, ...] for x in columns]), strict=True):
            if value.shape != result.shape[1:]:
                got, expected = describe(value.dtype, value.shape), describe(value.dtype, result.shape[1:])
                raise UnsupportedError(f"sample {sample} gives {got} and sample 0 {expected}; use run()")
            result[sample] = value


def _share_out(workers: Sequence[Callable[[int, int], None]], count: int) -> None:
    """Workers take chunks until none are left. The first runs on the calling thread."""
    lock, taken = threading.Lock(), 0
    errors: list[BaseException] = []

    def work(worker: Callable[[int, int], None]) -> None:
        nonlocal taken
        size = 1
        try:
            while not errors and taken < count:
                with lock:
                    first = taken
                    last = taken = min(first + min(size, 1 + (count - first) // len(workers)), count)
                started = time.perf_counter()
                worker(first, last)
                size *= 2 if time.perf_counter() - started < _CHUNK_SECONDS else 1
        except BaseException as error:
            errors.append(error)

    helpers = [threading.Thread(target=work, args=(worker,), daemon=True) for worker in workers[1:]]
    for helper in helpers:
        helper.start()
    for worker in workers[:1]:
        work(worker)
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
