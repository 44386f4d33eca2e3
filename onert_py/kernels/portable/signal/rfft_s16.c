/* The forward transform of fixed_fft.py, for lengths that are powers of two. It works in the output. */
#include "rfft_s16.h"

/* A pair of samples, which are padded with zeros. */
static inline FftComplex fft_samples(const int16_t *x, int32_t size, int32_t i) {
  if (2 * i + 1 < size) return fft_load(x, i);
  return (FftComplex){2 * i < size ? x[2 * i] : 0, 0};
}

static void fft_first_stage(const int16_t *x, int32_t size, int16_t *bins, int32_t points) {
  const int32_t radix = fft_first_radix(points), count = points / radix;
  for (int32_t i = 0, place = 0; i < count; i++, place = fft_next_place(place, count)) {
    const FftComplex first = fft_samples(x, size, i), second = fft_samples(x, size, i + count);
    if (radix == 4) {
      fft_butterfly(bins + 8 * place, 1, fft_divide(first, 4), fft_divide(second, 4),
                    fft_divide(fft_samples(x, size, i + 2 * count), 4), fft_divide(fft_samples(x, size, i + 3 * count), 4));
    } else {
      const FftComplex a = fft_divide(first, 2), b = fft_divide(second, 2);
      fft_store(bins, 2 * place, a.re + b.re, a.im + b.im);
      fft_store(bins, 2 * place + 1, a.re - b.re, a.im - b.im);
    }
  }
}

/* From the spectrum of the pairs to that of the real samples. */
static void fft_split(int16_t *bins, int32_t points, const int16_t *twiddles) {
  fft_split_ends(bins, points);
  for (int32_t k = 1; k <= points / 2; ++k) {
    const FftComplex low = fft_divide(fft_load(bins, k), 2), high = fft_load(bins, points - k);
    const FftComplex mirrored = fft_divide((FftComplex){high.re, (int16_t)-high.im}, 2);
    const FftComplex even = {low.re + mirrored.re, low.im + mirrored.im};
    const FftComplex turned = fft_turn((FftComplex){low.re - mirrored.re, low.im - mirrored.im}, fft_load(twiddles, k - 1));
    const FftComplex odd = {(int16_t)turned.re, (int16_t)turned.im};
    fft_store(bins, k, (even.re + odd.re) >> 1, (even.im + odd.im) >> 1);
    fft_store(bins, points - k, (even.re - odd.re) >> 1, (odd.im - even.im) >> 1);
  }
}

/* io: samples, complex bins. */
OM_KERNEL int om_rfft_s16(const RfftCall *p, void *const *io) {
  const int32_t points = p->fft.points;
  const int16_t *x = io[0];
  int16_t *bins = io[1];
  for (int32_t row = 0; row < p->rows; ++row, x += p->row_size, bins += 2 * (points + 1)) {
    fft_first_stage(x, p->row_size, bins, points);
    for (int32_t span = fft_first_radix(points); span < points; span *= 4) fft_radix4(bins, points, p->fft.twiddles, span);
    fft_split(bins, points, p->fft.split_twiddles);
  }
  return 0;
}
