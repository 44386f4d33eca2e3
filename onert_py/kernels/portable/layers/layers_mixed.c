/* Convolutions and dense layers with any other integer types: uint8, int16 weights, weights with a zero
 * point, an output wider than the input. Weights are int16, less their zero point. */
#include "layer.h"

static inline int64_t dot_mixed(const LayerParams *p, const void *rows, size_t start, const int16_t *w, size_t depth, size_t step) {
  if (p->input_size == 2) {
    int64_t sum = 0;
    for (size_t k = 0; k < depth; k += step) sum += ((const int16_t *)rows)[start + k] * w[k];
    return sum;
  }
  /* An 8-bit layer's accumulator has 32 bits. */
  uint32_t sum = 0;
  if (p->input_is_unsigned) {
    for (size_t k = 0; k < depth; k += step) sum += (uint32_t)(((const uint8_t *)rows)[start + k] * w[k]);
  } else {
    for (size_t k = 0; k < depth; k += step) sum += (uint32_t)(((const int8_t *)rows)[start + k] * w[k]);
  }
  return (int32_t)sum;
}

/* Weights are [channel][depth]. */
static void dense_rows_mixed(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->window.output_c;
  for (int32_t row = 0; row < count; row++) {
    for (int32_t c = group * p->group_channels; c < (group + 1) * p->group_channels; c++) {
      const int64_t sum = dot_mixed(p, rows, row * depth, (const int16_t *)p->weights + c * depth, depth, 1);
      om_layer_store(p, out, row * channels + c, om_layer_requantize_exact(p, c, sum));
    }
  }
}

/* Weights and rows are both [tap][channel]. */
static void depthwise_rows_mixed(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->group_channels;
  (void)group;
  for (int32_t row = 0; row < count; row++) {
    for (int32_t c = 0; c < p->group_channels; c++) {
      const int64_t sum = dot_mixed(p, rows, row * depth + c, (const int16_t *)p->weights + c, depth - c, channels);
      om_layer_store(p, out, row * channels + c, om_layer_requantize_exact(p, c, sum));
    }
  }
}

OM_KERNEL int om_dense_mixed(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_mixed); }

OM_KERNEL int om_depthwise_mixed(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_mixed); }
