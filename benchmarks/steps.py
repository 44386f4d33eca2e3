"""What `--step-work` costs on an emulated Cortex-M4, as the table in docs/c-api.md.

python -m benchmarks.steps MODEL...
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.chips import print_row, print_table_head
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.table import TARGETS, device_target
from onert_py.export import emulator
from onert_py.export.planning import device_image
from onert_py.export.recording import record_runs
from onert_py.export.sources import template

CORE, BOUNDS = "cortex-m4", (None, 400_000, 100_000)
WHOLE_RUN = "if (!status) TIMED(net_invoke(arena));"
# The firmware reports one count for each run: first that of the longest step, and then that of all.
IN_STEPS = """
static net_cursor cursor;
static int runs;
uint64_t longest = 0, total = 0;
do {
  spent = 0;
  TIMED(net_step(arena, &cursor));
  total += spent;
  if (spent > longest) longest = spent;
} while (status == NET_RUNNING);
spent = runs++ ? total : longest;
"""


def row(model, bound):
    loaded = LoadedModel(model)
    image = device_image(loaded.main(), device_target(CORE, step_work=bound))
    runs = record_runs(loaded.configurer, loaded.main())
    assert WHOLE_RUN in template("firmware.c")

    def stepped(file):
        return template(file).replace(WHOLE_RUN, IN_STEPS if bound else WHOLE_RUN)

    with patch.object(emulator, "template", stepped), tempfile.TemporaryDirectory() as folder:
        firmware = emulator.Firmware(image, TARGETS[CORE], Path(folder))
        sizes, results = firmware.sizes(), firmware.run([run.inputs for run in runs])
    assert all(run.accepts(result.outputs) for run, result in zip(runs, results, strict=True))
    figures = *(result.instructions for result in results), sizes.code + sizes.constants
    print_row(model.stem, str(bound or "none"), *(f"{figure:,}" for figure in figures))


if __name__ == "__main__":
    print_table_head("Model", "`--step-work`", "Longest step", "All steps", "Flash")
    for path in sys.argv[1:]:
        for bound in BOUNDS:
            row(Path(path), bound)
