/* Requantization that cannot wrap, for the layers whose accumulators could outgrow TFLM's arithmetic. Where they do
 * not, each function gives what its namesake in kernel.h does. */
#ifndef OM_SATURATING_H
#define OM_SATURATING_H

#include "kernels/portable/kernel.h"

static inline int64_t om_within_bits(int64_t x, int bits) {
  const int64_t limit = INT64_C(1) << bits;
  return x < -limit ? -limit : x >= limit ? limit - 1 : x;
}

/* `requantize_unbounded` of fixedpoint.py. */
static inline int64_t om_requantize_unbounded(int64_t x, int32_t multiplier, int32_t shift) {
  if (shift > 0) x = om_within_bits(x, 31) * (INT64_C(1) << shift);
  const int64_t product = (x >> 31) * multiplier + om_doubling_high_multiply((int32_t)(x & INT32_MAX), multiplier);
  const int32_t right = om_max(-shift, 0);
  const int64_t mask = (INT64_C(1) << right) - 1;
  return (product >> right) + ((product & mask) > (mask >> 1) + (product < 0));
}

static inline int32_t om_requantize_saturating(int64_t x, int32_t multiplier, int32_t shift) {
  return (int32_t)om_within_bits(om_requantize_unbounded(x, multiplier, shift), 31);
}

/* With a 16-bit multiplier, or if `is_precise` with all 31 bits. */
static inline int32_t om_requantize_wide_saturating(int64_t x, int32_t multiplier, int32_t shift,
                                                    int is_precise) {
  const int32_t reduced = multiplier < 0x7FFF0000 ? (multiplier + (1 << 15)) >> 16 : 0x7FFF;
  x = om_within_bits(x, 47);
  const int64_t product = is_precise ? x * (multiplier >> 16) + (x * (multiplier & 0xFFFF) >> 16) : x * reduced;
  return (int32_t)om_within_bits((product + (INT64_C(1) << (14 - shift))) >> (15 - shift), 31);
}

#endif
