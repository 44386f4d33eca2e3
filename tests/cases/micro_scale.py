import numpy as np

from onert_py.base.arrays import INT8, INT16, INT32
from tests.support.models import T, one_op_model
from tests.support.table import Case, case, random_values


@case("MicroFrontEndScale", INT16)
def micro_scale(rng, dtype):
    model = one_op_model("MicroFrontEndScale", [T(dtype, (20,))], [T(dtype, (20,)), T(INT32, ())])
    x = random_values(rng, dtype, 20)
    frames = [x >> bits for bits in range(16)] + [x * 0]
    frames += [np.r_[np.int16(-32768), frame[1:]] for frame in frames]
    return Case(model, runs=[[frame] for frame in frames], oracle=shifted_while_it_fits)


def shifted_while_it_fits(model, runs):
    results = []
    for (x,) in runs:
        peak = max(abs(int(value)) % 32768 for value in x)
        bits = max(shift for shift in range(16) if peak << shift < 32768)
        results.append([(x.astype(INT32) * 2**bits).astype(INT16), np.array(bits, INT32)])
    return results


@case("MicroFrontEndQuantize", INT16)
def micro_quantize(rng, dtype):
    x = np.r_[-10:700, random_values(rng, dtype, 50), -32768, 32767].astype(dtype)
    model = one_op_model("MicroFrontEndQuantize", [T(dtype, x.shape)], T(INT8, x.shape))
    nearest = [min(max(int(value * 256 / 666 + 0.5), 0), 255) - 128 for value in x.tolist()]
    return Case(model, runs=[[x]], oracle=lambda model, runs: [[np.array(nearest, INT8)]])
