/* Products of narrow weights with steps from zero, or with floats. */
#include "kernels/params/hybrid.h"
#include "layer.h"

#define HYBRID(name) name##_s16_by_s8
#define HYBRID_INPUT int16_t
#define HYBRID_SUM int32_t
#include "hybrid_products.inc"

#define HYBRID(name) name##_f32_by_s8
#define HYBRID_INPUT float
#define HYBRID_SUM float
#include "hybrid_products.inc"

/* These layers leave their input in float. `bias`, if there is one, holds what to add to each channel's weights. */

static inline void add_nibble_products(const float *x, int count, int8_t pair, float *sum) {
  *sum += x[0] * (float)(pair >> 4);
  if (count > 1) *sum += x[1] * (float)((int8_t)(uint8_t)((uint8_t)pair << 4) >> 4);
}

/* As dots_f32_by_s8, but a byte has one weight above the next. */
static void dots_f32_by_s4(const float *x, size_t depth, const int8_t *w, size_t stride, int32_t count, float *acc) {
  const int8_t *w1 = w + (count > 1) * stride, *w2 = w + (count > 2) * 2 * stride, *w3 = w + (count > 3) * 3 * stride;
  float a = 0, b = 0, c = 0, d = 0;
  for (const float *const end = x + depth / 2 * 2; x != end; x += 2) {
    add_nibble_products(x, 2, *w++, &a), add_nibble_products(x, 2, *w1++, &b);
    add_nibble_products(x, 2, *w2++, &c), add_nibble_products(x, 2, *w3++, &d);
  }
  if (depth % 2) {
    add_nibble_products(x, 1, *w, &a), add_nibble_products(x, 1, *w1, &b);
    add_nibble_products(x, 1, *w2, &c), add_nibble_products(x, 1, *w3, &d);
  }
  acc[0] = a, acc[1] = b, acc[2] = c, acc[3] = d;
}

/* Weights are [channel][depth]. */
static inline void narrow_dense_rows(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output, int is_4bit) {
  const size_t depth = (size_t)p->depth, stride = is_4bit ? (depth + 1) / 2 : depth;
  const int16_t *offsets = (const int16_t *)p->bias;
  const float *x = (const float *)rows;
  for (float *out = (float *)output; count > 0; count--, x += depth, out += p->groups * p->group_channels) {
    float acc[4], total = 0;
    for (size_t k = 0; offsets && k < depth; k++) total += x[k];
    for (int32_t c = group * p->group_channels, end = c + p->group_channels; c < end; c += 4) {
      const int32_t lanes = om_min(end - c, 4);
      (is_4bit ? dots_f32_by_s4 : dots_f32_by_s8)(x, depth, (const int8_t *)p->weights + c * stride, stride, lanes, acc);
      for (int32_t i = 0; i < lanes; i++) out[c + i] = offsets ? acc[i] + total * offsets[c + i] : acc[i];
    }
  }
}

static void dense_rows_f32_by_s8(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  narrow_dense_rows(p, group, rows, count, output, 0);
}

static void dense_rows_f32_by_s4(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  narrow_dense_rows(p, group, rows, count, output, 1);
}

/* Weights and rows are both [tap][channel]. */
static void depthwise_rows_f32_by_s8(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->group_channels;
  const int8_t *w = (const int8_t *)p->weights;
  const float *x = (const float *)rows;
  (void)group;
  for (float *out = (float *)output; count > 0; count--, x += depth) {
    for (size_t c = 0; c < channels; c++) {
      const int32_t offset = p->bias ? ((const int16_t *)p->bias)[c] : 0;
      float sum = 0;
      for (size_t k = c; k < depth; k += channels) sum += x[k] * (float)(w[k] + offset);
      *out++ = sum;
    }
  }
}

OM_KERNEL int om_dense_f32_by_s8(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_f32_by_s8); }

OM_KERNEL int om_dense_f32_by_s4(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_f32_by_s4); }

OM_KERNEL int om_depthwise_f32_by_s8(const LayerParams *p, void *const *io) {
  return om_run_layer(p, io, depthwise_rows_f32_by_s8);
}
