"""Will a model run on a target? Every blocker in one pass, each with its remedy."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from onert_py.analysis.advice import with_legalizing_advice
from onert_py.analysis.ruinous_scales import check_scales
from onert_py.base.arguments import explains_types
from onert_py.base.views import result
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.pipeline import blockers
from onert_py.cores.table import TARGETS, device_target
from onert_py.errors import InputError, ModelError, OnertError, UnsupportedError
from onert_py.formats import ModelSource
from onert_py.formats.manifest import Manifest, read_manifest
from onert_py.graph import Node, Subgraph
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.runtimes import esphome
from onert_py.runtimes.findings import FIX_SHAPES, REQUANTIZE, REWRITE, Finding, Findings, Issue
from onert_py.runtimes.tflm import REFERENCE_TARGET, TFLM_TARGETS
from onert_py.runtimes.tflm.arena import TflmArena, offline_plan
from onert_py.runtimes.tflm.device_arena import device_arena
from onert_py.runtimes.tflm.setup_code import resolver_lines, setup_lines
from onert_py.runtimes.verdicts import check_runtime, unchecked

if TYPE_CHECKING:
    from onert_py.training import OMTrainingContext

CHECK_TARGETS = ("tflm", "tflm-cmsis-nn", "onert-micro", esphome.TARGET, "export", *TARGETS, "host")

_FLOAT_ISLAND = Issue(
    "float_island",
    "It runs in float32 between quantized operators, which costs RAM, and time on a core without an FPU.",
    "Use an operator that has an int8 form, or move this one to the model's start or end.",
    blocks=False,
)


@result
@dataclass(frozen=True, kw_only=True)
class Verdict:
    target: str
    runs: bool
    """Nothing is known to stop the model there, or to make its results wrong."""
    blockers: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    resolver: tuple[str, ...]
    """For TFLM, the lines of C++ that register the model's operators."""
    setup: tuple[str, ...] = ()
    """For TFLM, all the C++ that comes before the first run: arena, resolver, variables and interpreter."""


@explains_types
def check_model(
    source: ModelSource,
    target: str = "tflm",
    *,
    train: "OMTrainingContext | None" = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Verdict:
    """A wake word's manifest says that the TFLM in question is ESPHome's."""
    if (manifest := read_manifest(source)) and target == REFERENCE_TARGET:
        target = esphome.TARGET
    if train and target == esphome.TARGET:
        raise InputError("ESPHome does not train models")
    if train and target == "host":
        raise InputError("training is checked for a chip. On the host, `train` says what stops it.")
    if target not in CHECK_TARGETS:
        raise InputError(f"the target is one of {', '.join(CHECK_TARGETS)}, not {target!r}")
    try:
        loaded = LoadedModel(source, limits)
    except UnsupportedError as error:
        (findings := Findings()).add_for_model(unchecked(str(error)))
        return Verdict(
            target=target, runs=False, blockers=findings.listed(blocks=True), warnings=(), resolver=()
        )
    if target == esphome.TARGET:
        return _esphome_verdict(loaded, manifest)
    if train is None:
        verdict = verdict_of(loaded, target)
        return replace(verdict, blockers=with_legalizing_advice(loaded, target, verdict.blockers))
    from onert_py.analysis.trainability import training_findings

    return verdict_of(
        loaded, target, training_findings(source, loaded, "export" if target in TARGETS else target, train)
    )


def verdict_of(loaded: LoadedModel, target: str, findings: Findings | None = None) -> Verdict:
    findings = findings or Findings()
    for error in loaded.errors.values():
        is_malformed = isinstance(error, ModelError)
        malformed = Issue("invalid", str(error), "Convert the model again from its source.")
        findings.add_for_model(malformed if is_malformed else unchecked(str(error)))
    if target == "host":
        for node, reason in loaded.unsupported.items():
            subgraph = next(each for each in loaded.model.subgraphs if node in each.nodes)
            findings.add([Issue("operator", f"{reason[:1].upper()}{reason[1:]}.", REWRITE)], subgraph, node)
    elif target == "export" or target in TARGETS:
        _check_export(loaded, findings, target)
    else:
        check_runtime(loaded, target, findings)
    if not loaded.errors:
        for index in {0, *(signature.subgraph for signature in loaded.model.signatures)}:
            check_scales(loaded.model.subgraphs[index], findings)
    for subgraph in loaded.model.subgraphs:
        for node in _float_island(subgraph):
            findings.add([_FLOAT_ISLAND], subgraph, node)
    blockers = findings.listed(blocks=True)
    return Verdict(
        target=target,
        runs=not blockers,
        blockers=blockers,
        warnings=findings.listed(blocks=False),
        resolver=resolver_lines(loaded.model) if target in TFLM_TARGETS else (),
        setup=_setup(loaded, target) if target in TFLM_TARGETS else (),
    )


def _esphome_verdict(loaded: LoadedModel, manifest: Manifest | None) -> Verdict:
    """ESPHome runs TFLM, and sets it up by itself."""
    findings = Findings()
    esphome.check_esphome(loaded.model, manifest, _arena_bytes(loaded, REFERENCE_TARGET), findings)
    verdict = verdict_of(loaded, REFERENCE_TARGET, findings)
    return replace(verdict, target=esphome.TARGET, resolver=(), setup=())


def _setup(loaded: LoadedModel, target: str) -> tuple[str, ...]:
    size = _arena_bytes(loaded, target)
    return () if size is None else setup_lines(loaded.model, size)


def _arena_bytes(loaded: LoadedModel, target: str) -> int | None:
    try:
        arena = TflmArena(loaded, target)
        plan = offline_plan(loaded.model) or arena.empty_plan()
    except OnertError:
        # The blockers say what is wrong with it.
        return None
    return device_arena(arena, plan).total_bytes


def _check_export(loaded: LoadedModel, findings: Findings, target: str) -> None:
    for problem in blockers(loaded.main(), device_target(target)) if 0 in loaded.programs else ():
        summary = f"{problem.reason[:1].upper()}{problem.reason[1:]}."
        findings.add([_export_issue(loaded, problem.node, summary)], problem.subgraph, problem.node)


def _export_issue(loaded: LoadedModel, node: Node, summary: str) -> Issue:
    step = loaded.step(node)
    operands = step.operands if step and node not in loaded.unsupported else ()
    if any(tensor.is_dynamic for tensor in operands):
        return Issue("shape", summary, FIX_SHAPES)
    if any(tensor.quantization and tensor.stored_type == "UINT8" for tensor in operands):
        return Issue("uint8", summary, REQUANTIZE)
    if (
        operands
        and operands[0].dtype.kind == "f"
        and any(x.quantization and x.data is not None for x in operands)
    ):
        return Issue("hybrid", summary, REQUANTIZE)
    return Issue("operator", summary, f"`onert-py ops` lists what can be exported. {REWRITE}")


def _float_island(subgraph: Subgraph) -> list[Node]:
    """The float nodes that take values from quantized activations and give values to others."""
    tensors = subgraph.tensors
    quantized = {tensor.index for tensor in tensors if tensor.quantization and tensor.data is None}
    floats = {tensor.index for tensor in tensors if tensor.dtype.kind == "f"}
    after, before = set(quantized), set(quantized)
    for node in subgraph.nodes:
        if after.intersection(node.inputs):
            after.update(floats.intersection(node.outputs))
    for node in reversed(subgraph.nodes):
        if before.intersection(node.outputs):
            before.update(floats.intersection(node.inputs))
    island = after & before & floats
    return [
        node
        for node in subgraph.nodes
        if island.intersection(node.inputs) and island.intersection(node.outputs)
    ]
