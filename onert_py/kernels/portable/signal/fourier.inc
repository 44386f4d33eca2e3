/* Fourier transforms and their inverses, computed in the type OM_REAL.
 * OM_FOURIER(name) is that type's own form of a name. */

/* Transforms `count` complex numbers that lie `stride` reals apart. The count is the axis's length, or half of it. */
typedef void OM_FOURIER(FourierComplex)(const FourierAxis *axis, OM_REAL *x, size_t count, size_t stride, OM_REAL *spare);

/* Joins one bin of four transforms, which lie in the order a, c, b, d. The last three come already turned. */
static inline void OM_FOURIER(fourier_butterfly)(OM_REAL *a, OM_REAL *b, OM_REAL *c, OM_REAL *d, OM_REAL b_real, OM_REAL b_imaginary,
                                                 OM_REAL c_real, OM_REAL c_imaginary, OM_REAL d_real, OM_REAL d_imaginary) {
  const OM_REAL even_real = a[0] + c_real, even_imaginary = a[1] + c_imaginary;
  const OM_REAL centre_real = a[0] - c_real, centre_imaginary = a[1] - c_imaginary;
  const OM_REAL odd_real = b_real + d_real, odd_imaginary = b_imaginary + d_imaginary;
  const OM_REAL side_real = b_real - d_real, side_imaginary = b_imaginary - d_imaginary;
  a[0] = even_real + odd_real, a[1] = even_imaginary + odd_imaginary;
  c[0] = centre_real + side_imaginary, c[1] = centre_imaginary - side_real;
  b[0] = even_real - odd_real, b[1] = even_imaginary - odd_imaginary;
  d[0] = centre_real - side_imaginary, d[1] = centre_imaginary + side_real;
}

static inline void OM_FOURIER(fourier_swap)(OM_REAL *a, OM_REAL *b) {
  const OM_REAL real = a[0], imaginary = a[1];
  a[0] = b[0], a[1] = b[1];
  b[0] = real, b[1] = imaginary;
}

/* Puts the numbers in the order of their indices' reversed bits. An even index in the first half settles four. */
static void OM_FOURIER(fourier_reorder)(OM_REAL *x, size_t count, size_t stride) {
  const size_t half = count / 2 * stride;
  for (size_t i = 0, reversed = 0; i + 1 < count / 2; i += 2) {
    OM_REAL *const a = x + i * stride, *const b = x + reversed * stride;
    OM_FOURIER(fourier_swap)(a + stride, b + half);
    if (i < reversed) OM_FOURIER(fourier_swap)(a, b), OM_FOURIER(fourier_swap)(a + half + stride, b + half + stride);
    size_t bit = count / 4;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed |= bit;
  }
}

/* For a power of two, in place: a pass of radix 2 if it is no power of 4, and then passes of radix 4. */
static void OM_FOURIER(fourier_radix_4)(const FourierAxis *axis, OM_REAL *x, size_t count, size_t stride, OM_REAL *spare) {
  const OM_REAL *twiddles = (const OM_REAL *)axis->twiddles;
  const size_t size = count * stride, period = (size_t)axis->length, first = count & 0x55555555 ? 1 : 2;
  (void)spare;
  OM_FOURIER(fourier_reorder)(x, count, stride);
  for (size_t at = 0; first == 2 && at < size; at += 2 * stride) {
    OM_REAL *a = x + at, *b = a + stride;
    const OM_REAL real = b[0], imaginary = b[1];
    b[0] = a[0] - real, b[1] = a[1] - imaginary;
    a[0] += real, a[1] += imaginary;
  }
  for (size_t bins = first; bins < count; bins *= 4) {
    const size_t span = bins * stride, twiddle_step = period / (2 * bins);
    for (size_t at = 0; at < size; at += 4 * span) {
      OM_REAL *a = x + at, *c = a + span, *b = c + span, *d = b + span;
      OM_FOURIER(fourier_butterfly)(a, b, c, d, b[0], b[1], c[0], c[1], d[0], d[1]);
      const OM_REAL *w1 = twiddles, *w2 = twiddles, *w3 = twiddles;
      for (const OM_REAL *const last = c - stride; a != last;) {
        a += stride, b += stride, c += stride, d += stride;
        w1 += twiddle_step, w2 += 2 * twiddle_step, w3 += 3 * twiddle_step;
        OM_FOURIER(fourier_butterfly)(a, b, c, d, b[0] * w1[0] - b[1] * w1[1], b[0] * w1[1] + b[1] * w1[0], c[0] * w2[0] - c[1] * w2[1],
                                      c[0] * w2[1] + c[1] * w2[0], d[0] * w3[0] - d[1] * w3[1], d[0] * w3[1] + d[1] * w3[0]);
      }
    }
  }
}

