/* int8 depthwise layers, a channel at a time, so that its weights and constants are loaded once: planes.py.
 *
 * The filter slides along a line. Each column of inputs is loaded once, and adds to every sum that is open:
 * `sums[k]` has had the filter's columns up to k. The padding is never read, since it only adds constants. */
#ifndef OM_PLANES_H
#define OM_PLANES_H

#include "aligned_copy.h"
#include "bands.h"
#include "cores/common/params/planes.h"

/* Keeps a product beside its sum. GCC would take all the products first, and spill them. */
#ifdef __GNUC__
#define OM_SETTLE(value) __asm__ volatile("" : "+r"(value))
#else
#define OM_SETTLE(value) (void)0
#endif

#define OM_MOST_FILTER_COLUMNS 9
#define OM_MOST_FILTER_TAPS 25

/* A constant of each kernel. The width is odd, and the stride is along a line. */
typedef struct {
  int height, width, stride;
} OmFilterShape;

/* One channel's weights for a band, and what the bias and the padding add to its sums. */
typedef struct {
  int32_t weights[OM_MOST_FILTER_TAPS];
  uint32_t bias, before[OM_MOST_FILTER_COLUMNS], after[OM_MOST_FILTER_COLUMNS];
} OmPlaneFilter;

/* Gives the output for a sum that has its bias. */
typedef int32_t OmPlaneOutput(uint32_t sum, const void *constants);

/* Gives what the row adds to the bias. `columns` has the sum of each column's weights. */
OM_INLINE_IF_OPTIMIZED uint32_t om_filter_row(int32_t *weights, int32_t *columns, int width, const int8_t *bytes, int is_visible,
                                              int32_t zero_point) {
  int32_t hidden = 0;
  if (is_visible) {
    OM_UNROLLED for (int k = 0; k < width; k++) columns[k] += weights[k] = bytes[k];
    return 0;
  }
  OM_UNROLLED for (int k = 0; k < width; k++) hidden += bytes[k], weights[k] = 0;
  return (uint32_t)(hidden * zero_point);
}

OM_INLINE_IF_OPTIMIZED void om_plane_filter(OmPlaneFilter *filter, OmFilterShape shape, const int8_t *bytes, uint32_t bias,
                                            int32_t visible, int32_t zero_point) {
  int32_t columns[OM_MOST_FILTER_COLUMNS];
  OM_UNROLLED for (int k = 0; k < shape.width; k++) columns[k] = 0;
  if (shape.height <= 3) {
    /* So few weights can stay in registers. */
    OM_UNROLLED for (int row = 0, at = 0; row < shape.height; row++, at += shape.width)
      bias += om_filter_row(filter->weights + at, columns, shape.width, bytes + at, visible >> row & 1, zero_point);
  } else {
    for (int at = 0; at < shape.height * shape.width; at += shape.width, visible >>= 1)
      bias += om_filter_row(filter->weights + at, columns, shape.width, bytes + at, visible & 1, zero_point);
  }
  uint32_t before = filter->bias = bias, after = 0;
  OM_UNROLLED for (int k = 0; k < shape.width / 2; k++) {
    filter->before[k] = before += (uint32_t)(columns[k] * zero_point);
    filter->after[shape.width - 2 - k] = after += (uint32_t)(columns[shape.width - 1 - k] * zero_point);
  }
}

/* Takes a column of inputs as the filter's column `last`, and as every `step`th before it. */
OM_INLINE_IF_OPTIMIZED void om_plane_column(const OmPlaneFilter *filter, OmFilterShape shape, const int8_t *const *rows, int32_t at,
                                            uint32_t *sums, int last, int step) {
  OM_UNROLLED for (int row = 0; row < shape.height; row++) {
    const int32_t x = rows[row][at];
    OM_UNROLLED for (int k = last; k >= 0; k -= step) {
      sums[k] = (row ? sums[k] : k ? sums[k - 1] : filter->bias) + (uint32_t)(x * filter->weights[row * shape.width + k]);
      OM_SETTLE(sums[k]);
    }
  }
}

