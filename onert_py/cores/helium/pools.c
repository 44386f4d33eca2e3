/* Pools and reductions. Each kernel overrides its namesake in portable/, with the same params. */
#include "floats.h"
#include "kernels/portable/layers/pool.h"
#include "cores/common/packed_layers.h"

/* Runs the statements with `at` on each pixel of the window `w`, whose values have `size` bytes. */
#define OM_FOR_TAPS(corner, size, ...)                                     \
  do {                                                                     \
    const char *line = (corner);                                           \
    size_t lines = w.rows;                                                 \
    do {                                                                   \
      const char *tap = line;                                              \
      size_t taps_left = w.columns;                                        \
      do {                                                                 \
        const void *at = tap;                                              \
        __VA_ARGS__                                                        \
      } while (--taps_left && (tap += w.column_stride * (size)));          \
    } while (--lines && (line += w.row_stride * (size)));                  \
  } while (0)

/* `taken` makes a vector one whose greatest is wanted, and undoes that too. */
#define OM_HELIUM_MAX_POOL(kernel, type, size, low, high, taken)                                                        \
  OM_HELIUM_INLINE void kernel##_pixel(const PoolParams *p, const PoolWindow *window, size_t channels, const void *x, void *out) { \
    const PoolWindow w = *window;                                                                                       \
    const OmVector lowest = (low), highest = (high), flip = (taken);                                                    \
    const char *corner = x;                                                                                             \
    OM_FOR_VECTORS(channels, 16 / size, {                                                                               \
      OmVector best = lowest;                                                                                           \
      OM_FOR_TAPS(corner, size, best = om_greater_##type(best, om_xor(om_load_##type(&at, n), flip)););                 \
      om_store_##type(&out, om_xor(om_lesser_##type(best, highest), flip), n);                                          \
      corner += n * size;                                                                                               \
    });                                                                                                                 \
  }                                                                                                                     \
  OM_KERNEL int kernel(const PoolParams *p, void *const *io) { return om_run_pool(p, io, size, kernel##_pixel, 1); }

OM_HELIUM_INLINE OmVector signed_bytes(const PoolParams *p, int32_t quantized) {
  return om_splat_s8x16((int8_t)(quantized ^ p->sign_bit ^ 0x80));
}

OM_HELIUM_MAX_POOL(om_helium_max_pool_8bit, s8x16, 1, signed_bytes(p, p->clamp.min),
                   signed_bytes(p, p->clamp.max), signed_bytes(p, -p->finds_least))
OM_HELIUM_MAX_POOL(om_helium_max_pool_s16, s16x8, 2, om_splat_s16x8((int16_t)p->clamp.min),
                   om_splat_s16x8((int16_t)p->clamp.max), om_splat(-p->finds_least))
OM_HELIUM_MAX_POOL(om_helium_max_pool_f32, f32, 4, om_splat_f32(p->float_clamp.min),
                   om_splat_f32(p->float_clamp.max), om_splat(p->finds_least ? INT32_MIN : 0))

/* `pooled_value`. The quotient by `inverse`, which is just under 2**32 / taps, is at most 1 too low. */
OM_HELIUM_INLINE OmVector pooled_values(const PoolParams *p, OmVector acc, int32_t taps, OmVector inverse) {
  OmVector scaled = om_plus(acc, taps * p->input_offset);
  if (p->averages) {
    const OmVector signs = om_negatives(scaled), size = om_plus(om_negated_where(scaled, signs), taps / 2);
    const OmVector nearly = om_plus(om_high_product(size, inverse), 1);
    scaled = om_negated_where(om_sum(nearly, om_negatives(om_difference(size, om_times(nearly, taps)))), signs);
  } else {
    scaled = om_scaled_down(om_saturated_left(scaled, om_max(p->shift, 0)), p->multiplier, om_min(p->shift, 0));
  }
  return om_output_values(scaled, p->output_offset, p->clamp.min, p->clamp.max);
}

OM_HELIUM_INLINE OmVector pool_values(OmOutputs type, const void **at, int32_t n) {
  return type == OM_S16 ? om_load_s16(at, n) : type == OM_U8 ? om_load_u8(at, n) : om_load_s8(at, n);
}

/* The sums of `count` channels, in whole vectors. With one channel in all, a line of the window is adjacent values,
 * and the lanes go along it. */
OM_HELIUM_INLINE void window_sums(OmOutputs type, PoolWindow w, int is_alone, const char *corner, int32_t count, void *sums) {
  const size_t size = (size_t)om_output_bytes(type);
  if (is_alone) {
    uint32_t total = 0;
    for (size_t row = 0; row < w.rows; row++) {
      const void *at = corner + row * w.row_stride * size;
      OM_FOR_VECTORS(w.columns, 4, total = om_total(total, pool_values(type, &at, n)););
    }
    om_store_s32(&sums, om_splat((int32_t)total), OM_WHOLE);
    return;
  }
  OM_FOR_VECTORS(count, 8, {
    OmVector low = om_splat(0), high = low;
    OM_FOR_TAPS(corner, size, {
      low = om_sum(low, pool_values(type, &at, n));
      high = om_sum(high, pool_values(type, &at, om_max(n - 4, 0)));
    });
    om_store_s32(&sums, low, OM_WHOLE), om_store_s32(&sums, high, OM_WHOLE);
    corner += 8 * size;
  });
}

/* Sums wait on the stack, so that there is one copy of the code that scales them. */
OM_HELIUM_INLINE void sum_pixel(const PoolParams *p, const PoolWindow *w, size_t channels, const char *x, void *out, int32_t size) {
  enum { BATCH = 32 };
  const int32_t taps = (int32_t)(w->rows * w->columns);
  const OmVector inverse = om_splat((int32_t)(UINT32_MAX / (uint32_t)taps));
  for (int32_t left = (int32_t)channels; left > 0; left -= BATCH, x += BATCH * size) {
    int32_t sums[BATCH], count = om_min(left, BATCH);
    if (size == 2) {
      window_sums(OM_S16, *w, channels == 1, x, count, sums);
    } else if (p->sign_bit) {
      window_sums(OM_S8, *w, channels == 1, x, count, sums);
    } else {
      window_sums(OM_U8, *w, channels == 1, x, count, sums);
    }
    const PoolParams q = *p;
    for (const void *at = sums; count > 0; count -= 4) {
      const OmVector values = pooled_values(&q, om_load_s32(&at, OM_WHOLE), taps, inverse);
      size == 2 ? om_store_s16(&out, values, count) : om_store_s8(&out, values, count);
    }
  }
}

OM_OUTLINE void sum_pixel_8bit(const PoolParams *p, const PoolWindow *window, size_t channels, const void *x, void *out) {
  sum_pixel(p, window, channels, (const char *)x, out, 1);
}

OM_OUTLINE void sum_pixel_s16(const PoolParams *p, const PoolWindow *window, size_t channels, const void *x, void *out) {
  sum_pixel(p, window, channels, (const char *)x, out, 2);
}

/* Each lane adds in the portable kernel's order. */
OM_OUTLINE void sum_pixel_f32(const PoolParams *p, const PoolWindow *window, size_t channels, const void *x, void *out) {
  const PoolWindow w = *window;
  const OmVector share = om_splat_f32(p->averages ? 1.0f / (float)(int32_t)(w.rows * w.columns) : 1.0f);
  const float low = p->float_clamp.min, high = p->float_clamp.max;
  const char *corner = x;
  OM_FOR_VECTORS(channels, 4, {
    OmVector acc = om_splat(0);
    OM_FOR_TAPS(corner, 4, acc = om_sum_f32(acc, om_load_f32(&at, n)););
    om_store_f32(&out, om_clamped_f32(om_product_f32(acc, share), low, high), n);
    corner += n * 4;
  });
}

OM_KERNEL int om_helium_sum_pool_8bit(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 1, sum_pixel_8bit, 1); }
OM_KERNEL int om_helium_sum_pool_s16(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 2, sum_pixel_s16, 1); }
OM_KERNEL int om_helium_sum_pool_f32(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 4, sum_pixel_f32, 1); }
