"""The table of docs/quantizing.md: python -m benchmarks.quantizing FOLDER [NAME]...

FOLDER has a float NAME.tflite for each model, which ends at its logits, with its inputs stacked in
NAME.calibration.npy and NAME.test.npy. TensorFlow and ai-edge-quantizer take part if they are installed.
It exits with 1 if a goal is missed against them.
"""

import copy
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from onert_py import Interpreter
from onert_py.analysis import quantize_model
from onert_py.base.fidelity import fidelity
from onert_py.compiler.loaded import LoadedModel
from onert_py.formats.writer import serialize
from onert_py.graph import Signature
from onert_py.quantize.schemes import SCHEMES

LEAST_MEAN_GAINS = {"int8": 4, "int4": 10}
MOST_INT4_GROWTH = 1.05


class Result(NamedTuple):
    snr_db: float
    file_bytes: int


def onert_py(model, samples, scheme):
    with tempfile.TemporaryDirectory() as folder:
        done = quantize_model(model, samples, Path(folder, "out.tflite"), scheme=scheme, min_snr=-np.inf)
        yield Path(done.path).read_bytes()


def tensorflow(model, samples, scheme):
    """The steps that its converter takes once it has a float file."""
    if scheme == "int4":
        return
    import tensorflow as tf
    from tensorflow.lite.python.convert import mlir_quantize
    from tensorflow.lite.python.optimize import calibrator

    def data():
        return ([x] for x in samples)

    tool = calibrator.Calibrator(calibrator.add_intermediate_tensors(model.read_bytes()))
    if scheme == "int8":
        yield mlir_quantize(tool.calibrate(data), input_data_type=tf.int8, output_data_type=tf.int8)
    else:
        yield tool.calibrate_and_quantize(data, tf.int16, tf.int16, False, tf.int16, tf.int64)


def ai_edge_quantizer(model, samples, scheme):
    """With each way to round, and with ranges from its moving average and from the true extremes."""
    from ai_edge_quantizer import calibrator, qtyping, quantizer, recipe, recipe_manager
    from ai_edge_quantizer.algorithm_manager import AlgorithmName
    from ai_edge_quantizer.utils import qsv_utils

    content, ops = with_names(model), qtyping.TFLOperationName
    base = recipe.static_wi8_ai16() if scheme == "16x8" else recipe.static_wi8_ai8()
    manager = recipe_manager.RecipeManager()
    manager.load_quantization_recipe(base)
    algorithms = (AlgorithmName.MIN_MAX_UNIFORM_QUANT, AlgorithmName.OCTAV, AlgorithmName.MSE)
    for update in (qsv_utils.moving_average_update, qsv_utils.min_max_update):
        ranges = calibrator.Calibrator(content, num_threads=1, qsv_update_func=update)
        ranges.calibrate({"main": [{"x": x} for x in samples]}, manager)
        for algorithm in algorithms if scheme == "int4" else algorithms[:1]:
            tool = quantizer.Quantizer(content, base)
            for op in (ops.CONV_2D, ops.FULLY_CONNECTED) if scheme == "int4" else ():
                tool.add_static_config(".*", op, 8, 4, algorithm_key=algorithm)
            yield bytes(tool.quantize(copy.deepcopy(ranges.get_model_qsvs())).quantized_model)


def with_names(path):
    """ai-edge-quantizer needs a signature, and a name of its own for each tensor."""
    model = LoadedModel(path).model
    graph = model.subgraphs[0]
    names = graph.unique_names()
    graph = replace(graph, tensors=tuple(replace(x, name=names[x.index]) for x in graph.tensors))
    signature = Signature(
        key="main", subgraph=0, inputs={"x": graph.inputs[0]}, outputs={"y": graph.outputs[0]}
    )
    return serialize(replace(model, subgraphs=(graph,), signatures=(signature,)))


def best_result(quantizer, model, scheme):
    """Of the quantizer's settings. None if it lacks the scheme."""
    reference = Interpreter(model)
    calibration, test = (
        np.load(model.with_suffix(f".{part}.npy")).astype(np.float32).reshape(-1, *reference.inputs[0].shape)
        for part in ("calibration", "test")
    )
    wanted = reference.predict_batch(test)[0]
    results = (
        Result(fidelity([(Interpreter(content).predict_batch(test)[0], wanted)]).snr_db, len(content))
        for content in quantizer(model, calibration, scheme)
    )
    with redirect_stdout(sys.stderr):
        return max(results, default=None)


def meets_goals(scheme, ours, peers):
    """Against the better peer on each model."""
    best = [max(results) for results in zip(*peers, strict=True)]
    if not best or scheme not in LEAST_MEAN_GAINS:
        return True
    gains = [a.snr_db - b.snr_db for a, b in zip(ours, best, strict=True)]
    growth = max(a.file_bytes / b.file_bytes for a, b in zip(ours, best, strict=True))
    print(
        f"{scheme}: {mean(gains):+.1f} dB in the mean and {min(gains):+.1f} at the least, "
        f"in files at most {growth:.3f} times as large",
        file=sys.stderr,
    )
    is_small = scheme != "int4" or growth <= MOST_INT4_GROWTH
    return mean(gains) >= LEAST_MEAN_GAINS[scheme] and min(gains) >= 0 and is_small


def main():
    folder = Path(sys.argv[1])
    models = [folder / f"{name}.tflite" for name in sys.argv[2:]] or sorted(folder.glob("*.tflite"))
    peers = [each for each in (tensorflow, ai_edge_quantizer) if find_spec(each.__name__)]
    print(f"| Scheme | Quantizer | {' | '.join(model.stem for model in models)} |")
    print("|---|---|" + "---:|" * len(models))
    is_met = True
    for scheme in SCHEMES:
        rows = []
        for quantizer in (onert_py, *peers):
            if all(row := [best_result(quantizer, model, scheme) for model in models]):
                cells = (f"{x.snr_db:.1f} dB, {x.file_bytes / 1000:.0f} kB" for x in row)
                print(
                    f"| {scheme} | {quantizer.__name__.replace('_', '-')} | {' | '.join(cells)} |", flush=True
                )
                rows.append(row)
        is_met &= meets_goals(scheme, rows[0], rows[1:])
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
