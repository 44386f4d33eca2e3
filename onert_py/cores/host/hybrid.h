/* The two ends of a hybrid layer: its input as whole numbers, and its accumulators as real values. */
#include <math.h>

#include "kernels/portable/layers/sample_rounding.h"
#include "cores/host/params/hybrid.h"

#define ROUNDINGS_AT_ONCE 8

/* `zero` is the operand that stands for 0. A NaN spoils its sample through the step size. */
typedef struct {
  float step_size;
  int32_t zero;
} RoundedSample;

INLINE SampleRounding rounding_of(const float *x, ptrdiff_t size, int is_symmetric, float *step_size) {
  Floats low[2] = {{0}}, high[2] = {{0}};
  ptrdiff_t i = 0;
  for (; i + 2 * LANES <= size; i += 2 * LANES) {
    UNROLL for (int v = 0; v < 2; ++v) {
      const Floats values = (Floats)load_words(x + i + v * LANES);
      low[v] = lower(values, low[v]), high[v] = higher(values, high[v]);
    }
  }
  for (; i < size; i += LANES) {
    const Floats values = load_some(x + i, size - i, 0.0f);
    low[0] = lower(values, low[0]), high[0] = higher(values, high[0]);
  }
  return om_rounding_of_range(-highest_lane(-lower(low[0], low[1]))[0], highest_lane(higher(high[0], high[1]))[0],
                              is_symmetric, step_size);
}

/* A sum of squares is NaN only if one of them is. */
INLINE Words quantized_of(Floats x, SampleRounding r, Floats *squares) {
  const Floats quantized = r.zero_point + x * r.per_unit;
  *squares = fused(quantized, quantized, *squares);
  return rounded(lower(higher(quantized, splat_float(r.lowest)), splat_float(127.0f)));
}

/* io: input, operands, each sample's RoundedSample. Bytes are quantized values; wider operands are steps from
 * zero. */
INLINE void round_samples(const VectorRoundingParams *params, void *const *io, Format format) {
  const VectorRoundingParams p = *params;
  const Words flips = splat_bytes(p.flip);
  RoundedSample *sample = io[2];
  const float *x = io[0];
  SampleRounding roundings[ROUNDINGS_AT_ONCE];
  for (ptrdiff_t number = 0, at = 0, end; number < p.samples; ++number, ++sample, at = end) {
    /* Each is a long chain of divisions, so several are started together. */
    if (number % ROUNDINGS_AT_ONCE == 0) {
      for (ptrdiff_t i = 0; i < ROUNDINGS_AT_ONCE && number + i < p.samples; ++i)
        roundings[i] = rounding_of(x + at + i * p.sample_size, p.sample_size, p.is_symmetric, &sample[i].step_size);
    }
    const SampleRounding r = roundings[number % ROUNDINGS_AT_ONCE];
    const int32_t zero = (int32_t)r.zero_point;
    Floats squares = {0};
    end = at + p.sample_size;
    for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES) {
      Words four[4];
      UNROLL for (int v = 0; v < 4; ++v) four[v] =
          quantized_of((Floats)load_words(x + at + v * LANES), r, &squares);
      if (format == ACC8)
        store_quarters((int8_t *)io[1] + at, pack_values(four, splat(0)) ^ flips, 0, 4, VECTOR_BYTES);
      UNROLL for (int v = 0; v < 4; ++v) {
        if (format == ACC16) store_halves((int16_t *)io[1] + at + v * LANES, four[v] - zero, LANES);
        if (format == FLOAT) store_some((float *)io[1] + at + v * LANES, to_floats(four[v] - zero), LANES);
      }
    }
    for (; at < end; at += LANES) {
      const int32_t count = om_min((int32_t)(end - at), LANES);
      const Words quantized = quantized_of(load_some(x + at, count, 0.0f), r, &squares), four[4] =
          {quantized, quantized, quantized, quantized};
      if (format == ACC8)
        store_quarters((int8_t *)io[1] + at, pack_values(four, splat(0)) ^ flips, 0, 1, count);
      if (format == ACC16) store_halves((int16_t *)io[1] + at, quantized - zero, count);
      if (format == FLOAT) store_some((float *)io[1] + at, to_floats(quantized - zero), count);
    }
    sample->zero = format == ACC8 ? zero + p.flip : 0;
    if (isnan(sum_of_lanes(squares)[0])) sample->step_size = NAN;
  }
}

/* io: each sample's RoundedSample, and the accumulators, which become the output. The tables fill whole
 * vectors. */
INLINE void to_real(const ToRealParams *params, void *const *io, Format format) {
  const ToRealParams p = *params;
  const Floats low = splat_float(p.clamp.min), high = splat_float(p.clamp.max);
  float *y = io[1];
  for (int32_t number = 0; number < p.samples; ++number) {
    const RoundedSample sample = ((const RoundedSample *)io[0])[number];
    for (int32_t row = 0; row < p.rows_per_sample; ++row, y += p.channels) {
      FOR_VECTORS(i, count, p.channels, {
        Floats acc = load_some(y + i, count, 0.0f);
        if (format == ACC8) acc = (Floats)((Words)acc - sample.zero * load_words(p.weight_sums + i));
        if (format != FLOAT) acc = to_floats((Words)acc);
        const Floats real =
            acc * (sample.step_size * (Floats)load_words(p.scales + i)) + (Floats)load_words(p.bias + i);
        store_some(y + i, clamp_floats(real, low, high), count);
      });
    }
  }
}

KERNEL_FOR(round_samples_acc8, VectorRoundingParams, round_samples, ACC8)
KERNEL_FOR(round_samples_acc16, VectorRoundingParams, round_samples, ACC16)
KERNEL_FOR(round_samples_float, VectorRoundingParams, round_samples, FLOAT)
KERNEL_FOR(to_real_acc8, ToRealParams, to_real, ACC8)
KERNEL_FOR(to_real_acc16, ToRealParams, to_real, ACC16)
KERNEL_FOR(to_real_float, ToRealParams, to_real, FLOAT)
