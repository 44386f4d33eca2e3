/* 8-bit pools for cores without vectors, which cannot keep the portable kernels' sixteen lanes in registers.
 * Each overrides its namesake in portable/. */
#include "kernels/portable/layers/pool.h"
#include "windows.h"

/* Runs a statement with `at` on the window's pixels, in any order. An index that ends at 0 needs no compare. */
#define OM_FOR_WINDOW_BYTES(corner, statement)                                   \
  for (const uint8_t *line = (corner);; line += row_stride) {                    \
    for (ptrdiff_t at = last_column; at >= 0; at -= column_stride) { statement; } \
    if (line == (corner) + last_row) break;                                      \
  }

#define OM_WINDOW_STEPS                                                                   \
  const ptrdiff_t row_stride = (ptrdiff_t)w->row_stride, column_stride = (ptrdiff_t)channels; \
  const ptrdiff_t last_row = (ptrdiff_t)(w->rows - 1) * row_stride, last_column = (ptrdiff_t)(w->columns - 1) * column_stride

OM_INLINE void scalar_max_pixel(const PoolParams *p, const PoolWindow *w, size_t channels, const uint8_t *x, uint8_t *out, int is_signed) {
  OM_WINDOW_STEPS;
  const int32_t low = p->clamp.min, high = p->clamp.max;
  for (const uint8_t *const end = x + channels; x != end; x++) {
    int32_t best = low;
    OM_FOR_WINDOW_BYTES(x, best = om_max(best, is_signed ? ((const int8_t *)line)[at] : line[at]))
    *out++ = (uint8_t)om_min(best, high);
  }
}

/* A window of a power of two needs no division, which Armv6-M would call a library for. */
OM_INLINE void scalar_sum_pixel(const PoolParams *p, const PoolWindow *w, size_t channels, const uint8_t *x, uint8_t *out, int is_signed) {
  OM_WINDOW_STEPS;
  const int32_t taps = (int32_t)(w->rows * w->columns), low = p->clamp.min, high = p->clamp.max;
  const int32_t shift = p->averages && !(taps & (taps - 1)) && !p->input_offset && !p->output_offset ? om_bit_length((uint32_t)taps) - 1 : 0;
  for (const uint8_t *const end = x + channels; x != end; x++) {
    int32_t sum = 0;
    OM_FOR_WINDOW_BYTES(x, sum += is_signed ? ((const int8_t *)line)[at] : line[at])
    *out++ = (uint8_t)(shift ? om_clamp((sum + taps / 2 + (sum >> 31)) >> shift, low, high)
                       : pooled_value(p, sum, taps));
  }
}

#define OM_SCALAR_POOL(kernel, pixel)                                                                                                          \
  OM_OUTLINE void pixel##_s8(const PoolParams *p, const PoolWindow *w, size_t channels, const void *x, void *out) { pixel(p, w, channels, x, out, 1); } \
  OM_OUTLINE void pixel##_u8(const PoolParams *p, const PoolWindow *w, size_t channels, const void *x, void *out) { pixel(p, w, channels, x, out, 0); } \
  OM_KERNEL int kernel(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 1, p->sign_bit ? pixel##_s8 : pixel##_u8, 1); }

/* It does not find the least. */
OM_SCALAR_POOL(om_scalar_max_pool_8bit, scalar_max_pixel)
OM_SCALAR_POOL(om_scalar_sum_pool_8bit, scalar_sum_pixel)
