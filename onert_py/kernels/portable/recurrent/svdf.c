/* SVDF's filter over time. io: the newest features [batch][filter], state [batch][filter][memory], output.
 *
 * One move ages every filter: what it carries into the end of a filter's memory is then overwritten. */
#include <string.h>

#include "kernels/portable/kernel.h"
#include "kernels/portable/layers/saturating.h"
#include "kernels/params/svdf.h"

OM_KERNEL int om_svdf_f32(const SvdfFilterParams *p, void *const *io) {
  const size_t memory = (size_t)p->memory, span = p->rank * memory, filters = (size_t)p->batch * p->units * p->rank;
  const float *newest = (const float *)io[0];
  float *state = (float *)io[1], *out = (float *)io[2];
  memmove(state, state + 1, (filters * memory - 1) * sizeof *state);
  for (size_t filter = 0; filter < filters; filter++) state[(filter + 1) * memory - 1] = newest[filter];
  for (int32_t sample = 0; sample < p->batch; sample++) {
    for (int32_t unit = 0; unit < p->units; unit++, state += span) {
      const float *weights = (const float *)p->time_weights + unit * span;
      float sum = ((const float *)p->bias)[unit];
      for (size_t k = 0; k < span; k++) sum += state[k] * weights[k];
      *out++ = om_clamp_f32(sum, p->activation_min, p->activation_max);
    }
  }
  return 0;
}

static inline int32_t svdf_load(const void *values, size_t index, size_t size) {
  return size == 1 ? ((const int8_t *)values)[index] : ((const int16_t *)values)[index];
}

/* The features, the state and the time weights have values of `size` bytes. If it `saturates`, the bias is int64. */
static inline int svdf_quantized(const SvdfFilterParams *p, void *const *io, size_t size, int saturates) {
  const size_t memory = (size_t)p->memory, span = p->rank * memory, filters = (size_t)p->batch * p->units * p->rank;
  char *state = (char *)io[1];
  int8_t *out = (int8_t *)io[2];
  memmove(state, state + size, (filters * memory - 1) * size);
  for (size_t filter = 0; filter < filters; filter++) {
    const int32_t quantized = svdf_load(io[0], filter, size) + p->state_zero_point;
    if (size == 1) {
      ((uint8_t *)state)[(filter + 1) * memory - 1] = (uint8_t)quantized;
    } else {
      ((uint16_t *)(void *)state)[(filter + 1) * memory - 1] = (uint16_t)quantized;
    }
  }
  for (int32_t sample = 0; sample < p->batch; sample++) {
    for (int32_t unit = 0; unit < p->units; unit++, state += span * size) {
      const char *weights = (const char *)p->time_weights + unit * span * size;
      int32_t steps;
      if (saturates) {
        int64_t sum = ((const int64_t *)p->bias)[unit];
        for (size_t k = 0; k < span; k++) sum += svdf_load(state, k, size) * svdf_load(weights, k, size);
        steps = om_requantize_saturating(sum, p->multiplier, p->shift);
      } else {
        uint32_t sum = (uint32_t)((const int32_t *)p->bias)[unit];
        for (size_t k = 0; k < span; k++) sum += (uint32_t)(svdf_load(state, k, size) * svdf_load(weights, k, size));
        steps = om_requantize((int32_t)sum, p->multiplier, p->shift);
      }
      *out++ = (int8_t)om_output_value(steps, p->output_zero_point, p->quantized_min, p->quantized_max);
    }
  }
  return 0;
}

OM_KERNEL int om_svdf_s8(const SvdfFilterParams *p, void *const *io) { return svdf_quantized(p, io, 1, 0); }

OM_KERNEL int om_svdf_s16(const SvdfFilterParams *p, void *const *io) { return svdf_quantized(p, io, 2, 0); }

OM_KERNEL int om_svdf_saturating_s8(const SvdfFilterParams *p, void *const *io) { return svdf_quantized(p, io, 1, 1); }

OM_KERNEL int om_svdf_saturating_s16(const SvdfFilterParams *p, void *const *io) { return svdf_quantized(p, io, 2, 1); }
