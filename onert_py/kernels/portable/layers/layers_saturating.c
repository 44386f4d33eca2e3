/* Convolutions and dense layers of any integer types, for which some input would wrap TFLM's arithmetic round.
 * The bias is int64. Weights are less their zero point, and the kernel's name gives their type. */
#include "layer_saturating.h"

static inline int32_t saturating_load(const void *values, size_t index, size_t size) {
  return size == 1 ? ((const int8_t *)values)[index] : size == 2 ? ((const int16_t *)values)[index] : ((const int32_t *)values)[index];
}

/* Weights are [channel][depth]. In a depthwise layer, weights and rows are both [tap][channel]. */
static inline void saturating_rows(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out, size_t weight_size,
                                   int is_depthwise) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->groups * p->group_channels, step = is_depthwise ? channels : 1;
  for (size_t row = 0; row < (size_t)count; row++) {
    for (size_t c = (size_t)group * p->group_channels; c < (size_t)(group + 1) * p->group_channels; c++) {
      const size_t filter = is_depthwise ? 0 : c * depth;
      int64_t sum = ((const int64_t *)p->bias)[c];
      for (size_t k = is_depthwise ? c : 0; k < depth; k += step) {
        const size_t at = row * depth + k;
        const int32_t x = p->input_is_unsigned ? ((const uint8_t *)rows)[at] : saturating_load(rows, at, (size_t)p->input_size);
        sum += (int64_t)x * saturating_load(p->weights, filter + k, weight_size);
      }
      om_layer_store(p, out, row * channels + c, om_layer_requantize_saturating(p, (int32_t)c, sum));
    }
  }
}

static void dense_rows_saturating_s8(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  saturating_rows(p, group, rows, count, out, 1, 0);
}

OM_KERNEL int om_dense_saturating_s8(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_saturating_s8); }

static void dense_rows_saturating_s16(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  saturating_rows(p, group, rows, count, out, 2, 0);
}

OM_KERNEL int om_dense_saturating_s16(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_saturating_s16); }

static void dense_rows_saturating_s32(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  saturating_rows(p, group, rows, count, out, 4, 0);
}

OM_KERNEL int om_dense_saturating_s32(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_saturating_s32); }

static void depthwise_rows_saturating_s8(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  saturating_rows(p, group, rows, count, out, 1, 1);
}

OM_KERNEL int om_depthwise_saturating_s8(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_saturating_s8); }

static void depthwise_rows_saturating_s16(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  saturating_rows(p, group, rows, count, out, 2, 1);
}

OM_KERNEL int om_depthwise_saturating_s16(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_saturating_s16); }

static void depthwise_rows_saturating_s32(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *out) {
  saturating_rows(p, group, rows, count, out, 4, 1);
}

OM_KERNEL int om_depthwise_saturating_s32(const LayerParams *p, void *const *io) { return om_run_layer(p, io, depthwise_rows_saturating_s32); }
