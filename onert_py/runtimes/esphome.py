"""What ESPHome's micro_wake_word component asks of a model, beyond what TFLM does, as of ESPHome 2026.10."""

import math
from collections.abc import Iterator

from onert_py.base.arrays import INT8, UINT8, describe
from onert_py.formats.manifest import Manifest
from onert_py.graph import Model
from onert_py.graph.specs import TensorSpec, tensor_spec
from onert_py.runtimes.findings import REWRITE, Findings, Issue
from onert_py.runtimes.tflm.variables import ResourceVariables

TARGET = "esphome"
WAITING_SLICES = 100
"""After it starts, and after a detection, ESPHome waits for so many rows of features below the cutoff."""
FULL_SCORE = 255
FEATURE_SCALE = 666 / 256 / 25.6
"""The scale at which firmware quantizes the micro front end's features, whatever the model's own is."""
SCALE_TOLERANCE = 0.05

_OPERATORS = frozenset(
    """ADD ASSIGN_VARIABLE AVERAGE_POOL_2D CALL_ONCE CONCATENATION CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED
    LOGISTIC MAX_POOL_2D MEAN MUL PACK PAD QUANTIZE READ_VARIABLE RESHAPE SPLIT_V STRIDED_SLICE
    VAR_HANDLE""".split()  # noqa: SIM905
)
_FEATURES, _MOST_ROWS, _MOST_VARIABLES, _LONGEST_STEP_MS = 40, 255, 20, 30
_CONVERT = "Convert the model again in full int8, with an int8 input and a uint8 output."


def takes_firmware_features(spec: TensorSpec, tolerance: float = SCALE_TOLERANCE) -> bool:
    return spec.dtype == INT8 and _is_quantized_as(spec, FEATURE_SCALE, -128, tolerance)


def is_byte_score(spec: TensorSpec) -> bool:
    """Whether the output spreads the probabilities 0 to 1 over a byte."""
    lowest = -128 if spec.dtype == INT8 else 0
    return spec.dtype in (INT8, UINT8) and _is_quantized_as(spec, 1 / FULL_SCORE, lowest, 0.01)


def _is_quantized_as(spec: TensorSpec, scale: float, zero_point: int, tolerance: float) -> bool:
    return not spec.scale or (
        spec.zero_point == zero_point and math.isclose(spec.scale, scale, rel_tol=tolerance)
    )


def scale_issues(features: TensorSpec, score: TensorSpec) -> Iterator[Issue]:
    """ESPHome never reads a scale, so it misreads a model that has other ones than it expects."""
    if features.dtype == INT8 and not takes_firmware_features(features):
        yield Issue(
            "fault",
            f"ESPHome gives features at a scale of {FEATURE_SCALE:.4f} and a zero point of -128, but the "
            f"input has {features.scale:.4g} and {features.zero_point}.",
            "Convert the model again with representative features that run from 0 to 26.",
        )
    if score.dtype == UINT8 and not is_byte_score(score):
        yield Issue(
            "fault",
            f"ESPHome reads the output over {FULL_SCORE} as a probability, but it has a scale of "
            f"{score.scale:.4g} and a zero point of {score.zero_point}.",
            "End the model with a sigmoid.",
        )


def check_esphome(
    model: Model, manifest: Manifest | None, arena_bytes: int | None, findings: Findings
) -> None:
    """`arena_bytes` is what TFLM needs, if that is known."""
    unregistered = Issue("operator", "ESPHome does not register it.", REWRITE)
    for subgraph in model.subgraphs:
        for node in subgraph.nodes:
            if node.op not in _OPERATORS:
                findings.add([unregistered], subgraph, node)
    for issue in (*_model_issues(model), *(_manifest_issues(manifest, arena_bytes) if manifest else ())):
        findings.add_for_model(issue)


def _model_issues(model: Model) -> Iterator[Issue]:
    if model.format != "tflite":
        yield Issue("format", "ESPHome takes only .tflite files.", "Run `onert-py convert` on it.")
    if (count := ResourceVariables(model).count) > _MOST_VARIABLES:
        summary = f"It has {count} resource variables, and ESPHome has room for {_MOST_VARIABLES}."
        yield Issue("limit", summary, "Use fewer streaming layers.")
    main = model.subgraphs[0]
    if len(main.inputs) != 1 or not main.outputs:
        summary = "ESPHome fills one input, and reads the first output."
        yield Issue("shape", summary, "Keep the model's state in variables, not in inputs.")
        return
    features, score = (tensor_spec(main.tensors[ends[0]], {}) for ends in (main.inputs, main.outputs))
    takes, gives = (describe(spec.dtype, spec.shape) for spec in (features, score))
    if features.dtype != INT8:
        yield Issue("type", f"ESPHome needs an int8 input, not {takes}.", _CONVERT)
    if score.dtype != UINT8:
        yield Issue("type", f"ESPHome needs a uint8 output, not {gives}.", _CONVERT)
    if len(features.shape) != 3 or features.shape[::2] != (1, _FEATURES) or features.shape[1] > _MOST_ROWS:
        summary = f"ESPHome needs an input of [1, up to {_MOST_ROWS} rows, {_FEATURES}], not {takes}."
        yield Issue("shape", summary, "Give the model that input, and reshape it inside.")
    if score.shape != (1, 1):
        summary = f"ESPHome needs an output of [1, 1], not {gives}."
        yield Issue("shape", summary, "Make the word's probability the model's first output.")
    yield from scale_issues(features, score)


def _manifest_issues(manifest: Manifest, arena_bytes: int | None) -> Iterator[Issue]:
    if manifest.step_ms > _LONGEST_STEP_MS:
        summary = f"ESPHome takes a feature_step_size of at most {_LONGEST_STEP_MS}, not {manifest.step_ms}."
        yield Issue("limit", summary, "Train the model with a shorter step.")
    size = f"at least {arena_bytes}" if arena_bytes else "the size of the model's arena"
    remedy = f"Set micro.tensor_arena_size to {size}, in a manifest of version 2. ESP-NN may need more."
    if manifest.tensor_arena_size is None:
        yield Issue("limit", "ESPHome needs a tensor_arena_size in the manifest.", remedy)
    elif arena_bytes and arena_bytes > manifest.tensor_arena_size:
        yield Issue(
            "limit",
            f"It needs an arena of {arena_bytes:,} bytes, but the manifest's tensor_arena_size is "
            f"{manifest.tensor_arena_size:,}. Older releases of ESPHome fail then; newer ones try up to "
            "twice that size.",
            remedy,
        )
