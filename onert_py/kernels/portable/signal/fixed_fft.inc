/* The transforms of fixed_fft.py, in both directions and with every radix. They work in the output.
 * OM_SAMPLE is the samples' type, in which sums wrap, and OM_PRODUCT holds a product of two.
 * OM_FIXED(name) is that type's own form of a name. */
#define OM_PAIR OM_FIXED(FixedPair)
#define OM_FRACTION_BITS (8 * sizeof(OM_SAMPLE) - 1)

typedef struct {
  OM_SAMPLE re, im;
} OM_PAIR;

static inline OM_PAIR OM_FIXED(pair)(int64_t re, int64_t im) { return (OM_PAIR){(OM_SAMPLE)re, (OM_SAMPLE)im}; }
#define OM_WRAP OM_FIXED(pair)

static inline OM_PAIR OM_FIXED(pair_at)(const void *pairs, size_t i) {
  return OM_WRAP(((const OM_SAMPLE *)pairs)[2 * i], ((const OM_SAMPLE *)pairs)[2 * i + 1]);
}
#define OM_AT OM_FIXED(pair_at)

static inline void OM_FIXED(pair_put)(OM_SAMPLE *pairs, size_t i, OM_PAIR x) { pairs[2 * i] = x.re, pairs[2 * i + 1] = x.im; }
#define OM_PUT OM_FIXED(pair_put)

static inline OM_PAIR OM_FIXED(pair_add)(OM_PAIR a, OM_PAIR b) { return OM_WRAP((int64_t)a.re + b.re, (int64_t)a.im + b.im); }
#define OM_ADD OM_FIXED(pair_add)

static inline OM_PAIR OM_FIXED(pair_sub)(OM_PAIR a, OM_PAIR b) { return OM_WRAP((int64_t)a.re - b.re, (int64_t)a.im - b.im); }
#define OM_SUB OM_FIXED(pair_sub)

static inline OM_PAIR OM_FIXED(pair_conjugate)(OM_PAIR x) { return OM_WRAP(x.re, -(int64_t)x.im); }
static inline OM_PAIR OM_FIXED(pair_times_i)(OM_PAIR x) { return OM_WRAP(-(int64_t)x.im, x.re); }

/* A factor is at most of unit length, so the sums fit a product's type. */
static inline OM_PAIR OM_FIXED(pair_multiply)(OM_PAIR x, OM_PAIR factor) {
  const OM_PRODUCT re = x.re, im = x.im, half = (OM_PRODUCT)1 << (OM_FRACTION_BITS - 1);
  return OM_WRAP((re * factor.re - im * factor.im + half) >> OM_FRACTION_BITS,
                 (re * factor.im + im * factor.re + half) >> OM_FRACTION_BITS);
}
#define OM_SCALE(x, fraction) OM_FIXED(pair_multiply)(x, OM_WRAP(fraction, 0))
#define OM_DIVIDE(x, divisor) OM_SCALE(x, (int32_t)((UINT32_C(1) << OM_FRACTION_BITS) - 1) / (divisor))

/* In place. `first` and `second` are the roots of unity after 1. */
static inline void OM_FIXED(fixed_butterfly)(OM_PAIR *x, int32_t radix, OM_PAIR first, OM_PAIR second) {
  const OM_PAIR a = x[0], sum = OM_ADD(x[1], x[radix - 1]), difference = OM_SUB(x[1], x[radix - 1]);
  if (radix == 2) {
    x[0] = OM_ADD(a, x[1]), x[1] = OM_SUB(a, x[1]);
    return;
  }
  /* Outputs 1 and radix - 1 lie on either side of a centre. */
  OM_PAIR centre, side;
  x[0] = OM_ADD(a, sum);
  if (radix == 3) {
    centre = OM_SUB(a, OM_WRAP(sum.re >> 1, sum.im >> 1));
    side = OM_SCALE(difference, first.im);
  } else if (radix == 4) {
    centre = OM_SUB(a, x[2]);
    side = first.im > 0 ? difference : OM_SUB(x[3], x[1]);
    x[0] = OM_ADD(x[0], x[2]), x[2] = OM_SUB(OM_ADD(a, x[2]), sum);
  } else {
    const OM_PAIR inner_sum = OM_ADD(x[2], x[3]), inner_difference = OM_SUB(x[2], x[3]);
    centre = OM_ADD(a, OM_ADD(OM_SCALE(sum, second.re), OM_SCALE(inner_sum, first.re)));
    side = OM_FIXED(pair_times_i)(OM_SUB(OM_SCALE(difference, second.im), OM_SCALE(inner_difference, first.im)));
    x[0] = OM_ADD(x[0], inner_sum), x[2] = OM_ADD(centre, side), x[3] = OM_SUB(centre, side);
    centre = OM_ADD(a, OM_ADD(OM_SCALE(sum, first.re), OM_SCALE(inner_sum, second.re)));
    side = OM_ADD(OM_SCALE(difference, first.im), OM_SCALE(inner_difference, second.im));
  }
  side = OM_FIXED(pair_times_i)(side);
  x[1] = OM_ADD(centre, side), x[radix - 1] = OM_SUB(centre, side);
}

/* Where decimation leaves a point. */
static size_t OM_FIXED(fixed_place)(const FixedFftParams *p, int32_t point) {
  int32_t place = 0;
  for (int32_t stage = 0, span = p->points; span > 1; point /= p->radices[stage++]) {
    span /= p->radices[stage];
    place += point % p->radices[stage] * span;
  }
  return (size_t)place;
}

