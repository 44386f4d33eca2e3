/* The inner loops of the portable int8 layers, in plain C and for a compiler that offers Arm's dual multiplies.
 * They take the weights as the model has them: a core's own kernels are faster, and this is smaller. */
#ifndef OM_DOTS_S8_H
#define OM_DOTS_S8_H

#include "layer.h"

#if defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_SIMD32) && defined(__GNUC__) && !defined(__ARM_BIG_ENDIAN)

#define OM_HAS_DUAL_MAC

/* How many of a row's values the `om_words_` loops take. */
#define OM_IN_WORDS(depth) ((depth) / 4 * 4)

/* Assembly, because compilers do not fold a rotation or a shift into the intrinsics. */
OM_INLINE uint32_t om_load_four(const int8_t *bytes) {
  uint32_t word;
  __builtin_memcpy(&word, bytes, 4);
  return word;
}

/* Bytes 0 and 2 as two int16. */
OM_INLINE uint32_t om_even_bytes(uint32_t word) {
  uint32_t pair;
  __asm__("sxtb16 %0, %1" : "=r"(pair) : "r"(word));
  return pair;
}

/* Bytes 1 and 3 as two int16. */
OM_INLINE uint32_t om_odd_bytes(uint32_t word) {
  uint32_t pair;
  __asm__("sxtb16 %0, %1, ror #8" : "=r"(pair) : "r"(word));
  return pair;
}

OM_INLINE uint32_t om_low_halves(uint32_t first, uint32_t second) {
  uint32_t word;
  __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(word) : "r"(first), "r"(second));
  return word;
}

OM_INLINE uint32_t om_high_halves(uint32_t first, uint32_t second) {
  uint32_t word;
  __asm__("pkhtb %0, %2, %1, asr #16" : "=r"(word) : "r"(first), "r"(second));
  return word;
}

