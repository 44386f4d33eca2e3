/* Reciprocal, inverse square root and logarithm in fixed point. Each has its namesake in fixedpoint.py. */
#ifndef OM_FIXED_MATH_H
#define OM_FIXED_MATH_H

#include "kernel.h"

static inline int32_t om_bit_length(uint64_t x) {
  int32_t bits = 0;
  for (; x >= 256; x >>= 8) bits += 8;
  for (; x; x >>= 1) ++bits;
  return bits;
}

/* For a shift of 0 to 31. */
static inline int32_t om_saturating_shift_left(int32_t x, int32_t shift) {
  if (x > INT32_MAX >> shift) return INT32_MAX;
  if (x < INT32_MIN >> shift) return INT32_MIN;
  return (int32_t)((uint32_t)x << shift);
}

/* 1 / (1 + x), for x in [0, 1). Both are Q0.31, and the estimates are Q2.29. */
static inline int32_t om_one_over_one_plus(int32_t x) {
  const int32_t half_denominator = (x >> 1) + (1 << 30);
  /* The first estimate is 48/17 - 32/17 * half_denominator. */
  int32_t estimate = 1515870810 + om_doubling_high_multiply(half_denominator, -1010580540);
  for (int32_t i = 0; i < 3; ++i) {
    const int32_t error = (1 << 29) - om_doubling_high_multiply(half_denominator, estimate);
    estimate += om_saturating_shift_left(om_doubling_high_multiply(estimate, error), 2);
  }
  return om_saturating_shift_left(estimate, 1);
}

/* 1 / sqrt(x) as a multiplier, with its shift in `*shift`. The estimates are Q3.28. */
static inline int32_t om_inverse_sqrt(int32_t x, int32_t *shift) {
  *shift = 0;
  if (x <= 1) return INT32_MAX;
  const int32_t pairs = (om_bit_length((uint64_t)x) - 28) >> 1;
  const int32_t normalized = pairs < 0 ? x << (-2 * pairs) : x >> (2 * pairs);
  const int32_t half_x = om_rounding_shift_right(normalized >> 1, 1);
  int32_t root = 1 << 28;
  for (int32_t i = 0; i < 5; ++i) {
    const int32_t cube = om_doubling_high_multiply(om_doubling_high_multiply(root, root), root);
    const int32_t excess = om_doubling_high_multiply(half_x, om_saturating_shift_left(cube, 6));
    root = om_saturating_shift_left(om_doubling_high_multiply(3 << 27, root) - excess, 3);
  }
  *shift = om_min(-11 - pairs, 0);
  return om_doubling_high_multiply(root, 1518500250 /* sqrt(1/2) */) << om_max(-11 - pairs, 0);
}

/* log(x) in Q5.26, for x >= 1 in Q12.19. The constants are those of `log_from_one`, in Q0.31. */
static inline int32_t om_log_from_one(int32_t x) {
  const int32_t root_half = 1518500250, centre = 1805811301, log_2 = 1488522236;
  const int32_t headroom = 31 - om_bit_length((uint64_t)x);
  const int32_t shrunk_headroom = 31 - om_bit_length((uint64_t)om_doubling_high_multiply(x, root_half));
  const int32_t r = om_min(om_saturating_shift_left(om_doubling_high_multiply(x << headroom, root_half), 1),
                           om_saturating_shift_left(x, shrunk_headroom));
  const int32_t quarters = om_max(4 * (12 - headroom) - 3, 4 * (12 - shrunk_headroom) - 1);
  const int32_t mean = (int32_t)(((int64_t)r + centre + 1) >> 1), q = 2 * (r - centre);
  const int32_t q2 = om_doubling_high_multiply(q, q), q3 = om_doubling_high_multiply(q, q2);
  const int32_t numerator = om_doubling_high_multiply(q, r) + om_doubling_high_multiply(q3, 117049297);
  const int32_t factor = 1057819769 + q + om_doubling_high_multiply(127690142, q2);
  const int32_t inverse =
      om_one_over_one_plus(om_doubling_high_multiply(mean, factor) + om_doubling_high_multiply(638450708, q));
  const int32_t of_power = om_doubling_high_multiply(quarters * (1 << 23), log_2);
  return 2 * (of_power + om_doubling_high_multiply(om_rounding_shift_right(numerator, 6), inverse));
}

#endif
