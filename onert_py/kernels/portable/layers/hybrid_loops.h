/* The inner loops of hybrid_layers.h in portable C. A core replaces those that it can do faster.
 *
 * They compare floats by their bits, which is quicker with an FPU and far quicker without. */
#ifndef OM_HYBRID_LOOPS_H
#define OM_HYBRID_LOOPS_H

#include <string.h>

#include "kernels/portable/float_bits.h"
#include "kernels/params/hybrid_layers.h"
#include "kernels/portable/kernel.h"

#ifdef __GNUC__
/* Scratch holds halves and bytes that are moved as words, and a float is read as its bits. */
typedef uint32_t OmHybridWord __attribute__((may_alias));
#else
typedef uint32_t OmHybridWord;
#endif

/* The bits of the least and of the greatest of some floats and zero. Any NaN is at one of the ends. */
typedef struct {
  uint32_t low;
  int32_t high;
} OmFloatRange;

OM_INLINE void om_widen_range(OmFloatRange *range, float x) {
  const uint32_t bits = om_bits_of(x);
  if (bits > range->low) range->low = bits;
  if ((int32_t)bits > range->high) range->high = (int32_t)bits;
}

OM_OUTLINE OmFloatRange om_hybrid_range(const float *x, int32_t count) {
  OmFloatRange range = {OM_SIGN_BIT, 0};
  for (const float *const end = x + (count & ~3); x != end; x += 4) {
    om_widen_range(&range, x[0]), om_widen_range(&range, x[1]);
    om_widen_range(&range, x[2]), om_widen_range(&range, x[3]);
  }
  for (count &= 3; count > 0; count--) om_widen_range(&range, *x++);
  return range;
}

/* Doubling is exact, and lets a conversion that truncates tell which side of a half a value is on. */
typedef struct {
  float twice_zero_point, twice_per_unit;
  int32_t zero_point;
} OmSteps;

/* Halves round away from zero. */
OM_INLINE int32_t om_hybrid_quantized(const OmSteps *s, float x) {
  const int32_t halves = (int32_t)(s->twice_zero_point + om_unfused(x * s->twice_per_unit));
  return (halves + 1 + (halves >> 31)) >> 1;
}

OM_INLINE int16_t om_steps_of(const OmSteps *s, int32_t quantized) {
#if defined(__GNUC__) && defined(__ARM_FEATURE_SAT)
  /* GCC does not find this instruction inside a loop. */
  __asm__("ssat %0, #8, %0" : "+r"(quantized) : : "cc");
#else
  quantized = om_clamp(quantized, INT8_MIN, INT8_MAX);
#endif
  return (int16_t)(quantized - s->zero_point);
}

/* Writes steps from zero in pairs, each `pair_stride` values after the one before. */
OM_OUTLINE void om_hybrid_round(const OmSteps *steps, const float *x, int32_t count, int16_t *to, int32_t pair_stride) {
  const OmSteps s = *steps;
#if defined(__SOFTFP__) || defined(__XTENSA_SOFT_FLOAT__) || (defined(__riscv) && !defined(__riscv_flen))
  /* With no FPU, the product of the significands' top halves gives steps in Q16 that are low by at most 1,025. That
   * settles all but the values near a tie, unless the sample is so small that subnormal values count. */
  const uint32_t unit = om_bits_of(s.twice_per_unit), factor = (unit << 8 | OM_SIGN_BIT) >> 16;
  const int32_t most_shift = 269 - (int32_t)(unit >> 23), doubtful = most_shift < 32 ? 0x10000 : 1040;
  int32_t next = 1;
  for (const float *const end = x + count; x != end; x++, to += next, next = pair_stride - next) {
    const uint32_t bits = om_bits_of(*x);
    const int32_t shift = most_shift - (int32_t)(bits << 1 >> 24);
    const int32_t size = shift < 32 ? (int32_t)(((bits << 8 | OM_SIGN_BIT) >> 16) * factor >> shift) + 0x8000 + 1032 : 0x8000;
    const int32_t estimate = bits & OM_SIGN_BIT ? s.zero_point - (size >> 16) : s.zero_point + (size >> 16);
    *to = om_steps_of(&s, (size & 0xFFFF) < doubtful ? om_hybrid_quantized(&s, *x) : estimate);
  }
#else
  for (const float *const end = x + (count & ~1); x != end; x += 2, to += pair_stride) {
    to[0] = om_steps_of(&s, om_hybrid_quantized(&s, x[0])), to[1] = om_steps_of(&s, om_hybrid_quantized(&s, x[1]));
  }
  if (count & 1) *to = om_steps_of(&s, om_hybrid_quantized(&s, *x));
#endif
}

/* Joins `runs` runs of so many values, which start `starts` after `from`, into pairs as above. */
OM_OUTLINE void om_hybrid_gather(const int16_t *from, const int32_t *starts, int32_t runs, int32_t values,
                                     int16_t *to, int32_t pair_stride) {
  for (int32_t next = 1; runs > 0; runs--) {
    const int16_t *run = from + *starts++, *const end = run + values;
    if (((uintptr_t)run | (uintptr_t)(2 * values)) & 3) {
      for (; run != end; to += next, next = pair_stride - next) *to = *run++;
      continue;
    }
    const OmHybridWord *pair = (const OmHybridWord *)(const void *)run;
    if (values & 2) *(OmHybridWord *)(void *)to = *pair++, to += pair_stride;
    for (; pair != (const void *)end; pair += 2, to += 2 * pair_stride) {
      const uint32_t first = pair[0], second = pair[1];
      *(OmHybridWord *)(void *)to = first, *(OmHybridWord *)(void *)(to + pair_stride) = second;
    }
  }
}

