"""Whether `convert --for` is a remedy. We find out by trying it."""

from dataclasses import replace

from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import OnertError
from onert_py.runtimes.findings import Finding, Findings
from onert_py.runtimes.verdicts import NATIVE_FORMATS, check_runtime


def with_legalizing_advice(
    loaded: LoadedModel, target: str, blockers: tuple[Finding, ...]
) -> tuple[Finding, ...]:
    """It is named only if it leaves no blocker, since otherwise it writes nothing."""
    is_ruined = any(finding.kind == "quantization" for finding in blockers)
    if is_ruined or not (blockers and target in NATIVE_FORMATS and _can_be_legalized(loaded, target)):
        return blockers
    command = f"`onert-py convert MODEL OUT --for {target}` fixes it."
    return tuple(replace(finding, remedy=f"{command} Or: {finding.remedy}") for finding in blockers)


def _can_be_legalized(loaded: LoadedModel, target: str) -> bool:
    from onert_py.runtimes.legalize.rounds import Legalizer

    legalizer, left = Legalizer(loaded, target), Findings()
    try:
        legalizer.legalize()
    except OnertError:
        return False
    check_runtime(legalizer.loaded, target, left)
    return not legalizer.loaded.errors and not left.listed(blocks=True)
