"""The table of docs/sliding.md: python -m benchmarks.sliding [NAME]...

Exits with 1 if a hop takes more than 1.3 times its share of the whole window's instructions, plus 15,000.
"""

import sys

from benchmarks.timing import CASES
from onert_py.analysis import profile_model
from onert_py.base.arrays import FLOAT32
from onert_py.compiler.loaded import LoadedModel
from onert_py.sliding.schedule import schedule_rows
from onert_py.sliding.time_axis import find_time_axis
from tests.support.sliding_networks import pooled_network, wavenet

DILATIONS = [2**power for power in range(9)]
MODELS = {
    "wakeword": (CASES / "headline" / "wakeword.tflite", 1),
    "tcn": (CASES.parents[1] / "chips" / "cases" / "tcn.tflite", 1),
    "micro_speech": (CASES / "headline" / "micro_speech.tflite", 2),
    "kws": (CASES / "headline" / "kws.tflite", 2),
    "wavenet": (wavenet(DILATIONS, 1024), 1),
    "float_wavenet": (wavenet(DILATIONS[:6], 128, dtype=FLOAT32), 1),
    "pooled": (pooled_network(128), 2),
    "float_pooled": (pooled_network(128, dtype=FLOAT32), 2),
}


def main():
    print(
        "| Model | Rows | Hop | New multiply-adds | Instructions, whole | A hop | Goal | RAM, whole | A hop |"
    )
    print("|---|---:|---:|---:|---:|---:|---:|---:|---:|")
    is_met = True
    for name in sys.argv[1:] or MODELS:
        model, hop = MODELS[name]
        program = LoadedModel(model).main()
        time = find_time_axis(program)
        schedule = schedule_rows(program, time, hop)
        share = schedule.macs / schedule.whole_macs
        whole, moved = (
            profile_model(model, "cortex-m4", hop=each, by_operator=False) for each in (None, hop)
        )
        goal = round(1.3 * share * whole.instructions) + 15_000
        counts = whole.instructions, moved.instructions, goal, whole.arena_bytes, moved.arena_bytes
        print(
            f"| {name} | {time.rows} | {hop} | {share:.1%} | {' | '.join(f'{x:,}' for x in counts)} |",
            flush=True,
        )
        is_met &= moved.matches_host and moved.instructions <= goal
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
