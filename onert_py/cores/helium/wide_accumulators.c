/* Layers that keep their weights as the portable kernels do, and take only their products in vectors: 16x8
 * accumulators that may outgrow 32 bits, and hybrid layers that leave their input in float. Each overrides its
 * namesake in portable/. */
#include "floats.h"
#include "kernels/portable/layers/layer.h"

/* A product needs 23 bits, so this many can be summed in 32. */
#define OM_PRODUCTS_PER_PART 256

OM_HELIUM_INLINE int32_t dot_s16_by_s8(const void *x, const void *w, int32_t depth) {
  uint32_t sum = 0;
  OM_FOR_VECTORS(depth, 8, sum = om_dot_s16x8(sum, om_load_s16x8(&x, n), om_load_s8x8(&w, n)););
  return (int32_t)sum;
}

/* Defines a kernel that stores `result`, an expression in the im2col row `x`, channel `c` and its weights
 * `w`. */
#define OM_HELIUM_ROWS(kernel, In, Out, result)                                                                   \
  static void kernel##_rows(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) { \
    const int32_t depth = p->depth, first = group * p->group_channels, end = first + p->group_channels;           \
    const In *x = rows;                                                                                           \
    for (Out *out = output; count > 0; count--, x += depth, out += p->window.output_c) {               \
      const int8_t *w = (const int8_t *)p->weights + (size_t)first * (size_t)depth;                               \
      for (int32_t c = first; c < end; c++, w += depth) out[c] = (Out)(result);                                   \
    }                                                                                                             \
  }                                                                                                               \
  OM_KERNEL int kernel(const LayerParams *p, void *const *io) { return om_run_layer(p, io, kernel##_rows); }

OM_HELIUM_INLINE int64_t long_dot(const int16_t *x, const int8_t *w, int32_t depth) {
  int64_t sum = 0;
  for (int32_t k = 0; k < depth; k += OM_PRODUCTS_PER_PART) sum += dot_s16_by_s8(x + k, w + k, om_min(depth - k, OM_PRODUCTS_PER_PART));
  return sum;
}

/* `offset` is added to each weight. */
OM_HELIUM_INLINE float dot_f32_by_s8(const void *x, const void *w, int32_t depth, int32_t offset) {
  OmVector acc = om_splat(0);
  OM_FOR_VECTORS(depth, 4, acc = om_plus_product_f32(acc, om_to_floats(om_plus(om_load_s8(&w, n), offset)),
                                                     om_load_f32(&x, n)););
  return om_float_at(acc, 0) + om_float_at(acc, 1) + om_float_at(acc, 2) + om_float_at(acc, 3);
}

OM_HELIUM_ROWS(om_helium_dense_s16, int16_t, int16_t, om_layer_requantize_exact(p, c, long_dot(x, w, depth)))
OM_HELIUM_ROWS(om_helium_dense_f32_by_s8, float, float, dot_f32_by_s8(x, w, depth, p->bias ? ((const int16_t *)p->bias)[c] : 0))
