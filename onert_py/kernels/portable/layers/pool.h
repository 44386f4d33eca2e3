/* The walk of pools and reductions. Pixels go in raster order, each channel written after its window was read. */
#ifndef OM_POOL_H
#define OM_POOL_H

#include "kernels/portable/fixed_math.h"
#include "kernels/params/pools.h"

/* Channels are pooled this many at a time, then half as many, then singly. */
#define OM_POOL_LANES 16

/* On the host, each lane count gets its own copy of a body, with loops that become a few vector
 * instructions. The compiler does that only to loops that it has not unrolled in full first. */
#if defined(OM_HOST) && defined(__GNUC__)
#define OM_POOL_BODY static inline __attribute__((always_inline))
#define OM_KEEP_LOOP _Pragma("GCC unroll 4")
#else
#define OM_POOL_BODY static inline
#define OM_KEEP_LOOP
#endif

/* The part of a window that lies on the image. */
typedef struct {
  size_t rows, columns, row_stride, column_stride;
} PoolWindow;

typedef void (*PoolLanes)(const PoolParams *p, const PoolWindow *w, size_t lanes, const void *input, void *output);

#define OM_FOR_LANES(lane) OM_KEEP_LOOP for (size_t lane = 0; lane < lanes; lane++)

/* Runs a statement with `at` the index of each pixel of a window. */
#define OM_FOR_WINDOW(w, at)                   \
  for (size_t row = 0; row < (w)->rows; row++) \
    for (size_t column = 0, at = row * (w)->row_stride; column < (w)->columns; column++, at += (w)->column_stride)

#ifdef OM_ONE_COPY
#define OM_POOL_LOOP OM_SHARED_LOOP
#else
#define OM_POOL_LOOP OM_POOL_BODY
#endif

/* If `takes_pixels`, `pool` is given all of a pixel's channels as its lanes. */
OM_POOL_LOOP int om_run_pool(const PoolParams *params, void *const *io, size_t size, PoolLanes pool, int takes_pixels) {
  const PoolParams p = *params;
  const size_t channels = (size_t)p.window.input_c;
  const char *image = (const char *)io[0];
  char *out = (char *)io[1];
  PoolWindow w = {0, 0, p.window.input_w * channels, channels};
  for (int32_t n = 0; n < p.window.images; n++, image += p.window.input_h * w.row_stride * size) {
    for (int32_t y = 0; y < p.window.output_h; y++) {
      const int32_t top = y * p.window.stride_h - p.window.pad_h, first_row = om_max(top, 0);
      w.rows = (size_t)(om_min(top + p.window.filter_h, p.window.input_h) - first_row);
      for (int32_t x = 0; x < p.window.output_w; x++, out += channels * size) {
        const int32_t left = x * p.window.stride_w - p.window.pad_w, first_column = om_max(left, 0);
        const char *corner = image + (first_row * w.row_stride + first_column * channels) * size;
        size_t c = 0;
        w.columns = (size_t)(om_min(left + p.window.filter_w, p.window.input_w) - first_column);
        if (takes_pixels) {
          pool(&p, &w, channels, corner, out);
          continue;
        }
        for (; c + OM_POOL_LANES <= channels; c += OM_POOL_LANES) {
          pool(&p, &w, OM_POOL_LANES, corner + c * size, out + c * size);
        }
        if (c + OM_POOL_LANES / 2 <= channels) {
          pool(&p, &w, OM_POOL_LANES / 2, corner + c * size, out + c * size);
          c += OM_POOL_LANES / 2;
        }
        for (; c < channels; c++) pool(&p, &w, 1, corner + c * size, out + c * size);
      }
    }
  }
  return 0;
}

/* The output value for a sum of `taps` quantized values. An average rounds halves away from zero. */
static inline int32_t pooled_value(const PoolParams *p, int32_t sum, int32_t taps) {
  const int32_t total = sum + taps * p->input_offset, sign = (total >> 31) | 1;
  const int32_t scaled = p->averages ? (total + sign * (taps / 2)) / taps
                                     : om_requantize(om_saturating_shift_left(total, om_max(p->shift, 0)),
                                                     p->multiplier, om_min(p->shift, 0));
  return om_output_value(scaled, p->output_offset, p->clamp.min, p->clamp.max);
}

#endif