/* sum + a.low * b.low + a.high * b.high. Volatile keeps the order written, which is what fits the registers. */
OM_INLINE int32_t om_dual_mac(uint32_t a, uint32_t b, int32_t sum) {
  __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

/* Two rows by two channels over every whole four of their `depth` values.
 * It needs all fourteen registers, so it is never inlined. */
OM_OUTLINE void om_words_2x2(const int8_t *x, const int8_t *w, size_t depth, int32_t *acc) {
  int32_t s00 = 0, s01 = 0, s10 = 0, s11 = 0;
  for (const int8_t *end = x + depth / 4 * 4; x != end; x += 4, w += 4) {
    const uint32_t x1 = om_load_four(x + depth), x1_even = om_even_bytes(x1), x1_odd = om_odd_bytes(x1);
    const uint32_t x0 = om_load_four(x), x0_even = om_even_bytes(x0), x0_odd = om_odd_bytes(x0);
    const uint32_t w1 = om_load_four(w + depth), w1_even = om_even_bytes(w1), w1_odd = om_odd_bytes(w1);
    s01 = om_dual_mac(x0_odd, w1_odd, om_dual_mac(x0_even, w1_even, s01));
    s11 = om_dual_mac(x1_odd, w1_odd, om_dual_mac(x1_even, w1_even, s11));
    const uint32_t w0 = om_load_four(w), w0_even = om_even_bytes(w0), w0_odd = om_odd_bytes(w0);
    s00 = om_dual_mac(x0_odd, w0_odd, om_dual_mac(x0_even, w0_even, s00));
    s10 = om_dual_mac(x1_odd, w0_odd, om_dual_mac(x1_even, w0_even, s10));
  }
  acc[0] = s00, acc[1] = s01, acc[OM_LAYER_BLOCK] = s10, acc[OM_LAYER_BLOCK + 1] = s11;
}

OM_OUTLINE void om_words_1x2(const int8_t *x, const int8_t *w, size_t stride, size_t depth, int32_t *acc) {
  int32_t s0 = 0, s1 = 0;
  for (const int8_t *end = x + depth; x != end; x += 4, w += 4) {
    const uint32_t x0 = om_load_four(x), x_even = om_even_bytes(x0), x_odd = om_odd_bytes(x0);
    const uint32_t w1 = om_load_four(w + stride), w0 = om_load_four(w);
    s0 = om_dual_mac(x_odd, om_odd_bytes(w0), om_dual_mac(x_even, om_even_bytes(w0), s0));
    s1 = om_dual_mac(x_odd, om_odd_bytes(w1), om_dual_mac(x_even, om_even_bytes(w1), s1));
  }
  acc[0] = s0, acc[1] = s1;
}

OM_OUTLINE int32_t om_words_1x1(const int8_t *x, const int8_t *w, size_t depth) {
  int32_t sum = 0;
  for (const int8_t *end = x + depth; x != end; x += 4, w += 4) {
    const uint32_t x0 = om_load_four(x), w0 = om_load_four(w);
    sum = om_dual_mac(om_odd_bytes(x0), om_odd_bytes(w0), om_dual_mac(om_even_bytes(x0), om_even_bytes(w0), sum));
  }
  return sum;
}

#define DEPTHWISE_S8_LANES 4

/* Two taps of four channels, interleaved so that each dual multiply serves one channel. */
OM_INLINE void add_two_taps_s8(uint32_t x0, uint32_t x1, uint32_t w0, uint32_t w1, int32_t *acc) {
  const uint32_t x_low = om_low_halves(x0, x1), x_high = om_high_halves(x0, x1);
  const uint32_t w_low = om_low_halves(w0, w1), w_high = om_high_halves(w0, w1);
  acc[0] = om_dual_mac(om_even_bytes(x_low), om_even_bytes(w_low), acc[0]);
  acc[1] = om_dual_mac(om_odd_bytes(x_low), om_odd_bytes(w_low), acc[1]);
  acc[2] = om_dual_mac(om_even_bytes(x_high), om_even_bytes(w_high), acc[2]);
  acc[3] = om_dual_mac(om_odd_bytes(x_high), om_odd_bytes(w_high), acc[3]);
}

OM_OUTLINE void sum_lanes_s8(const int8_t *x, const int8_t *w, size_t channels, size_t taps, int32_t *acc) {
  int32_t four[4] = {0};
  size_t k = 0;
  for (; taps >= 2; taps -= 2, k += 2 * channels) {
    const uint32_t x0 = om_load_four(x + k), x1 = om_load_four(x + k + channels);
    add_two_taps_s8(x0, x1, om_load_four(w + k), om_load_four(w + k + channels), four);
  }
  if (taps) add_two_taps_s8(om_load_four(x + k), 0, om_load_four(w + k), 0, four);
  acc[0] = four[0], acc[1] = four[1], acc[2] = four[2], acc[3] = four[3];
}

#else

#define OM_IN_WORDS(depth) 0

static inline void om_words_2x2(const int8_t *x, const int8_t *w, size_t depth, int32_t *acc) {
  (void)x, (void)w, (void)depth;
  acc[0] = acc[1] = acc[OM_LAYER_BLOCK] = acc[OM_LAYER_BLOCK + 1] = 0;
}

static inline void om_words_1x2(const int8_t *x, const int8_t *w, size_t stride, size_t depth, int32_t *acc) {
  (void)x, (void)w, (void)stride, (void)depth;
  acc[0] = acc[1] = 0;
}

static inline int32_t om_words_1x1(const int8_t *x, const int8_t *w, size_t depth) {
  (void)x, (void)w, (void)depth;
  return 0;
}

#define DEPTHWISE_S8_LANES 8

static inline void sum_lanes_s8(const int8_t *x, const int8_t *w, size_t channels, size_t taps,
                                int32_t *restrict acc) {
  for (int lane = 0; lane < DEPTHWISE_S8_LANES; lane++) acc[lane] = 0;
  for (size_t k = 0; k < taps * channels; k += channels) {
    for (int lane = 0; lane < DEPTHWISE_S8_LANES; lane++) acc[lane] += x[k + lane] * w[k + lane];
  }
}

#endif

#endif