/* For any count, by Stockham's method: a pass for each prime factor, to and fro between x and `count` spare numbers.
 * Before a pass, bin k of the transform of every `groups`-th number from s on lies at k * groups + s. */
static void OM_FOURIER(fourier_mixed_radix)(const FourierAxis *axis, OM_REAL *x, size_t count, size_t stride, OM_REAL *spare) {
  const OM_REAL *twiddles = (const OM_REAL *)axis->twiddles;
  const size_t period = (size_t)axis->length;
  OM_REAL *from = x;
  for (size_t groups = count, radix = 2; groups > 1; groups /= radix) {
    while (groups % radix) radix++;
    OM_REAL *const to = from == x ? spare : x;
    const size_t from_stride = from == x ? stride : 2, to_stride = from == x ? 2 : stride;
    const size_t merged = groups / radix, bins = count / groups, twiddle_step = period / (bins * radix);
    for (size_t k = 0; k < bins * radix; k++) {
      const OM_REAL *term = from + k % bins * groups * from_stride;
      OM_REAL *const sums = to + k * merged * to_stride, *sum = sums;
      for (size_t s = 0; s < merged; s++, term += from_stride, sum += to_stride) sum[0] = term[0], sum[1] = term[1];
      for (size_t j = 1, twiddle = 0; j < radix; j++) {
        twiddle += k * twiddle_step;
        twiddle -= twiddle < period ? 0 : period;
        OM_REAL cosine = -1, sine = 0;
        if (2 * twiddle < period) cosine = twiddles[2 * twiddle], sine = twiddles[2 * twiddle + 1];
        if (2 * twiddle > period)
          cosine = twiddles[2 * (period - twiddle)], sine = -twiddles[2 * (period - twiddle) + 1];
        sum = sums;
        for (size_t s = 0; s < merged; s++, term += from_stride, sum += to_stride) {
          const OM_REAL real = term[0], imaginary = term[1];
          sum[0] += real * cosine - imaginary * sine, sum[1] += real * sine + imaginary * cosine;
        }
      }
    }
    from = to;
  }
  for (size_t i = 0; from != x && i < count; i++) x[i * stride] = spare[2 * i], x[i * stride + 1] = spare[2 * i + 1];
}

/* The reals of scratch that one row takes. */
static inline size_t OM_FOURIER(fourier_line)(size_t width) { return width % 2 ? 2 * width : width + 2; }

/* From a row's samples to its length / 2 + 1 bins. Where the length is even, the even and the odd samples go through
 * one transform of half of it, and are then parted. */
static inline void OM_FOURIER(fourier_real)(const FourierAxis *axis, OM_REAL *x, OM_REAL *spare, OM_FOURIER(FourierComplex) *transform) {
  const size_t length = (size_t)axis->length, half = length / 2;
  if (length % 2) {
    for (size_t i = length; i--;) x[2 * i] = x[i], x[2 * i + 1] = 0;
    transform(axis, x, length, 2, spare);
    return;
  }
  transform(axis, x, half, 2, spare);
  const OM_REAL *twiddle = (const OM_REAL *)axis->twiddles;
  x[2 * half] = x[0] - x[1];
  x[0] += x[1];
  x[1] = 0;
  for (OM_REAL *a = x + 2, *b = x + 2 * half - 2; a <= b; a += 2, b -= 2) {
    twiddle += 2;
    const OM_REAL even_real = (a[0] + b[0]) / 2, even_imaginary = (a[1] - b[1]) / 2;
    const OM_REAL odd_real = (a[1] + b[1]) / 2, odd_imaginary = (b[0] - a[0]) / 2;
    const OM_REAL real = odd_real * twiddle[0] - odd_imaginary * twiddle[1];
    const OM_REAL imaginary = odd_real * twiddle[1] + odd_imaginary * twiddle[0];
    a[0] = even_real + real, a[1] = even_imaginary + imaginary;
    b[0] = even_real - real, b[1] = imaginary - even_imaginary;
  }
}

