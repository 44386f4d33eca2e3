from pathlib import Path

import pytest

from onert_py.cores.table import TARGETS

HERE = Path(__file__).parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` sweeps every core's layers, but runs the finer sweeps only on the Cortex-M4."""
    for item in items:
        core = item.callspec.params.get("core") if hasattr(item, "callspec") else None
        is_finer = item.path.parent == HERE and item.path.name != "test_layers.py"
        if is_finer and core in TARGETS.keys() - {"cortex-m4"}:
            item.add_marker(pytest.mark.slow)
