/* TFLM's 16-bit logistic and tanh, as in ops/elementwise/sigmoid_int16.py.
 *
 * Each reads (x * multiplier) >> shift, rounded, as 3 * 4096 units to 1.0, so a multiplier of 3 and no shift
 * suit Q3.12. x is a 16-bit value, and x * multiplier must leave room for the rounding. Results are Q0.15. */
#ifndef OM_SIGMOID_S16_H
#define OM_SIGMOID_S16_H

#include "kernels/portable/kernel.h"
#include "kernels/params/sigmoid_table.h"

static inline int32_t om_sigmoid_position(int32_t x, int32_t multiplier, int32_t shift) {
  return (x * multiplier + (int32_t)(UINT32_C(1) << shift >> 1)) >> shift;
}

/* The table at |position| / 2**fraction_bits, keeping those bits; `beyond` from its last entry on. */
static inline int32_t om_sigmoid_interpolated(int32_t position, int32_t fraction_bits, int32_t beyond) {
  const int32_t magnitude = position < 0 ? -position : position;
  const int32_t index = magnitude >> fraction_bits, fraction = magnitude & ((1 << fraction_bits) - 1);
  if (index >= 255) return beyond;
  const int32_t below = om_sigmoid_table[index];
  return (below << fraction_bits) + fraction * (om_sigmoid_table[index + 1] - below);
}

static inline int32_t om_logistic_q15(int32_t x, int32_t multiplier, int32_t shift) {
  const int32_t position = om_sigmoid_position(x, multiplier, shift);
  const int32_t magnitude = (om_sigmoid_interpolated(position, 9, 0x7FFF << 10) + (1 << 9)) >> 10;
  return position >= 0 ? magnitude : (1 << 15) - magnitude;
}

static inline int32_t om_tanh_q15(int32_t x, int32_t multiplier, int32_t shift) {
  const int32_t position = om_sigmoid_position(x, multiplier, shift);
  const int32_t magnitude = (om_sigmoid_interpolated(position, 8, 0xFFFF << 8) - (1 << 23) + (1 << 7)) >> 8;
  return position >= 0 ? magnitude : -magnitude;
}

#endif
