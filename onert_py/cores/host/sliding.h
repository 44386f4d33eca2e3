/* Float depthwise convolution, straight from the image. io: input, output.
 *
 * A tile is one vector of channels in some adjacent outputs. Each input under it is loaded once and meets all
 * its taps, and padding is passed over. The weights are [vector][filter row][tap], after each vector's bias. */
#include "cores/host/params/sliding.h"

#define WIDEST_TILE 8
#define MOST_TAPS 7

/* The part of a tile's window that lies in the image. Rows and columns count from the window's corner. */
typedef struct {
  int32_t first_row, end_row, first_column, end_column;
} Inside;

INLINE void sliding_tile(const SlidingParams *p, uintptr_t corner, const Words *weights, float *out, Inside inside,
                         const Output *output, int width, int taps, int stride) {
  const ptrdiff_t pixel_bytes = 4 * (ptrdiff_t)p->channels;
  const int columns = (width - 1) * stride + taps;
  Words acc[WIDEST_TILE], w[MOST_TAPS];
  UNROLL for (int u = 0; u < width; ++u) acc[u] = weights[0];
  weights += 1 + inside.first_row * taps;
  corner += (uintptr_t)(inside.first_row * (ptrdiff_t)p->tap_row_bytes);
  for (int32_t row = inside.first_row; row < inside.end_row; ++row, weights += taps, corner += (uintptr_t)p->tap_row_bytes) {
    uintptr_t at = corner;
    UNROLL for (int tap = 0; tap < taps; ++tap) w[tap] = settled(weights[tap]);
    UNROLL for (int column = 0; column < columns; ++column, at += (uintptr_t)pixel_bytes) {
      IN_ONE_REGISTER(at);
      if (column < taps / 2 && column < inside.first_column) continue;
      if (column >= columns - taps / 2 && column >= inside.end_column) continue;
      const Words x = load_words((const void *)at);
      UNROLL for (int u = 0; u < width; ++u)
        if (u * stride <= column && column < u * stride + taps)
          acc[u] = multiply_add(acc[u], x, w[column - u * stride]);
    }
  }
  UNROLL for (int u = 0; u < width; ++u, out += p->channels) {
    IN_ONE_REGISTER(out);
    store_words(out, (Words)clamp_floats((Floats)acc[u], (Floats)output->low, (Floats)output->high), LANES);
  }
}

/* The last tile of a row, and the last vector of a pixel, step back to end with it. */
INLINE void sliding_row(const SlidingParams *p, uintptr_t in, float *out, Inside inside, int width, int taps, int stride) {
  const Output output = output_of(&p->output, FLOAT);
  for (int32_t next = 0; next < p->output_columns; next += width) {
    const ptrdiff_t column = om_min(next, p->output_columns - width), left = column * stride - p->left_pad;
    inside.first_column = (int32_t)-left, inside.end_column = (int32_t)(p->input_columns - left);
    const Words *weights = p->weights;
    for (int32_t done = 0; done < p->channels; done += LANES, weights += 1 + p->filter_rows * taps) {
      const ptrdiff_t channel = om_min(done, p->channels - LANES);
      sliding_tile(p, in + (uintptr_t)(4 * (left * p->channels + channel)), weights, out + column * p->channels + channel,
                   inside, &output, width, taps, stride);
    }
  }
}

INLINE void sliding(const SlidingParams *params, void *const *io, int taps, int stride) {
  const SlidingParams copy = *params, *p = &copy;
  float *out = io[1];
  for (const int32_t *row = p->rows; row < p->rows + 3 * p->output_rows; row += 3) {
    const Inside inside = {row[1], row[2], 0, 0};
    UNROLL for (int width = 2; width <= WIDEST_TILE; ++width)
      if (p->tile_width == width) sliding_row(p, (uintptr_t)io[0] + (uintptr_t)(ptrdiff_t)row[0], out, inside, width, taps, stride);
    out += (ptrdiff_t)p->output_columns * p->channels;
  }
}

#define SLIDING(taps, stride)                                                      \
  KERNEL(sliding_##taps##_by_##stride)(const SlidingParams *p, void *const *io) { \
    sliding(p, io, taps, stride);                                                  \
    return 0;                                                                      \
  }
SLIDING(3, 1)
SLIDING(3, 2)
SLIDING(5, 1)
SLIDING(5, 2)
SLIDING(7, 1)
