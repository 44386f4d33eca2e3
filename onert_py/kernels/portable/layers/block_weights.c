/* Float layers whose weights stay in blocks of narrow integers. */
#include "kernels/params/block_weights.h"
#include "kernels/portable/movement/block_rows.h"
#include "layer.h"

/* So many im2col rows share each weight that is decoded. */
#define OM_DECODED_ROWS 4

/* Adds the products in order, as the float kernel does. */
static inline void om_add_decoded_products(const float *x, int32_t depth, int32_t rows, const float *w, int32_t count, float *sums) {
  if (rows == OM_DECODED_ROWS) {
    float a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    for (int32_t k = 0; k < count; k++)
      a += x[k] * w[k], b += x[depth + k] * w[k], c += x[2 * depth + k] * w[k], d += x[3 * depth + k] * w[k];
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    return;
  }
  for (; rows > 0; rows--, x += depth) {
    float sum = *sums;
    const float *a = x, *b = w;
    for (; b != w + (count & ~3); a += 4, b += 4) sum += a[0] * b[0], sum += a[1] * b[1], sum += a[2] * b[2], sum += a[3] * b[3];
    while (b != w + count) sum += *a++ * *b++;
    *sums++ = sum;
  }
}

static void dense_rows_f32_by_blocks(const LayerParams *p, int32_t group, const void *im2col, int32_t count, void *output) {
  const BlockFormat *const format = &((const BlockLayerParams *)(const void *)p)->format;
  const int32_t first = group * p->group_channels, pitch = p->window.output_c;
  const uint8_t *const weights = (const uint8_t *)p->weights + (first ? first * om_encoded_row_bytes(format) : 0);
  for (int32_t row = 0; row < count; row += OM_DECODED_ROWS) {
    const int32_t rows = om_min(count - row, OM_DECODED_ROWS);
    const float *const x = (const float *)im2col + row * p->depth;
    OmBlockReader reader = {weights, 0, 0, 0};
    for (int32_t c = first; c < first + p->group_channels; c++) {
      float sums[OM_DECODED_ROWS] = {0, 0, 0, 0}, decoded[OM_DECODED_VALUES];
      for (int32_t done = 0, values; done < p->depth; done += values) {
        values = om_decode_next(format, &reader, done, decoded);
        om_add_decoded_products(x + done, p->depth, rows, decoded, values, sums);
      }
      for (int32_t i = 0; i < rows; i++) {
        const float sum = sums[i] + ((const float *)p->bias)[c];
        ((float *)output)[(row + i) * pitch + c] = om_clamp_f32(sum, p->float_clamp.min, p->float_clamp.max);
      }
    }
  }
}

OM_KERNEL int om_dense_f32_by_blocks(const BlockLayerParams *p, void *const *io) { return om_run_layer(&p->layer, io, dense_rows_f32_by_blocks); }