OM_INLINE_IF_OPTIMIZED void om_slide_filter(const PlaneLayer *p, OmFilterShape shape, const OmBand *band, const int8_t *bytes, uint32_t bias,
                                            const int8_t *in, int8_t *out, OmPlaneOutput *output, const void *constants) {
  const int32_t pixel = p->walk.channels, last = shape.width - 1;
  const int8_t *rows[OM_MOST_FILTER_ROWS];
  OmPlaneFilter filter;
  om_plane_filter(&filter, shape, bytes, bias, band->visible, p->zero_point);
  OM_UNROLLED for (int row = 0; row < shape.height; row++) rows[row] = in + band->inputs[row];
  int32_t lines = band->lines, at = 0;
  do {
    uint32_t sums[OM_MOST_FILTER_COLUMNS];
    OM_UNROLLED for (int k = 0; k < last; k++) sums[k] = k < last / 2 ? filter.before[k] : 0;
    for (const int32_t end = at + p->lead_bytes; at != end; at += pixel)
      om_plane_column(&filter, shape, rows, at, sums, last - shape.stride, 1);
    const int32_t end = at + p->whole_bytes;
    do {
      if (shape.stride == 2) om_plane_column(&filter, shape, rows, at, sums, last - 1, 2), at += pixel;
      om_plane_column(&filter, shape, rows, at, sums, last, shape.stride), at += pixel;
      *out = (int8_t)output(sums[last], constants), out += pixel;
    } while (at != end);
    if (shape.stride == 2 && p->has_odd_column) om_plane_column(&filter, shape, rows, at, sums, last - 1, 2);
    OM_UNROLLED for (int k = last - 1; k >= last / 2; k--) {
      if (!(p->open_sums >> k & 1)) continue;
      OM_SETTLE(sums[k]);
      *out = (int8_t)output(sums[k] + filter.after[k], constants), out += pixel;
    }
    at += p->line_gap;
  } while (--lines);
}

/* `slide` computes one channel. `bytes` has its weights and then its shift, and `words` its other constants. */
#define OM_PLANE_KERNEL(kernel, slide, height, width, stride)                                               \
  OM_OUTLINE void kernel##_band(const void *params, const OmBand *band, const int8_t *in, int8_t *out) {   \
    const PlaneLayer *const p = (const PlaneLayer *)params;                                                 \
    const OmFilterShape shape = {height, width, stride};                                                    \
    const int8_t *bytes = p->weights, *const end = in + p->walk.channels;                                   \
    const uint32_t *words = p->constants;                                                                   \
    do slide(p, shape, band, bytes, words, in, out), bytes += height * width + 1, words += 3, out++;        \
    while (++in != end);                                                                                    \
  }                                                                                                         \
  OM_KERNEL int kernel(const PlaneLayer *p, void *const *io) { return om_run_bands(p, &p->walk, io, kernel##_band, om_copy_aligned); }

/* A kernel for each of planes.py's shapes. */
#define OM_PLANE_KERNELS(stem, slide)                                                                   \
  OM_PLANE_KERNEL(stem##_3x3, slide, 3, 3, 1) OM_PLANE_KERNEL(stem##_3x3_by_2, slide, 3, 3, 2)          \
  OM_PLANE_KERNEL(stem##_5x5, slide, 5, 5, 1) OM_PLANE_KERNEL(stem##_5x5_by_2, slide, 5, 5, 2)          \
  OM_PLANE_KERNEL(stem##_1x3, slide, 1, 3, 1) OM_PLANE_KERNEL(stem##_1x5, slide, 1, 5, 1)               \
  OM_PLANE_KERNEL(stem##_1x7, slide, 1, 7, 1) OM_PLANE_KERNEL(stem##_1x9, slide, 1, 9, 1)

#endif
