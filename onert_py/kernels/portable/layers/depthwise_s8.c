/* int8 depthwise convolution with a depth multiplier of 1. Weights and rows are both [tap][channel]. */
#include "dots_s8.h"

static void depthwise_rows_s8(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const int32_t channels = p->group_channels;
  const size_t depth = (size_t)p->depth, taps = (size_t)p->window.filter_h * p->window.filter_w;
  const int8_t *x = (const int8_t *)rows, *w = (const int8_t *)p->weights;
  int32_t acc[OM_LAYER_BLOCK];
  (void)group;
  for (int8_t *out = (int8_t *)output; count > 0; count--, x += depth, out += channels) {
    for (int32_t first = 0; first < channels; first += OM_LAYER_BLOCK) {
      const int32_t block = om_min(channels - first, OM_LAYER_BLOCK);
      int32_t c = 0;
      for (; c + DEPTHWISE_S8_LANES <= block; c += DEPTHWISE_S8_LANES) {
        sum_lanes_s8(x + first + c, w + first + c, (size_t)channels, taps, acc + c);
      }
      for (; c < block; c++) {
        acc[c] = 0;
        for (size_t k = (size_t)(first + c); k < depth; k += channels) acc[c] += x[k] * w[k];
      }
      om_layer_store_s8(p, first, block, acc, out);
    }
  }
}

OM_KERNEL int om_depthwise_s8(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_s8); }