/* io: input, output, and scratch for one plane and the spare numbers. A plane is cut to the lengths, or padded with zeros.
 * Floats of an even width need no plane of scratch. */
static inline int OM_FOURIER(fourier_forward)(const FourierParams *p, void *const *io, OM_FOURIER(FourierComplex) *transform) {
  const size_t width = (size_t)p->across.length, height = (size_t)p->down.length;
  const size_t line = OM_FOURIER(fourier_line)(width), kept = (width / 2 + 1) * 2;
  const size_t samples = (size_t)om_min(p->input_width, p->across.length), rows = (size_t)om_min(p->input_height, p->down.length);
  const float *x = (const float *)io[0];
  float *out = (float *)io[1];
  const int works_in_output = sizeof(OM_REAL) == sizeof(float) && line == kept;
  OM_REAL *bins = (OM_REAL *)io[2], *spare = works_in_output ? bins : bins + height * line;
  for (int32_t left = p->planes; left; left--, x += (size_t)p->input_height * p->input_width) {
    if (works_in_output) bins = (OM_REAL *)(void *)out;
    for (size_t i = rows * line; i < height * line; i++) bins[i] = 0;
    for (size_t y = 0; y < rows; y++) {
      const float *from = x + y * p->input_width;
      OM_REAL *to = bins + y * line;
      for (const float *const end = from + samples / 4 * 4; from != end; from += 4, to += 4) {
        to[0] = from[0], to[1] = from[1], to[2] = from[2], to[3] = from[3];
      }
      for (size_t i = 0; i < samples % 4; i++) to[i] = from[i];
      for (size_t i = samples; i < line; i++) bins[y * line + i] = 0;
      OM_FOURIER(fourier_real)(&p->across, bins + y * line, spare, transform);
    }
    for (size_t column = 0; height > 1 && column < kept; column += 2) transform(&p->down, bins + column, height, line, spare);
    for (size_t y = 0; y < height; y++, out += kept) {
      for (size_t i = 0; !works_in_output && i < kept; i++) out[i] = (float)bins[y * line + i];
    }
  }
  return 0;
}

/* All `width` values of a Hartley transform, from the bins up to the middle. The first and the middle count as real. */
static void OM_FOURIER(fourier_hartley)(const OM_REAL *bins, size_t width, OM_REAL scale, float *out) {
  out[0] = (float)(bins[0] * scale);
  for (size_t k = 1; 2 * k <= width; k++) {
    const OM_REAL real = bins[2 * k], imaginary = 2 * k < width ? bins[2 * k + 1] : 0;
    out[k] = (float)((real - imaginary) * scale), out[width - k] = (float)((real + imaginary) * scale);
  }
}

/* The same operands, from bins to samples. A bin's real part less its imaginary part is the Hartley transform, which
 * is its own inverse, so each row's inverse takes one forward transform. */
