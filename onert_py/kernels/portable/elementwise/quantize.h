/* From a float to a quantized value. */
#ifndef OM_QUANTIZE_H
#define OM_QUANTIZE_H

#include <string.h>

#include "kernels/params/kernel_data.h"
#include "kernels/portable/kernel.h"

/* x / scale, rounded half away from zero, as a quantized value in [low, high]. NaN gives the zero point. */
static inline int32_t quantized_value(const QuantizationParams *p, float x, int32_t low, int32_t high) {
  /* The magnitude is limited as bits: a float comparison before a conversion stops vectorization. */
  const int32_t infinity = 0x7F800000, two_to_the_17 = 0x48000000;
  float steps = om_quotient(x, p->scale);
  int32_t bits;
  memcpy(&bits, &steps, sizeof bits);
  const int32_t magnitude = bits & INT32_MAX;
  bits = (bits & INT32_MIN) | (om_min(magnitude, two_to_the_17) & -(int32_t)(magnitude <= infinity));
  memcpy(&steps, &bits, sizeof bits);
  const int32_t rounded = (int32_t)(2.0f * steps) - (int32_t)steps;
  return om_clamp(rounded + p->zero_point, low, high);
}

#endif
