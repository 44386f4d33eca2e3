/* Layers of int16 inputs and outputs whose int16 weights have a zero point. Less that, a weight needs an int32. */
#include "layer.h"

/* `step` is 1 for weights that are [channel][depth], and the number of channels for [tap][channel]. */
static inline int16_t wide_value(const LayerParams *p, int32_t channel, const int16_t *x, const int32_t *w,
                                 size_t end, size_t step) {
  int64_t sum = 0;
  for (size_t k = 0; k < end; k += step) sum += (int64_t)x[k] * w[k];
  return (int16_t)om_layer_requantize_exact(p, channel, sum);
}

static void dense_rows_wide(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->groups * p->group_channels;
  const int16_t *x = (const int16_t *)rows;
  for (int16_t *out = (int16_t *)output; count > 0; count--, x += depth, out += channels) {
    for (int32_t c = group * p->group_channels; c < (group + 1) * p->group_channels; c++) {
      out[c] = wide_value(p, c, x, (const int32_t *)p->weights + c * depth, depth, 1);
    }
  }
}

static void depthwise_rows_wide(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->group_channels;
  const int16_t *x = (const int16_t *)rows;
  (void)group;
  for (int16_t *out = (int16_t *)output; count > 0; count--, x += depth, out += channels) {
    for (int32_t c = 0; c < p->group_channels; c++) {
      out[c] = wide_value(p, c, x + c, (const int32_t *)p->weights + c, depth - c, channels);
    }
  }
}

OM_KERNEL int om_dense_wide(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_wide); }

OM_KERNEL int om_depthwise_wide(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_wide); }
