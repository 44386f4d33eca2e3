/* The two ends of a hybrid layer: its input as whole numbers of steps, and its accumulators as real
 * values. */
#include "kernels/params/hybrid.h"
#include "kernels/portable/kernel.h"
#include "sample_rounding.h"

static inline SampleRounding om_sample_rounding(const RoundSamplesParams *p, const float *x, float *step_size) {
  float low = 0, high = 0;
  for (size_t i = 0; i < (size_t)p->sample_size; i++) {
    low = x[i] < low ? x[i] : low;
    high = x[i] > high ? x[i] : high;
  }
  return om_rounding_of_range(low, high, p->is_symmetric, step_size);
}

/* Halves round away from zero. NaN passes through. */
static inline float om_steps_from_zero(SampleRounding r, float x) {
  const float quantized = om_clamp_f32(r.zero_point + om_unfused(x * r.per_unit), r.lowest, 127);
  return quantized == quantized ? (float)((int32_t)(2 * quantized) - (int32_t)quantized) - r.zero_point
      : quantized;
}

/* io: input, steps from zero, each sample's step size. */
OM_KERNEL int om_round_samples_f32(const RoundSamplesParams *p, void *const *io) {
  const size_t n = (size_t)p->sample_size;
  for (size_t sample = 0; sample < (size_t)p->samples; sample++) {
    const float *x = (const float *)io[0] + sample * n;
    const SampleRounding rounding = om_sample_rounding(p, x, (float *)io[2] + sample);
    for (size_t i = 0; i < n; i++) ((float *)io[1])[sample * n + i] = om_steps_from_zero(rounding, x[i]);
  }
  return 0;
}

/* The same. Here a NaN spoils its sample through the step size. */
OM_KERNEL int om_round_samples_s16(const RoundSamplesParams *p, void *const *io) {
  const size_t n = (size_t)p->sample_size;
  for (size_t sample = 0; sample < (size_t)p->samples; sample++) {
    const float *x = (const float *)io[0] + sample * n;
    const SampleRounding rounding = om_sample_rounding(p, x, (float *)io[2] + sample);
    for (size_t i = 0; i < n; i++) {
      const float steps = om_steps_from_zero(rounding, x[i]);
      ((int16_t *)io[1])[sample * n + i] = steps == steps ? (int16_t)steps : 0;
      if (steps != steps) ((float *)io[2])[sample] = steps;
    }
  }
  return 0;
}

/* io: each sample's step size if the input was rounded, and the accumulators, which become the output. */
OM_KERNEL int om_scale_accumulators(const ScaleAccumulatorsParams *p, void *const *io) {
  const float low = p->clamp.min, high = p->clamp.max, *scales = p->scales, *bias = p->bias;
  const int32_t channels = p->channels, run = p->channels_per_scale;
  float *y = (float *)io[1];
  for (int32_t sample = 0; sample < p->samples; sample++) {
    const float step_size = io[0] ? ((const float *)io[0])[sample] : 1.0f;
    for (int32_t row = 0; row < p->rows_per_sample; row++, y += channels) {
      if (run == 1 && bias) {
        for (int32_t i = 0; i < channels; i++) y[i] = om_clamp_f32(y[i] * (step_size * scales[i]) + bias[i], low, high);
        continue;
      }
      for (int32_t i = 0, group = 0; i < channels; group++) {
        for (const int32_t end = i + run; i < end; i++) {
          y[i] = om_clamp_f32(y[i] * (step_size * scales[group]) + (bias ? bias[i] : 0.0f), low, high);
        }
      }
    }
  }
  return 0;
}