/* Makes so many words of nibbles into twice as many of bytes, each 16 times its weight. */
OM_OUTLINE void om_hybrid_unpack(const OmHybridWord *from, int32_t words, OmHybridWord *to) {
  const OmHybridWord *const end = from + words;
  OmHybridWord *rest = to + words;
  for (uint32_t word; (end - from) & 3; *rest++ = word << 4 & 0xF0F0F0F0) word = *from++, *to++ = word & 0xF0F0F0F0;
  for (; from != end; from += 4, to += 4, rest += 4) {
    const uint32_t a = from[0], b = from[1], c = from[2], d = from[3];
    to[0] = a & 0xF0F0F0F0, to[1] = b & 0xF0F0F0F0, to[2] = c & 0xF0F0F0F0, to[3] = d & 0xF0F0F0F0;
    rest[0] = a << 4 & 0xF0F0F0F0, rest[1] = b << 4 & 0xF0F0F0F0, rest[2] = c << 4 & 0xF0F0F0F0, rest[3] = d << 4 & 0xF0F0F0F0;
  }
}

/* Some tiles of four channels, for one or two im2col rows. */
typedef struct {
  const int16_t *rows;
  int32_t count, pitch; /* The second row is `pitch` values after the first, unless the core interleaves them. */
  const void *weights;
  int32_t depth, tiles;
} OmHybridProducts;

typedef struct {
  int32_t a, b, c, d;
} OmFourSums;

OM_INLINE void om_add_four(OmFourSums *s, int32_t x, const int8_t *w) {
  s->a += x * w[0], s->b += x * w[1], s->c += x * w[2], s->d += x * w[3];
}

OM_INLINE int32_t *om_put_four(int32_t *sums, OmFourSums s) {
  sums[0] = s.a, sums[1] = s.b, sums[2] = s.c, sums[3] = s.d;
  return sums + 4;
}

/* Weights are [tile][depth][channel]. On every core the sums are [tile][row][channel]. */
OM_OUTLINE void om_hybrid_products(const OmHybridProducts *job, int32_t *sums) {
  const int8_t *w = (const int8_t *)job->weights;
  const int16_t *const end = job->rows + job->depth;
  for (int32_t tiles = job->tiles; tiles > 0; tiles--) {
    const int16_t *x = job->rows;
    OmFourSums first = {0, 0, 0, 0}, second = {0, 0, 0, 0};
    if (job->count == 1) {
      do om_add_four(&first, x[0], w), om_add_four(&first, x[1], w + 4), w += 8; while ((x += 2) != end);
      sums = om_put_four(sums, first);
    } else {
      const int16_t *other = x + job->pitch;
      do om_add_four(&first, *x, w), om_add_four(&second, *other++, w), w += 4; while (++x != end);
      sums = om_put_four(om_put_four(sums, first), second);
    }
  }
}

/* A depthwise layer's tiles. Each tap's pixel is `starts` after `x`, and weights are [tile][tap][channel]. */
OM_OUTLINE void om_hybrid_taps(const int16_t *x, const int32_t *starts, int32_t taps, const int8_t *w,
                                   int32_t tiles, int32_t *sums) {
  for (; tiles > 0; tiles--, x += 4) {
    OmFourSums s = {0, 0, 0, 0};
    const int32_t *start = starts;
    do {
      const int16_t *const tap = x + *start;
      s.a += tap[0] * w[0], s.b += tap[1] * w[1], s.c += tap[2] * w[2], s.d += tap[3] * w[3], w += 4;
    } while (++start != starts + taps);
    sums = om_put_four(sums, s);
  }
}

/* Some channels of one pixel. */
typedef struct {
  const int32_t *sums;
  int32_t tile_stride, channels;
  const float *factors, *bias; /* The bias may be null. */
} OmHybridOutputs;

/* The clamp's bounds lie on both sides of zero. NaN passes through. */
OM_INLINE float om_hybrid_output(int32_t sum, float factor, float bias, uint32_t low, uint32_t high) {
  uint32_t bits = om_bits_of(om_unfused((float)sum * factor) + bias);
  if (bits > (low | OM_SIGN_BIT)) {
    if (bits <= (OM_INFINITY_BITS | OM_SIGN_BIT)) bits = low;
  } else if ((int32_t)bits > (int32_t)high) {
    if (bits <= OM_INFINITY_BITS) bits = high;
  }
  return om_float_of(bits);
}

OM_OUTLINE void om_hybrid_finish(const OmHybridOutputs *job, const FloatClamp *clamp, float *y) {
  static const float zeros[4] = {0, 0, 0, 0};
  const uint32_t low = om_bits_of(clamp->min), high = om_bits_of(clamp->max);
  const int32_t *sums = job->sums, tile_stride = job->tile_stride, bias_stride = job->bias ? 4 : 0;
  const float *factors = job->factors, *bias = job->bias ? job->bias : zeros;
  for (float *const end = y + (job->channels & ~3); y != end; y += 4, sums += tile_stride, factors += 4, bias += bias_stride) {
    y[0] = om_hybrid_output(sums[0], factors[0], bias[0], low, high);
    y[1] = om_hybrid_output(sums[1], factors[1], bias[1], low, high);
    y[2] = om_hybrid_output(sums[2], factors[2], bias[2], low, high);
    y[3] = om_hybrid_output(sums[3], factors[3], bias[3], low, high);
  }
  for (int32_t i = 0; i < (job->channels & 3); i++) y[i] = om_hybrid_output(sums[i], factors[i], bias[i], low, high);
}

#endif
