/* float32 convolutions and dense layers. Channels are the weights' last axis, so that a compiler can
 * vectorize across them and still add each channel's products in TFLM's order. */
#include "layer.h"

#define LAYER_F32_LANES 8

static inline void store_layer_f32(const LayerParams *p, int32_t first, int lanes, const float *acc,
                                   float *out) {
  for (int lane = 0; lane < lanes; lane++) {
    const float sum = acc[lane] + ((const float *)p->bias)[first + lane];
    out[first + lane] = om_clamp_f32(sum, p->float_clamp.min, p->float_clamp.max);
  }
}

/* Weights are [depth][channel]. */
static inline void dense_lanes_f32(const LayerParams *p, const float *x, int32_t first, int lanes, float *out) {
  const size_t channels = (size_t)p->groups * p->group_channels;
  const float *w = (const float *)p->weights + first;
  float acc[LAYER_F32_LANES] = {0};
  for (size_t k = 0; k < (size_t)p->depth; k++) {
    for (int lane = 0; lane < lanes; lane++) acc[lane] += x[k] * w[k * channels + lane];
  }
  store_layer_f32(p, first, lanes, acc, out);
}

static void dense_rows_f32(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const float *x = (const float *)rows;
  float *out = (float *)output;
  for (; count > 0; count--, x += p->depth, out += p->window.output_c) {
    int32_t c = group * p->group_channels;
    const int32_t end = c + p->group_channels;
    for (; c + LAYER_F32_LANES <= end; c += LAYER_F32_LANES) dense_lanes_f32(p, x, c, LAYER_F32_LANES, out);
    for (; c < end; c++) dense_lanes_f32(p, x, c, 1, out);
  }
}

/* Weights and rows are both [tap][channel]. */
static inline void depthwise_lanes_f32(const LayerParams *p, const float *x, int32_t first, int lanes, float *out) {
  const float *w = (const float *)p->weights;
  float acc[LAYER_F32_LANES] = {0};
  for (size_t k = (size_t)first; k < (size_t)p->depth; k += p->group_channels) {
    for (int lane = 0; lane < lanes; lane++) acc[lane] += x[k + lane] * w[k + lane];
  }
  store_layer_f32(p, first, lanes, acc, out);
}

static void depthwise_rows_f32(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const float *x = (const float *)rows;
  float *out = (float *)output;
  const int32_t end = p->group_channels;
  (void)group;
  for (; count > 0; count--, x += p->depth, out += end) {
    int32_t c = 0;
    for (; c + LAYER_F32_LANES <= end; c += LAYER_F32_LANES) depthwise_lanes_f32(p, x, c, LAYER_F32_LANES, out);
    for (; c < end; c++) depthwise_lanes_f32(p, x, c, 1, out);
  }
}

OM_KERNEL int om_dense_f32(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_f32); }

OM_KERNEL int om_depthwise_f32(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_f32); }
