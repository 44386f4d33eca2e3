/* The int16 kernels of a sound front end, on two samples or one complex number a word. Each overrides its namesake. */
#include "dsp.h"
#include "kernels/portable/signal/bits.h"
#include "kernels/portable/signal/rfft_s16.h"

static inline int32_t low_half(uint32_t word) { return (int16_t)word; }
static inline int32_t high_half(uint32_t word) { return (int16_t)(word >> 16); }
static inline uint32_t halves(int32_t low, int32_t high) { return (uint16_t)low | (uint32_t)high << 16; }

/* An instruction on the words a and b, or a, b and c, beside what it means. */
#if OM_HAS_DSP
#define OM_DSP_OF_2(meaning, text) uint32_t y; __asm__(text : "=r"(y) : "r"(a), "r"(b)); return y
#define OM_DSP_OF_3(meaning, text) uint32_t y; __asm__(text : "=r"(y) : "r"(a), "r"(b), "r"(c)); return y
#else
#define OM_DSP_OF_2(meaning, text) return (uint32_t)(meaning)
#define OM_DSP_OF_3 OM_DSP_OF_2
#endif

OM_INLINE uint32_t pair_sum(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves(low_half(a) + low_half(b), high_half(a) + high_half(b)), "sadd16 %0, %1, %2"); }
OM_INLINE uint32_t pair_difference(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves(low_half(a) - low_half(b), high_half(a) - high_half(b)), "ssub16 %0, %1, %2"); }
OM_INLINE uint32_t pair_half_sum(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves((low_half(a) + low_half(b)) >> 1, (high_half(a) + high_half(b)) >> 1), "shadd16 %0, %1, %2"); }
OM_INLINE uint32_t pair_half_difference(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves((low_half(a) - low_half(b)) >> 1, (high_half(a) - high_half(b)) >> 1), "shsub16 %0, %1, %2"); }
OM_INLINE uint32_t pair_plus_i_times(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves(low_half(a) - high_half(b), high_half(a) + low_half(b)), "sasx %0, %1, %2"); }
OM_INLINE uint32_t pair_minus_i_times(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves(low_half(a) + high_half(b), high_half(a) - low_half(b)), "ssax %0, %1, %2"); }
/* The high half is b's. The low one is a's low half, its high half, or its bits from 15 on. */
OM_INLINE uint32_t pair_of_low(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves(low_half(a), high_half(b)), "pkhbt %0, %1, %2"); }
OM_INLINE uint32_t pair_of_high(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves(high_half(a), high_half(b)), "pkhtb %0, %2, %1, asr #16"); }
OM_INLINE uint32_t pair_of_q15(uint32_t a, uint32_t b) { OM_DSP_OF_2(halves(low_half(a >> 15), high_half(b)), "pkhtb %0, %2, %1, asr #15"); }
/* Products of halves, plus c. */
OM_INLINE uint32_t low_by_low(uint32_t a, uint32_t b, uint32_t c) { OM_DSP_OF_3(c + (uint32_t)(low_half(a) * low_half(b)), "smlabb %0, %1, %2, %3"); }
OM_INLINE uint32_t high_by_low(uint32_t a, uint32_t b, uint32_t c) { OM_DSP_OF_3(c + (uint32_t)(high_half(a) * low_half(b)), "smlatb %0, %1, %2, %3"); }
OM_INLINE uint32_t real_product(uint32_t a, uint32_t b, uint32_t c) { OM_DSP_OF_3(c + (uint32_t)(low_half(a) * low_half(b) - high_half(a) * high_half(b)), "smlsd %0, %1, %2, %3"); }
OM_INLINE uint32_t imaginary_product(uint32_t a, uint32_t b, uint32_t c) { OM_DSP_OF_3(c + (uint32_t)(low_half(a) * high_half(b) + high_half(a) * low_half(b)), "smladx %0, %1, %2, %3"); }

/* Each half of a times that of b, which has 12 fraction bits. They saturate. */
OM_INLINE uint32_t pair_windowed(uint32_t a, uint32_t b) {
#if OM_HAS_DSP
  uint32_t low;
  __asm__("smulbb %1, %0, %2\n smultt %0, %0, %2\n ssat %1, #16, %1, asr #12\n ssat %0, #16, %0, asr #12\n pkhbt %0, %1, %0, lsl #16"
          : "+r"(a), "=&r"(low) : "r"(b));
  return a;
#else
  return halves(om_clamp(low_half(a) * low_half(b) >> 12, INT16_MIN, INT16_MAX), om_clamp(high_half(a) * high_half(b) >> 12, INT16_MIN, INT16_MAX));
#endif
}

OM_INLINE uint32_t pair_magnitudes(uint32_t a) {
#if OM_HAS_DSP
  uint32_t y;
  __asm__("ssub16 %0, %2, %1\n sel %0, %0, %1" : "=&r"(y) : "r"(a), "r"(0) : "cc");
  return y;
#else
  return halves(om_max(low_half(a), -low_half(a)), om_max(high_half(a), -high_half(a)));
#endif
}

OM_INLINE uint32_t pair_at(const int16_t *x, int32_t i) { return om_dsp_load((const char *)(x + 2 * i)); }
OM_INLINE void pair_put(int16_t *x, int32_t i, uint32_t pair) { om_dsp_put((char *)(x + 2 * i), pair); }

/* The shift is 12, and the window's size is a multiple of 4. */
OM_KERNEL int om_dsp_window(const WindowCall *p, void *const *io) {
  const int16_t *x = io[0], *const end = x + p->size, *const last = (const int16_t *)io[1] + p->window_size;
  for (int16_t *y = io[2]; x != end;) {
    for (const int16_t *weights = io[1]; weights != last; weights += 4, x += 4, y += 4) {
      pair_put(y, 0, pair_windowed(pair_at(x, 0), pair_at(weights, 0)));
      pair_put(y, 1, pair_windowed(pair_at(x, 1), pair_at(weights, 1)));
    }
  }
  return 0;
}

