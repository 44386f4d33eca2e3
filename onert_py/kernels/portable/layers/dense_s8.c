/* int8 convolutions and dense layers. Weights are [channel][depth]; the bias holds the input's zero point. */
#include "dots_s8.h"

/* Two consecutive rows by two consecutive channels. The second row's accumulators are a block further on. */
static inline void dot_2x2_s8(const int8_t *x, const int8_t *w, size_t depth, int32_t *acc) {
  int32_t *next = acc + OM_LAYER_BLOCK;
  size_t k = OM_IN_WORDS(depth);
  om_words_2x2(x, w, depth, acc);
  if (k == depth) return;
  int32_t s00 = acc[0], s01 = acc[1], s10 = next[0], s11 = next[1];
  for (; k < depth; k++) {
    s00 += x[k] * w[k], s01 += x[k] * w[depth + k];
    s10 += x[depth + k] * w[k], s11 += x[depth + k] * w[depth + k];
  }
  acc[0] = s00, acc[1] = s01, next[0] = s10, next[1] = s11;
}

/* One row by two consecutive channels. */
static inline void dot_1x2_s8(const int8_t *x, const int8_t *w, size_t depth, int32_t *acc) {
  size_t k = OM_IN_WORDS(depth);
  om_words_1x2(x, w, depth, k, acc);
  int32_t s0 = acc[0], s1 = acc[1];
  for (; k < depth; k++) s0 += x[k] * w[k], s1 += x[k] * w[depth + k];
  acc[0] = s0, acc[1] = s1;
}

static inline int32_t dot_s8(const int8_t *x, const int8_t *w, size_t depth) {
  size_t k = OM_IN_WORDS(depth);
  int32_t sum = om_words_1x1(x, w, k);
  for (; k < depth; k++) sum += x[k] * w[k];
  return sum;
}

/* One row by `count` consecutive channels. */
static void dot_row_s8(const int8_t *x, const int8_t *w, size_t depth, int32_t count, int32_t *acc) {
  for (; count >= 2; count -= 2, w += 2 * depth, acc += 2) dot_1x2_s8(x, w, depth, acc);
  if (count) *acc = dot_s8(x, w, depth);
}

static void dense_rows_s8(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->window.output_c;
  const int32_t end = (group + 1) * p->group_channels;
  int32_t acc[2 * OM_LAYER_BLOCK];
  for (int32_t row = 0; row < count; row += 2) {
    const int8_t *x = (const int8_t *)rows + row * depth;
    const int32_t tile_rows = om_min(count - row, 2);
    for (int32_t first = group * p->group_channels; first < end; first += OM_LAYER_BLOCK) {
      const int8_t *w = (const int8_t *)p->weights + first * depth;
      const int32_t block = om_min(end - first, OM_LAYER_BLOCK), paired = tile_rows == 2 ? block & ~1 : 0;
      for (int32_t c = 0; c < paired; c += 2) dot_2x2_s8(x, w + c * depth, depth, acc + c);
      for (int32_t r = 0; r < tile_rows; r++) {
        int32_t *row_sums = acc + r * OM_LAYER_BLOCK;
        if (paired < block) dot_row_s8(x + r * depth, w + paired * depth, depth, block - paired, row_sums + paired);
        om_layer_store_s8(p, first, block, row_sums, (int8_t *)output + (row + r) * channels);
      }
    }
  }
}

OM_KERNEL int om_dense_s8(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_s8); }

/* With int16 outputs, which the gates of an LSTM and the state of an SVDF have. */
static void dense_rows_s8_to_s16(const LayerParams *p, int32_t group, const void *rows, int32_t count, void *output) {
  const size_t depth = (size_t)p->depth, channels = (size_t)p->window.output_c;
  const int32_t end = (group + 1) * p->group_channels;
  const int8_t *x = (const int8_t *)rows;
  for (int16_t *out = (int16_t *)output; count > 0; count--, x += depth, out += channels) {
    for (int32_t c = group * p->group_channels; c < end; c += 2) {
      const int32_t tile_channels = c + 1 < end ? 2 : 1;
      int32_t acc[2];
      dot_row_s8(x, (const int8_t *)p->weights + c * depth, depth, tile_channels, acc);
      for (int32_t i = 0; i < tile_channels; i++) out[c + i] = (int16_t)om_layer_requantize(p, c + i, acc[i]);
    }
  }
}

OM_KERNEL int om_dense_s8_to_s16(const LayerParams *p, void *const *io) { return om_run_layer(p, io, dense_rows_s8_to_s16); }
