/* Products of 8-bit weights with steps from zero, or with floats. */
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

/* Weights are [channel][depth]. */
static void dense_rows_f32_by_s8(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth;
  const int16_t *offsets = (const int16_t *)p->bias;
  const float *x = (const float *)rows;
  for (float *out = (float *)output; count > 0; count--, x += depth, out += p->groups * p->group_channels) {
    float acc[4], total = 0;
    for (size_t k = 0; offsets && k < depth; k++) total += x[k];
    for (int32_t c = group * p->group_channels, end = c + p->group_channels; c < end; c += 4) {
      const int32_t lanes = om_min(end - c, 4);
      dots_f32_by_s8(x, depth, (const int8_t *)p->weights + c * depth, depth, lanes, acc);
      for (int32_t i = 0; i < lanes; i++) out[c + i] = offsets ? acc[i] + total * offsets[c + i] : acc[i];
    }
  }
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

OM_KERNEL int om_depthwise_f32_by_s8(const LayerParams *p, void *const *io) {
  return om_run_layer(p, io, depthwise_rows_f32_by_s8);
}
