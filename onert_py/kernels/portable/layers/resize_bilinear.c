/* io: input, output. Integer weights have 10 fraction bits, so their products have 20. */
#include "kernels/portable/kernel.h"
#include "kernels/params/resize.h"

/* Where the pixels around one output position start in the input. */
typedef struct {
  int32_t top_left, top_right, bottom_left, bottom_right;
} Corners;

/* `row` counts through every image of the batch. */
static inline Corners find_corners(const BilinearParams *p, int32_t row, int32_t x) {
  const ResizeShape s = p->shape;
  const int32_t image = row / s.output_h * s.input_h, y = row % s.output_h;
  const int32_t top = (image + p->rows.low[y]) * s.input_w, bottom = (image + p->rows.high[y]) * s.input_w;
  const int32_t left = p->columns.low[x], right = p->columns.high[x];
  const Corners corners = {(top + left) * s.depth, (top + right) * s.depth, (bottom + left) * s.depth,
                           (bottom + right) * s.depth};
  return corners;
}

static inline int32_t blend(int32_t first, int32_t second, int32_t weight) {
  return first * (1024 - weight) + second * weight;
}

OM_KERNEL int om_resize_bilinear_s8(const BilinearParams *p, void *const *io) {
  const ResizeShape s = p->shape;
  const int8_t *restrict in = io[0];
  int8_t *restrict out = io[1];
  for (int32_t row = 0; row < s.batches * s.output_h; ++row) {
    const int32_t down = ((const int32_t *)p->rows.weight)[row % s.output_h];
    for (int32_t x = 0; x < s.output_w; ++x, out += s.depth) {
      const int32_t right = ((const int32_t *)p->columns.weight)[x];
      const Corners at = find_corners(p, row, x);
      for (ptrdiff_t c = 0; c < s.depth; ++c) {
        const int32_t top = blend(in[at.top_left + c], in[at.top_right + c], right);
        const int32_t bottom = blend(in[at.bottom_left + c], in[at.bottom_right + c], right);
        out[c] = (int8_t)om_rounding_shift_right(blend(top, bottom, down), 20);
      }
    }
  }
  return 0;
}

OM_KERNEL int om_resize_bilinear_s16(const BilinearParams *p, void *const *io) {
  const ResizeShape s = p->shape;
  const int16_t *restrict in = io[0];
  int16_t *restrict out = io[1];
  for (int32_t row = 0; row < s.batches * s.output_h; ++row) {
    const int64_t down = ((const int32_t *)p->rows.weight)[row % s.output_h];
    for (int32_t x = 0; x < s.output_w; ++x, out += s.depth) {
      const int32_t right = ((const int32_t *)p->columns.weight)[x];
      const Corners at = find_corners(p, row, x);
      for (ptrdiff_t c = 0; c < s.depth; ++c) {
        const int64_t sum = blend(in[at.top_left + c], in[at.top_right + c], right) * (1024 - down) +
                            blend(in[at.bottom_left + c], in[at.bottom_right + c], right) * down;
        out[c] = (int16_t)((sum + (1 << 19) - (sum < 0)) >> 20);
      }
    }
  }
  return 0;
}

#define OM_BLEND_IN_FLOAT(kernel, Type, result)                                                           \
  OM_KERNEL int kernel(const BilinearParams *p, void *const *io) {                                        \
    const ResizeShape s = p->shape;                                                                       \
    const Type *restrict in = io[0];                                                                      \
    Type *restrict out = io[1];                                                                           \
    for (int32_t row = 0; row < s.batches * s.output_h; ++row) {                                          \
      const float down = ((const float *)p->rows.weight)[row % s.output_h], up = 1 - down;                \
      for (int32_t x = 0; x < s.output_w; ++x, out += s.depth) {                                          \
        const float right = ((const float *)p->columns.weight)[x], left = 1 - right;                      \
        const Corners at = find_corners(p, row, x);                                                       \
        for (ptrdiff_t c = 0; c < s.depth; ++c) {                                                         \
          const float sum = in[at.top_left + c] * up * left + in[at.bottom_left + c] * down * left +      \
                            in[at.top_right + c] * up * right + in[at.bottom_right + c] * down * right;   \
          out[c] = result;                                                                                \
        }                                                                                                 \
      }                                                                                                   \
    }                                                                                                     \
    return 0;                                                                                             \
  }

OM_BLEND_IN_FLOAT(om_resize_bilinear_f32, float, sum)
OM_BLEND_IN_FLOAT(om_resize_bilinear_u8, uint8_t, (uint8_t)(int32_t)(sum + 0.5f))
