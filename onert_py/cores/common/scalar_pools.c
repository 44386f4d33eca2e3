/* Integer pools for cores without vectors, which cannot keep the portable kernels' sixteen lanes in registers.
 * Each overrides its namesake in portable/. */
#include "folded.h"
#include "kernels/portable/layers/pool.h"

#define OM_SCALAR_LANES 4

/* A window's steps and extents, in bytes. */
typedef struct {
  ptrdiff_t pixel, line, width, last_line;
} OmWindowBytes;

OM_INLINE OmWindowBytes om_window_bytes(const PoolWindow *w, OmOutputs type) {
  const size_t pixel = w->column_stride * om_size_of(type), line = w->row_stride * om_size_of(type);
  const OmWindowBytes bytes = {(ptrdiff_t)pixel, (ptrdiff_t)line, (ptrdiff_t)((w->columns - 1) * pixel), (ptrdiff_t)((w->rows - 1) * line)};
  return bytes;
}

/* Runs a statement with `at` on each of the window's pixels. */
#define OM_FOR_WINDOW_BYTES(w, corner, statement)                 \
  for (const char *line = (corner);; line += (w).line) {          \
    for (const char *at = line + (w).width;; at -= (w).pixel) {   \
      statement;                                                  \
      if (at == line) break;                                      \
    }                                                             \
    if (line == (corner) + (w).last_line) break;                  \
  }

/* `lanes` is 1 or OM_SCALAR_LANES. */
OM_INLINE void scalar_max_lanes(OmWindowBytes w, Clamp clamp, const char *x, char *out, int lanes, OmOutputs type) {
  int32_t a = clamp.min, b = a, c = a, d = a;
  OM_FOR_WINDOW_BYTES(w, x, {
    a = om_max(a, om_get(at, 0, type));
    if (lanes > 1) (b = om_max(b, om_get(at, 1, type)), c = om_max(c, om_get(at, 2, type)), d = om_max(d, om_get(at, 3, type)));
  })
  om_set(out, 0, om_min(a, clamp.max), type);
  if (lanes == 1) return;
  om_set(out, 1, om_min(b, clamp.max), type), om_set(out, 2, om_min(c, clamp.max), type), om_set(out, 3, om_min(d, clamp.max), type);
}

/* uint8 is rare, so it has only the loop of one channel. */
OM_INLINE void scalar_max_pixel(const PoolParams *p, const PoolWindow *window, size_t channels, const char *x, char *out, OmOutputs type) {
  const OmWindowBytes w = om_window_bytes(window, type);
  const Clamp clamp = p->clamp;
  const size_t size = om_size_of(type), lanes = type == OM_U8 ? 1 : OM_SCALAR_LANES;
  const char *const end = x + channels * size, *const whole = end - channels % lanes * size;
  for (; x != whole; x += lanes * size, out += lanes * size) scalar_max_lanes(w, clamp, x, out, (int)lanes, type);
  for (; lanes > 1 && x != end; x += size, out += size) scalar_max_lanes(w, clamp, x, out, 1, type);
}

/* A window of a power of two needs no division, which Armv6-M would call a library for. */
OM_INLINE void scalar_sum_pixel(const PoolParams *p, const PoolWindow *window, size_t channels, const char *x, char *out, OmOutputs type) {
  const OmWindowBytes w = om_window_bytes(window, type);
  const size_t size = om_size_of(type);
  const int32_t taps = (int32_t)(window->rows * window->columns), low = p->clamp.min, high = p->clamp.max;
  const int32_t shift = p->averages && !(taps & (taps - 1)) && !p->input_offset && !p->output_offset ? om_bit_length((uint32_t)taps) - 1 : 0;
  for (const char *const end = x + channels * size; x != end; x += size, out += size) {
    int32_t sum = 0;
    OM_FOR_WINDOW_BYTES(w, x, sum += om_get(at, 0, type))
    om_set(out, 0, shift ? om_clamp((sum + taps / 2 + (sum >> 31)) >> shift, low, high) : pooled_value(p, sum, taps), type);
  }
}

#define OM_SCALAR_PIXEL(name, pixel, type)                                                                    \
  OM_OUTLINE void name(const PoolParams *p, const PoolWindow *w, size_t channels, const void *x, void *out) { \
    pixel(p, w, channels, (const char *)x, (char *)out, type);                                                \
  }
#define OM_SCALAR_POOLS(stem, pixel)                                                                          \
  OM_SCALAR_PIXEL(pixel##_s8, pixel, OM_S8)                                                                   \
  OM_SCALAR_PIXEL(pixel##_u8, pixel, OM_U8)                                                                   \
  OM_SCALAR_PIXEL(pixel##_s16, pixel, OM_S16)                                                                 \
  OM_KERNEL int stem##_8bit(const PoolParams *p, void *const *io) {                                           \
    return om_run_pool(p, io, 1, p->sign_bit ? pixel##_s8 : pixel##_u8, 1);                                   \
  }                                                                                                           \
  OM_KERNEL int stem##_s16(const PoolParams *p, void *const *io) { return om_run_pool(p, io, 2, pixel##_s16, 1); }

/* They do not find the least. */
OM_SCALAR_POOLS(om_scalar_max_pool, scalar_max_pixel)
OM_SCALAR_POOLS(om_scalar_sum_pool, scalar_sum_pixel)
