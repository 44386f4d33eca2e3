/* The asymmetric half of sample_rounding.h for a chip whose doubles would come from a slow library of 2 to 6 KB.
 * It rounds wherever they would, so that it gives the same step size and zero point. */
#ifndef OM_SAMPLE_ROUNDING_IN_INTEGERS_H
#define OM_SAMPLE_ROUNDING_IN_INTEGERS_H

#include "kernels/portable/float_bits.h"
#include "sample_rounding.h"

/* To 53 significant bits, with ties to even. Set the lowest bit of a value that is not exact. */
static inline uint64_t om_as_double_rounds(uint64_t n) {
  uint32_t unit = 1;
  for (uint32_t above = (uint32_t)(n >> 53); above; above >>= 1) unit *= 2;
  const uint32_t rest = (uint32_t)n & (unit - 1);
  return n - rest + (2 * rest + !!((uint32_t)n & unit) > unit ? unit : 0);
}

/* A magnitude's bits as a number in which a float with the exponent `top` is from 2**61 to 2**62. */
static inline uint64_t om_in_fixed_point(uint32_t bits, int32_t top) {
  const int32_t exponent = om_max((int32_t)(bits >> 23), 1), shift = om_min(top - exponent, 63);
  const uint64_t whole = (uint64_t)(bits - ((uint32_t)(exponent - 1) << 23)) << 38;
  return whole >> shift | (whole >> shift << shift != whole);
}

/* -128 + 256 * below / size, rounded. */
static inline int32_t om_exact_zero_point(uint64_t below, uint64_t size) {
  const uint64_t middle = UINT64_C(1) << 62;
  uint64_t steps = 0;
  for (int32_t bit = 0; bit < 63; bit++) {
    below *= 2, steps *= 2;
    if (below >= size) below -= size, steps++;
  }
  steps = om_as_double_rounds(steps | !!below);
  const int32_t halves = (int32_t)(om_as_double_rounds(steps < middle ? middle - steps : steps - middle) >> 54);
  return steps < middle ? -((halves + 1) >> 1) : (halves + 1) >> 1;
}

/* For finite values from `-below` to `above`, which are given by their bits. A subnormal step size may be off by
 * its last bit. */
static inline SampleRounding om_asymmetric_rounding(uint32_t below, uint32_t above, float *step_size) {
#if defined(__ARM_FP) && __ARM_FP & 8
  return om_rounding_of_range(-om_float_of(below), om_float_of(above), 0, step_size);
#else
  SampleRounding r = {-128, 1, -128};
  *step_size = 1;
  if (!(below | above)) return r;
  const int32_t top = om_max(om_max((int32_t)below, (int32_t)above) >> 23, 1);
  const uint64_t low = om_in_fixed_point(below, top), span = om_as_double_rounds(low + om_in_fixed_point(above, top));
  /* 256 / 255 is 1 + 1 / 256 + 1 / 256**2 and so on. The remainder makes up what the shifts drop. */
  uint64_t share = span >> 8;
  share += share >> 8, share += share >> 16, share += share >> 32;
  uint32_t rest = (uint32_t)(span - 255 * share);
  for (; rest >= 255; rest -= 255) share++;
  const uint64_t size = om_as_double_rounds((span + share) | !!rest);
  const float significand = (float)(int32_t)((uint32_t)(size >> 33) | !!(size << 31)) * om_float_of((127 - 36) << 23);
  *step_size = om_unfused(significand) * om_float_of((uint32_t)top << 23);
  r.per_unit = om_quotient(1, *step_size);
  if (om_bits_of(r.per_unit) == OM_INFINITY_BITS) return r;
  /* Floats are close enough, except near a tie. */
  const int32_t estimate = (int32_t)(om_unfused(om_float_of(below) * r.per_unit) * 1024) + 512;
  const int is_near_tie = ((estimate + 1) & 1023) < 2;
  r.zero_point = (float)(is_near_tie ? om_exact_zero_point(low, size) : (estimate >> 10) - 128);
  return r;
#endif
}

#endif
