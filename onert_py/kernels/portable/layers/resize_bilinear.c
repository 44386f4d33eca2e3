/* io: input, output. Integer weights have 10 fraction bits, so their products have 20. */
#include "kernels/portable/kernel.h"
#include "kernels/params/resize.h"

/* `value` is an expression of the four values around an output: `a` and `b` above it, and `c` and `d` below.
 * It weighs them with `up` and `down`, and with `left` and `right`. */
#define OM_RESIZE_BILINEAR(kernel, Type, Weight, one, value)                                                   \
  OM_OUTLINE void kernel##_pixel(const Type *top, const Type *bottom, ptrdiff_t across, Weight down,           \
                                 Weight right, const Type *end, Type *restrict out) {                          \
    const Weight up = one - down, left = one - right;                                                          \
    do {                                                                                                       \
      const Weight b = top[across], d = bottom[across], a = *top++, c = *bottom++;                             \
      *out++ = (Type)(value);                                                                                  \
    } while (top != end);                                                                                      \
  }                                                                                                            \
  OM_KERNEL int kernel(const BilinearParams *p, void *const *io) {                                             \
    const ResizeShape s = p->shape;                                                                            \
    const ptrdiff_t line = (ptrdiff_t)s.input_w * s.depth;                                                     \
    const Type *image = io[0];                                                                                 \
    Type *out = io[1];                                                                                         \
    for (int32_t n = 0; n < s.batches; ++n, image += s.input_h * line) {                                       \
      for (int32_t y = 0; y < s.output_h; ++y) {                                                               \
        const Type *above = image + p->rows.low[y] * line, *below = image + p->rows.high[y] * line;            \
        for (int32_t x = 0; x < s.output_w; ++x, out += s.depth) {                                             \
          const ptrdiff_t first = p->columns.low[x] * s.depth;                                                 \
          kernel##_pixel(above + first, below + first, p->columns.high[x] * s.depth - first,                   \
                         ((const Weight *)p->rows.weight)[y], ((const Weight *)p->columns.weight)[x],          \
                         above + first + s.depth, out);                                                        \
        }                                                                                                      \
      }                                                                                                        \
    }                                                                                                          \
    return 0;                                                                                                  \
  }

/* The weights' products are the same for all of a pixel's channels. */
#define OM_BLEND(Sum) \
  ((Sum)a * (up * left) + (Sum)c * (down * left) + (Sum)b * (up * right) + (Sum)d * (down * right))

/* Halves round away from zero. */
static inline int32_t whole_steps(int32_t sum) { return (sum + (1 << 19) + (sum >> 31)) >> 20; }
static inline int32_t whole_steps_wide(int64_t sum) { return (int32_t)((sum + (1 << 19) - (sum < 0)) >> 20); }

OM_RESIZE_BILINEAR(om_resize_bilinear_s8, int8_t, int32_t, 1024, whole_steps(OM_BLEND(int32_t)))
OM_RESIZE_BILINEAR(om_resize_bilinear_s16, int16_t, int32_t, 1024, whole_steps_wide(OM_BLEND(int64_t)))
OM_RESIZE_BILINEAR(om_resize_bilinear_f32, float, float, 1, OM_BLEND(float))
/* The products are in LiteRT's order, since their rounding can move a result by a step. */
OM_RESIZE_BILINEAR(om_resize_bilinear_u8, uint8_t, float, 1,
                   (int32_t)(a * up * left + c * down * left + b * up * right + d * down * right + 0.5f))
