/* How a hybrid layer rounds a sample whose values, and zero, span a given range. */
#ifndef OM_SAMPLE_ROUNDING_H
#define OM_SAMPLE_ROUNDING_H

#include "kernels/portable/kernel.h"

typedef struct {
  float zero_point, per_unit, lowest;
} SampleRounding;

static inline SampleRounding om_rounding_of_range(float low, float high, int is_symmetric, float *step_size) {
  SampleRounding r = {0, 0, is_symmetric ? -127.0f : -128.0f};
  if (is_symmetric) {
    const float reach = low == high ? 127 : -low > high ? -low : high;
    *step_size = om_quotient(reach, 127);
    r.per_unit = om_quotient(127, reach);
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
