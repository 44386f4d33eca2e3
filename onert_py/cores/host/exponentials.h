/* The float functions that rest on the exponential. io: input, output, which may be the same bytes. */
#include <math.h>

#include "kernels/params/kernel_data.h"

/* By Horner's rule, highest power first. */
INLINE Group polynomial(Group x, const float *factors, int count) {
  Group sum = EACH(fused(x.at[v], splat_float(factors[0]), splat_float(factors[1])));
  UNROLL for (int i = 2; i < count; ++i) sum = EACH(fused(sum.at[v], x.at[v], splat_float(factors[i])));
  return sum;
}

/* exp(x) is 2**octaves * (1 + fraction). The low bits of `exponent` are octaves + 127. */
typedef struct {
  Group exponent, fraction;
} Exponential;

INLINE Exponential exponential(Group x) {
  /* A minimax fit of (expm1(r) - r) / r**2, within 2e-8 of expm1. */
  static const float factors[] = {0.00138825178f, 0.00836653821f, 0.0416672006f, 0.166665435f, 0.49999997f};
  /* A sum this large has no fraction, and holds the nearest integer in its low bits. */
  const Floats rounder = splat_float(12582912.0f + 127);
  const Group exponent = EACH(fused(x.at[v], splat_float(1.44269504f), rounder)), octaves = EACH(exponent.at[v] - rounder);
  const Group r = EACH(fused(octaves.at[v], splat_float(2.12194440e-4f), fused(octaves.at[v], splat_float(-0.693359375f), x.at[v])));
  const Group series = polynomial(r, factors, 5);
  return (Exponential){exponent, EACH(fused(r.at[v] * r.at[v], series.at[v], r.at[v]))};
}

INLINE Floats power_of(Words exponent) { return (Floats)shift_left(exponent, splat(23)); }

/* The power comes in two halves, so that the result overflows and fades as the true one does. Lanes that would
 * fade to nothing are cleared first, because an underflow is slow. */
INLINE Group exp_of(Group x) {
  const Exponential e = exponential(EACH(within((Floats)((Words)x.at[v] & ~(x.at[v] < -104.0f)), -104.0f, 89.0f)));
  const Group both = EACH(plus((Words)e.exponent.at[v], splat(127)));
  const Group half = EACH((e.fraction.at[v] + 1.0f) * power_of((Words)both.at[v] >> 1));
  return EACH((Words)(half.at[v] * power_of((Words)both.at[v] - ((Words)both.at[v] >> 1))) & ~(x.at[v] < -104.0f));
}

/* For x up to 0. From about -87.7 down the power's exponent is 0, so the result is too. */
INLINE Group small_exp_of(Group x) {
  const Exponential e = exponential(EACH(at_least(x.at[v], splat_float(-88.0f))));
  const Group power = EACH(power_of((Words)e.exponent.at[v]));
  return EACH(fused(power.at[v], e.fraction.at[v], power.at[v]));
}

/* Of x clamped to +-40. */
INLINE Group expm1_of(Group x) {
  const Exponential e = exponential(EACH(within(x.at[v], -40.0f, 40.0f)));
  const Group power = EACH(power_of((Words)e.exponent.at[v]));
  return EACH(fused(power.at[v], e.fraction.at[v], power.at[v] - 1.0f));
}

INLINE Group logistic_of(Group x) {
  const Group small = small_exp_of(EACH((Words)x.at[v] | INT32_MIN));
  return EACH(by_sign(x.at[v], small.at[v], splat_float(1.0f)) / (1.0f + small.at[v]));
}

INLINE Group tanh_of(Group x) {
  const Group growth = expm1_of(EACH(x.at[v] + x.at[v]));
  return EACH(growth.at[v] / (growth.at[v] + 2.0f));
}

INLINE Group elu_of(Group x) {
  const Group below = expm1_of(x);
  return EACH(by_sign(x.at[v], below.at[v], x.at[v]));
}

INLINE Group gelu_by_tanh_of(Group x) {
  const Group share = logistic_of(EACH(1.59576912f * (x.at[v] + 0.044715f * x.at[v] * x.at[v] * x.at[v])));
  return EACH(x.at[v] * share.at[v]);
}

/* The normal distribution's tail is the exponential of a polynomial in |x|. It is fitted to give GELU within 2e-8,
 * and falls for ever. */
INLINE Group gelu_of(Group x) {
  static const float factors[] = {-1.42112674e-6f, 2.08403217e-5f, -9.8743214e-5f, -0.000166990561f, 0.00498808734f,
                                  -0.036449153f,   -0.318279803f,  -0.797887266f,  -0.693147181f};
  const Group tail = small_exp_of(polynomial(EACH((Words)x.at[v] & INT32_MAX), factors, 9));
  return EACH(x.at[v] * by_sign(x.at[v], tail.at[v], 1.0f - tail.at[v]));
}

FLOAT_MAP(elu, MapParams, elu_of(x))
FLOAT_MAP(exp, MapParams, exp_of(x))
FLOAT_MAP(gelu, MapParams, gelu_of(x))
FLOAT_MAP(gelu_by_tanh, MapParams, gelu_by_tanh_of(x))
FLOAT_MAP(logistic, MapParams, logistic_of(x))
FLOAT_MAP(tanh, MapParams, tanh_of(x))

/* Up to this size, a row is faster without vectors. */
#define SHORT_ROW 4
/* So many values stay in the first-level cache through a softmax's three passes. */
#define SOFTMAX_BLOCK 2048

INLINE void below_peak(const float *x, float *y, ptrdiff_t size, float beta) {
  if (size <= SHORT_ROW) {
    float peak = x[0];
    for (ptrdiff_t i = 1; i < size; ++i) peak = x[i] > peak ? x[i] : peak;
    for (ptrdiff_t i = 0; i < size; ++i) y[i] = (x[i] - peak) * beta;
    return;
  }
  Floats peak = splat_float(-INFINITY);
  FOR_VECTORS(i, count, size, peak = higher(load_some(x + i, count, -INFINITY), peak));
  peak = highest_lane(peak);
  FOR_VECTORS(i, count, size, store_some(y + i, (load_some(x + i, count, 0.0f) - peak) * beta, count));
}

INLINE void as_shares(float *y, ptrdiff_t size) {
  if (size <= SHORT_ROW) {
    float total = 0;
    for (ptrdiff_t i = 0; i < size; ++i) total += y[i];
    for (ptrdiff_t i = 0; i < size; ++i) y[i] /= total;
    return;
  }
  Floats total = {0};
  FOR_VECTORS(i, count, size, total += load_some(y + i, count, 0.0f));
  const Floats factor = 1.0f / sum_of_lanes(total);
  FOR_VECTORS(i, count, size, store_some(y + i, load_some(y + i, count, 0.0f) * factor, count));
}

/* For a positive `beta`. */
KERNEL(softmax_f32)(const SoftmaxParams *p, void *const *io) {
  const ptrdiff_t size = p->row_size;
  const int32_t block_rows = SOFTMAX_BLOCK / p->row_size + 1;
  const float beta = p->beta;
  for (int32_t first = 0; first < p->num_rows; first += block_rows) {
    const ptrdiff_t values = om_min(block_rows, p->num_rows - first) * size;
    const float *from = (const float *)io[0] + first * size;
    float *to = (float *)io[1] + first * size;
    for (ptrdiff_t start = 0; start < values; start += size) below_peak(from + start, to + start, size, beta);
    MAP_FLOATS(to, to, values, small_exp_of(x))
    for (ptrdiff_t start = 0; start < values; start += size) as_shares(to + start, size);
  }
  return 0;
}
