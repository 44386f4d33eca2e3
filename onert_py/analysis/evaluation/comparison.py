"""One model's outputs against another's, which needs no labels."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from xml.etree.ElementTree import Element

from onert_py.analysis.evaluation.results import ModelFailureError, Prediction, Tally, TaskResult, Watcher
from onert_py.analysis.evaluation.running import Done, RealOutputs, outcomes, output_spec
from onert_py.base.arrays import Array
from onert_py.base.fidelity import fidelity
from onert_py.base.views import result
from onert_py.data.datasets import DataSet, Sample
from onert_py.errors import InputError
from onert_py.interpreter import EntryPoint


@result
@dataclass(frozen=True, kw_only=True)
class Comparison(TaskResult):
    task: str = "comparison"

    def main_figures(self) -> dict[str, float | None]:
        return {"snr_db": self.snr_db, "agreement": self.agreement}

    def _charts(self) -> Iterator[Element]:
        return iter(())


def compare_outputs(
    net: EntryPoint,
    data: DataSet,
    *,
    reference: EntryPoint,
    output: int,
    threads: int,
    executor: Executor | None,
    watch: Watcher,
    skip_failures: bool,
) -> Comparison:
    """A sample's label is the reference's top class, and its score is the largest difference."""
    output_spec(net, output)
    tally = Tally(watch, skip_failures)
    first, second = (RealOutputs(each, output, threads, data.specs) for each in (net, reference))
    work = partial(_run_both, first, second)

    def pairs() -> Iterator[tuple[Array, Array]]:
        for sample, (ours, theirs) in outcomes(data, lambda _: work, tally, executor, threads):
            gap = float(abs(ours - theirs).max())
            tally.ran(Prediction(sample.name, str(theirs.argmax()), str(ours.argmax()), gap))
            yield ours, theirs

    snr_db, agreement = fidelity(pairs())
    return Comparison(snr_db=snr_db, agreement=agreement, **tally.fields())


def _run_both(
    first: RealOutputs, second: RealOutputs, samples: Sequence[Sample]
) -> Done[tuple[Array, Array]]:
    read = first.read(samples)
    ours, theirs = first.run(samples, read), second.run(samples, read)
    pairs = list(map(_paired, samples, ours.outcomes, theirs.outcomes))
    return Done(pairs, ours.inferences, ours.seconds)


def _paired(
    sample: Sample, ours: Array | InputError, theirs: Array | InputError
) -> tuple[Array, Array] | InputError:
    if isinstance(ours, InputError):
        return ours
    if isinstance(theirs, InputError):
        return type(theirs)(f"{theirs} (the model of --against)")
    if ours.size != theirs.size:
        return ModelFailureError(f"{sample.name}: the models give {ours.size:,} and {theirs.size:,} values")
    return ours, theirs