/* The size is a multiple of 4. */
OM_KERNEL int om_dsp_micro_scale(const SignalLength *p, void *const *io) {
  const int16_t *const start = io[0], *const end = start + p->size;
  int16_t *y = io[1];
  uint32_t seen = 0;
  for (const int16_t *x = start; x != end; x += 4) seen |= pair_magnitudes(pair_at(x, 0)) | pair_magnitudes(pair_at(x, 1));
  const int32_t bits = micro_scale_bits(seen | seen >> 16);
  const uint32_t kept = UINT32_C(0xFFFF0000) << bits | 0xFFFF;
  for (const int16_t *x = start; x != end; x += 4, y += 4) {
    pair_put(y, 0, pair_at(x, 0) << bits & kept);
    pair_put(y, 1, pair_at(x, 1) << bits & kept);
  }
  *(int32_t *)io[2] = bits;
  return 0;
}

/* `fft_divide`. With the factor doubled, each quotient is the high half of its product. */
OM_INLINE uint32_t pair_divided(uint32_t x, int32_t divisor) {
  const uint32_t factor = 2 * (uint32_t)(INT16_MAX / divisor);
  return pair_of_high(low_by_low(x, factor, 1 << 15), high_by_low(x, factor, 1 << 15));
}

OM_INLINE uint32_t pair_turned(uint32_t x, uint32_t twiddle) {
  return pair_of_q15(real_product(x, twiddle, 1 << 14), imaginary_product(x, twiddle, 1 << 14) << 1);
}

OM_INLINE void pair_butterfly(int16_t *bins, int32_t span, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  const uint32_t even = pair_sum(a, c), odd = pair_sum(b, d), centre = pair_difference(a, c), side = pair_difference(b, d);
  pair_put(bins, 0, pair_sum(even, odd));
  pair_put(bins, span, pair_minus_i_times(centre, side));
  pair_put(bins, 2 * span, pair_difference(even, odd));
  pair_put(bins, 3 * span, pair_plus_i_times(centre, side));
}

OM_INLINE uint32_t pair_of_samples(const int16_t *x, int32_t pairs, int32_t i, int32_t divisor) {
  return i < pairs ? pair_divided(pair_at(x, i), divisor) : 0;
}

OM_OUTLINE void pairs_first_stage(const int16_t *x, int32_t pairs, int16_t *bins, int32_t points) {
  if (fft_first_radix(points) == 2) {
    for (int32_t i = 0, place = 0, count = points / 2; i < count; i++, place = fft_next_place(place, count)) {
      const uint32_t a = pair_of_samples(x, pairs, i, 2), b = pair_of_samples(x, pairs, i + count, 2);
      pair_put(bins, 2 * place, pair_sum(a, b));
      pair_put(bins, 2 * place + 1, pair_difference(a, b));
    }
    return;
  }
  for (int32_t i = 0, place = 0, count = points / 4; i < count; i++, place = fft_next_place(place, count)) {
    pair_butterfly(bins + 8 * place, 1, pair_of_samples(x, pairs, i, 4), pair_of_samples(x, pairs, i + count, 4),
                   pair_of_samples(x, pairs, i + 2 * count, 4), pair_of_samples(x, pairs, i + 3 * count, 4));
  }
}

OM_OUTLINE void pairs_radix4(int16_t *bins, int32_t points, const int16_t *twiddles, int32_t span) {
  const int32_t stride = points / (4 * span);
  for (int16_t *const end = bins + 2 * points; bins != end; bins += 8 * span) {
    int16_t *at = bins;
    for (int32_t k = 0; k < points / 4; k += stride, at += 2) {
      pair_butterfly(at, span, pair_divided(pair_at(at, 0), 4),
                     pair_turned(pair_divided(pair_at(at, span), 4), pair_at(twiddles, k)),
                     pair_turned(pair_divided(pair_at(at, 2 * span), 4), pair_at(twiddles, 2 * k)),
                     pair_turned(pair_divided(pair_at(at, 3 * span), 4), pair_at(twiddles, 3 * k)));
    }
  }
}

OM_OUTLINE void pairs_split(int16_t *bins, int32_t points, const int16_t *twiddles) {
  fft_split_ends(bins, points);
  for (int16_t *up = bins + 2, *down = bins + 2 * points - 2; up <= down; up += 2, down -= 2, twiddles += 2) {
    const uint32_t low = pair_divided(pair_at(up, 0), 2);
    const uint32_t mirrored = pair_divided((pair_at(down, 0) ^ 0xFFFF0000u) + 0x10000u, 2);
    const uint32_t even = pair_sum(low, mirrored), odd = pair_turned(pair_difference(low, mirrored), pair_at(twiddles, 0));
    pair_put(up, 0, pair_half_sum(even, odd));
    pair_put(down, 0, pair_of_low(pair_half_difference(even, odd), pair_half_difference(odd, even)));
  }
}

/* A row's size is even. */
OM_KERNEL int om_dsp_rfft_s16(const RfftCall *p, void *const *io) {
  const int32_t points = p->fft.points;
  const int16_t *x = io[0];
  int16_t *bins = io[1];
  for (int32_t row = 0; row < p->rows; ++row, x += p->row_size, bins += 2 * (points + 1)) {
    pairs_first_stage(x, p->row_size / 2, bins, points);
    for (int32_t span = fft_first_radix(points); span < points; span *= 4) pairs_radix4(bins, points, p->fft.twiddles, span);
    pairs_split(bins, points, p->fft.split_twiddles);
  }
  return 0;
}