/* The complex transform of points that are in their places. */
static void OM_FIXED(fixed_stages)(const FixedFftParams *p, OM_SAMPLE *pairs) {
  const size_t points = (size_t)p->points;
  int32_t stage = 0;
  for (size_t length = 1; length < points; stage++) length *= p->radices[stage];
  for (size_t span = 1; stage--; span *= p->radices[stage]) {
    const int32_t radix = p->radices[stage];
    const size_t root = points / radix, stride = root / span;
    const OM_PAIR first = OM_AT(p->twiddles, root), second = OM_AT(p->twiddles, 2 * root % points);
    for (size_t start = 0; start < points; start += radix * span) {
      for (size_t k = 0; k < span; k++) {
        OM_PAIR x[5] = {{0, 0}};
        for (int32_t j = 0; j < radix; j++) {
          x[j] = OM_DIVIDE(OM_AT(pairs, start + j * span + k), radix);
          if (j) x[j] = OM_FIXED(pair_multiply)(x[j], OM_AT(p->twiddles, j * k * stride));
        }
        OM_FIXED(fixed_butterfly)(x, radix, first, second);
        for (int32_t j = 0; j < radix; j++) OM_PUT(pairs, start + j * span + k, x[j]);
      }
    }
  }
}

/* The even and odd parts of bins k and points - k. */
static inline void OM_FIXED(fixed_split)(const FixedFftParams *p, const OM_SAMPLE *bins, size_t k, OM_PAIR *even, OM_PAIR *odd) {
  const OM_PAIR low = OM_DIVIDE(OM_AT(bins, k), 2);
  const OM_PAIR mirrored = OM_DIVIDE(OM_FIXED(pair_conjugate)(OM_AT(bins, p->points - k)), 2);
  *even = OM_ADD(low, mirrored);
  *odd = OM_FIXED(pair_multiply)(OM_SUB(low, mirrored), OM_AT(p->split_twiddles, k - 1));
}

/* io: samples, bins. */
OM_KERNEL int OM_FIXED(om_fixed_rfft)(const RfftCall *p, void *const *io) {
  const size_t points = (size_t)p->fft.points;
  const OM_SAMPLE *x = (const OM_SAMPLE *)io[0];
  OM_SAMPLE *bins = (OM_SAMPLE *)io[1];
  for (int32_t row = 0; row < p->rows; row++, x += p->row_size, bins += 2 * (points + 1)) {
    for (int32_t i = 0; i < p->fft.points; i++) {
      const OM_PAIR samples = OM_WRAP(2 * i < p->row_size ? x[2 * i] : 0, 2 * i + 1 < p->row_size ? x[2 * i + 1] : 0);
      OM_PUT(bins, OM_FIXED(fixed_place)(&p->fft, i), samples);
    }
    OM_FIXED(fixed_stages)(&p->fft, bins);
    const OM_PAIR dc = OM_DIVIDE(OM_AT(bins, 0), 2);
    OM_PUT(bins, 0, OM_WRAP((int64_t)dc.re + dc.im, 0));
    OM_PUT(bins, points, OM_WRAP((int64_t)dc.re - dc.im, 0));
    for (size_t k = 1; k <= points / 2; k++) {
      OM_PAIR even, odd;
      OM_FIXED(fixed_split)(&p->fft, bins, k, &even, &odd);
      /* These four sums wrap in 32 bits, whatever the samples' type. */
      const int64_t re = even.re, im = odd.im;
      OM_PUT(bins, k, OM_WRAP((int32_t)(re + odd.re) >> 1, (int32_t)(im + even.im) >> 1));
      OM_PUT(bins, points - k, OM_WRAP((int32_t)(re - odd.re) >> 1, (int32_t)(im - even.im) >> 1));
    }
  }
  return 0;
}

/* io: bins, samples. */
OM_KERNEL int OM_FIXED(om_fixed_irfft)(const RfftCall *p, void *const *io) {
  const int32_t points = p->fft.points;
  const OM_SAMPLE *bins = (const OM_SAMPLE *)io[0];
  OM_SAMPLE *out = (OM_SAMPLE *)io[1];
  for (int32_t row = 0; row < p->rows; row++, bins += p->row_size, out += 2 * points) {
    const int64_t first = bins[0], last = bins[2 * points];
    OM_PUT(out, 0, OM_DIVIDE(OM_WRAP(first + last, first - last), 2));
    for (int32_t k = 1; k <= points / 2; k++) {
      OM_PAIR even, odd;
      OM_FIXED(fixed_split)(&p->fft, bins, (size_t)k, &even, &odd);
      OM_PUT(out, OM_FIXED(fixed_place)(&p->fft, k), OM_ADD(even, odd));
      OM_PUT(out, OM_FIXED(fixed_place)(&p->fft, points - k), OM_FIXED(pair_conjugate)(OM_SUB(even, odd)));
    }
    OM_FIXED(fixed_stages)(&p->fft, out);
  }
  return 0;
}

#undef OM_ADD
#undef OM_AT
#undef OM_DIVIDE
#undef OM_FIXED
#undef OM_FRACTION_BITS
#undef OM_PAIR
#undef OM_PRODUCT
#undef OM_PUT
#undef OM_SAMPLE
#undef OM_SCALE
#undef OM_SUB
#undef OM_WRAP