static inline int OM_FOURIER(fourier_inverse)(const FourierParams *p, void *const *io, OM_FOURIER(FourierComplex) *transform) {
  const size_t width = (size_t)p->across.length, height = (size_t)p->down.length;
  const size_t line = OM_FOURIER(fourier_line)(width);
  const size_t given = 2 * (size_t)om_min(p->input_width, p->across.length / 2 + 1);
  const OM_REAL scale = 1 / (OM_REAL)(width * height);
  const float *x = (const float *)io[0];
  float *out = (float *)io[1];
  OM_REAL *bins = (OM_REAL *)io[2], *spare = bins + height * line;
  for (int32_t left = p->planes; left; left--, x += 2 * (size_t)p->input_height * p->input_width) {
    for (size_t i = 0; i < height * line; i++) bins[i] = 0;
    for (size_t y = 0; y < (size_t)om_min(p->input_height, p->down.length); y++) {
      for (size_t i = 0; i < given; i++) bins[y * line + i] = (OM_REAL)x[2 * y * p->input_width + i];
    }
    for (size_t column = 0; height > 1 && column < given; column += 2) transform(&p->down, bins + column, height, line, spare);
    for (size_t y = 0; y < height; y++, out += width) {
      /* The forward transform of a column is its inverse, upside down. */
      OM_REAL *row = bins + (y ? height - y : 0) * line;
      OM_FOURIER(fourier_hartley)(row, width, scale, out);
      for (size_t i = 0; i < width; i++) row[i] = (OM_REAL)out[i];
      OM_FOURIER(fourier_real)(&p->across, row, spare, transform);
      OM_FOURIER(fourier_hartley)(row, width, 1, out);
    }
  }
  return 0;
}

/* The same operands, from complex numbers to as many others. An inverse is the forward transform, read backwards. */
static int OM_FOURIER(fourier_complex)(const FourierParams *p, void *const *io, int is_inverse) {
  const size_t width = (size_t)p->across.length, height = (size_t)p->down.length, line = 2 * width;
  const OM_REAL scale = is_inverse ? 1 / (OM_REAL)(width * height) : 1;
  const float *x = (const float *)io[0];
  float *out = (float *)io[1];
  OM_REAL *bins = (OM_REAL *)io[2], *spare = bins + height * line;
  for (int32_t left = p->planes; left; left--) {
    for (size_t i = 0; i < height * line; i++) bins[i] = (OM_REAL)*x++;
    for (size_t y = 0; y < height; y++) OM_FOURIER(fourier_mixed_radix)(&p->across, bins + y * line, width, 2, spare);
    for (size_t i = 0; height > 1 && i < line; i += 2) OM_FOURIER(fourier_mixed_radix)(&p->down, bins + i, height, line, spare);
    for (size_t y = 0; y < height; y++) {
      for (size_t i = 0; i < width; i++, out += 2) {
        const OM_REAL *bin = bins + (is_inverse && y ? height - y : y) * line + 2 * (is_inverse && i ? width - i : i);
        out[0] = (float)(bin[0] * scale), out[1] = (float)(bin[1] * scale);
      }
    }
  }
  return 0;
}

OM_KERNEL int OM_FOURIER(om_complex_fourier)(const FourierParams *p, void *const *io) {
  return OM_FOURIER(fourier_complex)(p, io, 0);
}

OM_KERNEL int OM_FOURIER(om_inverse_complex_fourier)(const FourierParams *p, void *const *io) {
  return OM_FOURIER(fourier_complex)(p, io, 1);
}

OM_KERNEL int OM_FOURIER(om_fourier)(const FourierParams *p, void *const *io) {
  return OM_FOURIER(fourier_forward)(p, io, OM_FOURIER(fourier_radix_4));
}

OM_KERNEL int OM_FOURIER(om_fourier_mixed)(const FourierParams *p, void *const *io) {
  return OM_FOURIER(fourier_forward)(p, io, OM_FOURIER(fourier_mixed_radix));
}

OM_KERNEL int OM_FOURIER(om_inverse_fourier)(const FourierParams *p, void *const *io) {
  return OM_FOURIER(fourier_inverse)(p, io, OM_FOURIER(fourier_radix_4));
}

OM_KERNEL int OM_FOURIER(om_inverse_fourier_mixed)(const FourierParams *p, void *const *io) {
  return OM_FOURIER(fourier_inverse)(p, io, OM_FOURIER(fourier_mixed_radix));
}

#undef OM_REAL
#undef OM_FOURIER
