/* Convolutions and dense layers with int16 activations and int8 weights. */
#include "layer.h"

/* A product needs 23 bits, so this many can be summed in 32: far cheaper than summing each in 64. */
#define PRODUCTS_PER_INT32 256

static inline int64_t dot_s16(const int16_t *x, const int8_t *w, size_t depth, size_t step) {
  int64_t sum = 0;
  for (size_t k = 0; k < depth;) {
    const size_t end = (depth - k) / PRODUCTS_PER_INT32 < step ? depth : k + PRODUCTS_PER_INT32 * step;
    int32_t part = 0;
    for (; k < end; k += step) part += x[k] * w[k];
    sum += part;
  }
  return sum;
}

/* Weights are [channel][depth]. */
static void dense_rows_s16(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->window.output_c;
  const int16_t *x = (const int16_t *)rows;
  int16_t *out = (int16_t *)output;
  for (; count > 0; count--, x += depth, out += channels) {
    for (int32_t c = group * p->group_channels; c < (group + 1) * p->group_channels; c++) {
      const int64_t sum = dot_s16(x, (const int8_t *)p->weights + c * depth, depth, 1);
      out[c] = (int16_t)om_layer_requantize_exact(p, c, sum);
    }
  }
}

/* Weights and rows are both [tap][channel]. */
static void depthwise_rows_s16(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->group_channels;
  const int16_t *x = (const int16_t *)rows;
  int16_t *out = (int16_t *)output;
  (void)group;
  for (; count > 0; count--, x += depth, out += channels) {
    for (int32_t c = 0; c < p->group_channels; c++) {
      const int64_t sum = dot_s16(x + c, (const int8_t *)p->weights + c, depth - c, channels);
      out[c] = (int16_t)om_layer_requantize_exact(p, c, sum);
    }
  }
}

OM_KERNEL int om_dense_s16(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_s16); }

OM_KERNEL int om_depthwise_s16(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_s16); }
