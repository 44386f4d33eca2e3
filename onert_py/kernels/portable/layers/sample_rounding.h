/* How a hybrid layer rounds a sample whose values, and zero, span a given range. */
#ifndef OM_SAMPLE_ROUNDING_H
#define OM_SAMPLE_ROUNDING_H

#include "kernels/portable/kernel.h"

typedef struct {
  float zero_point, per_unit, lowest;
} SampleRounding;

static inline SampleRounding om_symmetric_rounding(float reach, float *step_size) {
  const SampleRounding r = {0, om_quotient(127, reach), -127};
  *step_size = om_quotient(reach, 127);
  return r;
}

static inline SampleRounding om_rounding_of_range(float low, float high, int is_symmetric, float *step_size) {
  SampleRounding r = {0, 0, -128};
  if (is_symmetric) {
    r = om_symmetric_rounding(low == high ? 127 : -low > high ? -low : high, step_size);
  } else {
    const OM_UNFUSED double steps = 255;
    const OM_UNFUSED double exact_size = low == high ? 1 : ((double)high - (double)low) / steps;
    const double quantized = -128 - (double)low / exact_size;
    r.zero_point = quantized > 127 ? 127 : quantized >= -128
        ? (float)((int32_t)(2 * quantized) - (int32_t)quantized) : -128;
    *step_size = (float)exact_size;
    r.per_unit = om_quotient(1, *step_size);
  }
  return r;
}

#endif
