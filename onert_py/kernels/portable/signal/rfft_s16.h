/* The stages of fixed_fft.py's forward transform, for a number of points that is a power of two from 4.
 *
 * Each stage divides by its radix first. The twiddle 1 changes no such quotient, so the first stage has no products. */
#ifndef OM_RFFT_S16_H
#define OM_RFFT_S16_H

#include "kernels/params/audio.h"
#include "kernels/portable/kernel.h"

typedef struct {
  int32_t re, im;
} FftComplex;

static inline FftComplex fft_load(const int16_t *pairs, int32_t i) {
  return (FftComplex){pairs[2 * i], pairs[2 * i + 1]};
}

static inline void fft_store(int16_t *pairs, int32_t i, int32_t re, int32_t im) {
  pairs[2 * i] = (int16_t)re;
  pairs[2 * i + 1] = (int16_t)im;
}

static inline int32_t fft_round(int32_t product) { return (product + (1 << 14)) >> 15; }

static inline FftComplex fft_divide(FftComplex x, int32_t divisor) {
  return (FftComplex){fft_round(x.re * (INT16_MAX / divisor)), fft_round(x.im * (INT16_MAX / divisor))};
}

/* The twiddle has unit length, so the sums fit 32 bits. */
static inline FftComplex fft_turn(FftComplex x, FftComplex twiddle) {
  return (FftComplex){fft_round(x.re * twiddle.re - x.im * twiddle.im),
                      fft_round(x.re * twiddle.im + x.im * twiddle.re)};
}

static inline int32_t fft_first_radix(int32_t points) { return points & 0x55555555 ? 4 : 2; }

/* Counts up to a power of 4 with the base-4 digits reversed, which is the order that decimation leaves. */
static inline int32_t fft_next_place(int32_t place, int32_t count) {
  int32_t digit = count >> 2;
  for (; digit && (place & 3 * digit) == 3 * digit; digit >>= 2) place -= 3 * digit;
  return place + digit;
}

static inline void fft_butterfly(int16_t *bins, int32_t span, FftComplex a, FftComplex b, FftComplex c, FftComplex d) {
  fft_store(bins, 0, (a.re + c.re) + (b.re + d.re), (a.im + c.im) + (b.im + d.im));
  fft_store(bins, span, (a.re - c.re) + (b.im - d.im), (a.im - c.im) - (b.re - d.re));
  fft_store(bins, 2 * span, (a.re + c.re) - (b.re + d.re), (a.im + c.im) - (b.im + d.im));
  fft_store(bins, 3 * span, (a.re - c.re) - (b.im - d.im), (a.im - c.im) + (b.re - d.re));
}

/* Joins each four transforms of `span` points. */
static inline void fft_radix4(int16_t *bins, int32_t points, const int16_t *twiddles, int32_t span) {
  const int32_t stride = points / (4 * span);
  for (int32_t first = 0; first < points; first += 4 * span) {
    int16_t *at = bins + 2 * first;
    for (int32_t k = 0; k < points / 4; k += stride, at += 2) {
      fft_butterfly(at, span, fft_divide(fft_load(at, 0), 4),
                    fft_turn(fft_divide(fft_load(at, span), 4), fft_load(twiddles, k)),
                    fft_turn(fft_divide(fft_load(at, 2 * span), 4), fft_load(twiddles, 2 * k)),
                    fft_turn(fft_divide(fft_load(at, 3 * span), 4), fft_load(twiddles, 3 * k)));
    }
  }
}

/* The two bins of the real samples that have no imaginary part. */
static inline void fft_split_ends(int16_t *bins, int32_t points) {
  const FftComplex dc = fft_divide(fft_load(bins, 0), 2);
  fft_store(bins, 0, dc.re + dc.im, 0);
  fft_store(bins, points, dc.re - dc.im, 0);
}

#endif
