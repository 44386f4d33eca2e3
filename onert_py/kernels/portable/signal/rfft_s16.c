/* The forward transform of fixed_fft.py, for lengths that are powers of two. It works in the output. */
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

static inline int32_t fft_round(int32_t product) { return (int16_t)((product + (1 << 14)) >> 15); }

static inline FftComplex fft_divide(FftComplex x, int32_t divisor) {
  return (FftComplex){fft_round(x.re * (INT16_MAX / divisor)), fft_round(x.im * (INT16_MAX / divisor))};
}

/* The twiddle has unit length, so the sums fit 32 bits. */
static inline FftComplex fft_turn(FftComplex x, FftComplex twiddle) {
  return (FftComplex){fft_round(x.re * twiddle.re - x.im * twiddle.im),
                      fft_round(x.re * twiddle.im + x.im * twiddle.re)};
}

/* Pairs of samples, padded with zeros, in the order in which decimation leaves them. */
static void fft_scatter(const RfftCall *p, const int16_t *x, int16_t *bins) {
  for (int32_t i = 0; i < p->fft.points; ++i) {
    int32_t place = 0, digits = i, span = p->fft.points;
    for (; span >= 4; span /= 4, digits >>= 2) place = 4 * place + (digits & 3);
    fft_store(bins, place * span + digits, 2 * i < p->row_size ? x[2 * i] : 0,
              2 * i + 1 < p->row_size ? x[2 * i + 1] : 0);
  }
}

static void fft_radix2(int16_t *bins, int32_t points, const int16_t *twiddles) {
  for (int32_t i = 0; i < points; i += 2) {
    const FftComplex a = fft_divide(fft_load(bins, i), 2);
    const FftComplex b = fft_turn(fft_divide(fft_load(bins, i + 1), 2), fft_load(twiddles, 0));
    fft_store(bins, i, a.re + b.re, a.im + b.im);
    fft_store(bins, i + 1, a.re - b.re, a.im - b.im);
  }
}

static void fft_radix4(int16_t *bins, int32_t points, const int16_t *twiddles, int32_t span) {
  const int32_t stride = points / (4 * span);
  for (int32_t first = 0; first < points; first += 4 * span) {
    for (int32_t k = 0, i = first; k < points / 4; k += stride, ++i) {
      const FftComplex a = fft_divide(fft_load(bins, i), 4);
      const FftComplex b = fft_turn(fft_divide(fft_load(bins, i + span), 4), fft_load(twiddles, k));
      const FftComplex c = fft_turn(fft_divide(fft_load(bins, i + 2 * span), 4), fft_load(twiddles, 2 * k));
      const FftComplex d = fft_turn(fft_divide(fft_load(bins, i + 3 * span), 4), fft_load(twiddles, 3 * k));
      fft_store(bins, i, a.re + c.re + b.re + d.re, a.im + c.im + b.im + d.im);
      fft_store(bins, i + span, a.re - c.re + b.im - d.im, a.im - c.im - b.re + d.re);
      fft_store(bins, i + 2 * span, a.re + c.re - b.re - d.re, a.im + c.im - b.im - d.im);
      fft_store(bins, i + 3 * span, a.re - c.re - b.im + d.im, a.im - c.im + b.re - d.re);
    }
  }
}

/* From the spectrum of the pairs to that of the real samples. */
static void fft_split(int16_t *bins, int32_t points, const int16_t *twiddles) {
  const FftComplex dc = fft_divide(fft_load(bins, 0), 2);
  fft_store(bins, 0, dc.re + dc.im, 0);
  fft_store(bins, points, dc.re - dc.im, 0);
  for (int32_t k = 1; k <= points / 2; ++k) {
    const FftComplex low = fft_divide(fft_load(bins, k), 2), high = fft_load(bins, points - k);
    const FftComplex mirrored = fft_divide((FftComplex){high.re, (int16_t)-high.im}, 2);
    const FftComplex even = {low.re + mirrored.re, low.im + mirrored.im};
    const FftComplex difference = {low.re - mirrored.re, low.im - mirrored.im};
    const FftComplex odd = fft_turn(difference, fft_load(twiddles, k - 1));
    fft_store(bins, k, (even.re + odd.re) >> 1, (even.im + odd.im) >> 1);
    fft_store(bins, points - k, (even.re - odd.re) >> 1, (odd.im - even.im) >> 1);
  }
}

/* io: samples, complex bins. */
OM_KERNEL int om_rfft_s16(const RfftCall *p, void *const *io) {
  const int32_t points = p->fft.points;
  const int is_power_of_4 = (points & 0x55555555) != 0;
  const int16_t *x = io[0];
  int16_t *bins = io[1];
  for (int32_t row = 0; row < p->rows; ++row, x += p->row_size, bins += 2 * (points + 1)) {
    fft_scatter(p, x, bins);
    if (!is_power_of_4) fft_radix2(bins, points, p->fft.twiddles);
    for (int32_t span = is_power_of_4 ? 1 : 2; span < points; span *= 4) {
      fft_radix4(bins, points, p->fft.twiddles, span);
    }
    fft_split(bins, points, p->fft.split_twiddles);
  }
  return 0;
}
