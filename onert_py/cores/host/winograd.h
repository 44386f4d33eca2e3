/* A 3x3 convolution of stride 1 by Winograd's F(2x2, 3x3): 16 products for four outputs, in place of 36.
 * io: staged operands, output, scratch.
 *
 * A block of 4x4 input patches becomes 16 planes, each of which meets its own weights in a matrix product.
 * Integer weights come times four, which keeps them whole, so the accumulators are exact. */
#include "cores/host/params/winograd.h"

typedef int16_t Halves __attribute__((vector_size(VECTOR_BYTES)));

INLINE Words sum_of(Words a, Words b, int is_minus, Format format) {
  if (format == FLOAT) return (Words)(is_minus ? (Floats)a - (Floats)b : (Floats)a + (Floats)b);
  if (format == HALVES) return (Words)(is_minus ? (Halves)a - (Halves)b : (Halves)a + (Halves)b);
  return is_minus ? (Words)((UnsignedWords)a - (UnsignedWords)b) : plus(a, b);
}

INLINE Words spread(const Words *d, int step, int i, Format format) {
  static const int firsts[4] = {0, 1, 2, 1}, seconds[4] = {2, 2, 1, 3};
  return sum_of(d[firsts[i] * step], d[seconds[i] * step], i != 1, format);
}

INLINE Words gathered(const Words *m, int step, int i, Format format) {
  return sum_of(sum_of(m[i * step], m[(i + 1) * step], i, format), m[(i + 2) * step], i, format);
}

INLINE void spread_patch(const WinogradParams *p, const char *patch, char *to, Format format) {
  Words columns[16];
  UNROLL for (int column = 0; column < 4; ++column) {
    Words d[4];
    UNROLL for (int row = 0; row < 4; ++row) d[row] = load_words(patch + (ptrdiff_t)row * p->row_step + column * p->pixel_step);
    UNROLL for (int row = 0; row < 4; ++row) columns[4 * row + column] = spread(d, 1, row, format);
  }
  UNROLL for (int i = 0; i < 16; ++i, to += p->plane_bytes) store_words(to, spread(columns + i / 4 * 4, 1, i % 4, format), LANES);
}

/* The four scaled outputs of one vector of channels. */
INLINE void gather_tile(const WinogradParams *p, const char *from, const Channels *channels, Words *tile, Format format) {
  Words rows[8];
  UNROLL for (int row = 0; row < 4; ++row) {
    Words m[4];
    UNROLL for (int column = 0; column < 4; ++column, from += p->sum_plane_bytes) m[column] = load_words(from);
    UNROLL for (int column = 0; column < 2; ++column) rows[2 * row + column] = gathered(m, 1, column, format);
  }
  UNROLL for (int i = 0; i < 4; ++i) {
    const Words acc = gathered(rows + i % 2, 2, i / 2, format);
    tile[i] = sum_of(format == FLOAT ? acc : acc >> 2, channels->bias, 0, format);
  }
  scale_acc(tile, 4, 1, channels, format);
}

INLINE void winograd(const WinogradParams *params, void *const *io, Format format) {
  const WinogradParams copy = *params, *p = &copy;
  const Output output = output_of(&p->output, format);
  const int32_t depth_bytes = p->pixel_step, channels = p->channel_count, sum_bytes = 4 * p->product.channel_count;
  char *planes = io[2], *acc = planes + 16 * (ptrdiff_t)p->plane_bytes;
  for (int32_t first = 0; first < p->tiles; first += p->product.block_rows) {
    GemmParams product = p->product;
    product.rows = om_min(product.block_rows, p->tiles - first);
    for (ptrdiff_t tile = 0; tile < product.rows; ++tile) {
      const char *patch = (const char *)io[0] + p->patch_starts[first + tile];
      /* The last vector steps back, so that it ends with the pixel. */
      for (int32_t next = 0; next < depth_bytes; next += VECTOR_BYTES) {
        const int32_t at = om_min(next, depth_bytes - VECTOR_BYTES);
        spread_patch(p, patch + at, planes + tile * depth_bytes + at, format == FLOAT ? FLOAT : HALVES);
      }
    }
    for (ptrdiff_t plane = 0; plane < 16; ++plane) {
      void *const operands[2] = {planes + plane * p->plane_bytes, acc + plane * p->sum_plane_bytes};
      (format == FLOAT ? EXPAND_NAME(gemm_float, ISA) : EXPAND_NAME(gemm_acc16, ISA))(&product, operands);
      product.weights = (const char *)product.weights + (ptrdiff_t)product.segment_words * sum_bytes;
    }
    for (ptrdiff_t tile = 0; tile < product.rows; ++tile) {
      for (int32_t channel = 0; channel < channels; channel += LANES) {
        const ptrdiff_t at = p->output_starts[first + tile] + channel, below = at + p->output_row_step;
        const ptrdiff_t starts[4] = {at, at + channels, below, below + channels};
        Words scaled[4];
        gather_tile(p, acc + tile * sum_bytes + 4 * channel,
                    (const Channels *)p->channels + channel / LANES, scaled, format);
        store_tile(io[1], starts, scaled, 4, 1, om_min(channels - channel, LANES), &output, format);
      }
    }
  }
}

FLOORING_KERNEL_FOR(winograd_dot16, WinogradParams, winograd, DOT16)
KERNEL_FOR(winograd_acc16, WinogradParams, winograd, ACC16)

/* As integers, the magnitudes of floats keep their order, and NaN is above infinity. */
INLINE int is_within(const char *values, ptrdiff_t bytes, float limit) {
  Words largest = load_words(values + bytes - VECTOR_BYTES) & INT32_MAX;
  for (ptrdiff_t at = 0; at < bytes - VECTOR_BYTES; at += VECTOR_BYTES) largest = maximum(largest, load_words(values + at) & INT32_MAX);
  const Words is_over = largest > splat_word(&limit);
  int32_t any_is_over = 0;
  UNROLL for (int lane = 0; lane < LANES; ++lane) any_is_over |= is_over[lane];
  return !any_is_over;
}

/* The transforms add and then subtract products that a direct sum never forms. An infinity would leave NaN,
 * and a huge value would swallow its neighbours, so such an input takes the direct sum. */
KERNEL(winograd_float)(const FloatWinogradParams *p, void *const *io) {
  if (!is_within(io[0], p->input_bytes, p->largest_input)) return EXPAND_NAME(gemm_float, ISA)(&p->direct, io);
  winograd(&p->winograd, io, FLOAT);
  return 0;
}
