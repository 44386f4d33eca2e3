/* Products of two batches of matrices: of floats, or of bytes that have been widened. io: left, right, output, scratch.
 *
 * Each right matrix is laid out in the scratch as the weights of gemm.h. */
#include "cores/host/params/matmul.h"

INLINE void pack_panels(const VectorMatMulParams *p, const float *right, float *to) {
  const ptrdiff_t depth = p->product.segment_words, columns = p->product.channel_count;
  for (ptrdiff_t first = 0; first < columns; first += TILE_VECTORS * LANES) {
    const ptrdiff_t count = om_min((int32_t)(columns - first), TILE_VECTORS * LANES), width = (count + LANES - 1) / LANES * LANES;
    if (p->is_transposed) {
      for (ptrdiff_t column = 0; column < width; ++column)
        for (ptrdiff_t k = 0; k < depth; ++k) to[k * width + column] = column < count ? right[(first + column) * depth + k] : 0;
    } else {
      for (ptrdiff_t k = 0; k < depth; ++k)
        for (ptrdiff_t i = 0; i < width; i += LANES)
          store_some(to + k * width + i, load_some(right + k * columns + first + i, count - i, 0.0f), LANES);
    }
    to += depth * width;
  }
}

INLINE void pack_pairs(const VectorMatMulParams *p, const int16_t *right, uint32_t *to) {
  const ptrdiff_t depth = p->depth, columns = p->product.channel_count;
  const ptrdiff_t across = p->is_transposed ? depth : 1, down = p->is_transposed ? 1 : columns;
  for (ptrdiff_t first = 0; first < columns; first += TILE_VECTORS * LANES) {
    const ptrdiff_t count = om_min((int32_t)(columns - first), TILE_VECTORS * LANES), width = (count + LANES - 1) / LANES * LANES;
    for (ptrdiff_t k = 0; k < depth; k += 2, to += width) {
      const uint16_t *low = (const uint16_t *)right + first * across + k * down, *high = k + 1 < depth ? low + down : low;
      const uint32_t mask = k + 1 < depth ? UINT32_MAX : UINT16_MAX;
      for (ptrdiff_t i = 0; i < count; ++i) to[i] = (low[i * across] | (uint32_t)high[i * across] << 16) & mask;
    }
  }
}

INLINE void matmul(const VectorMatMulParams *p, void *const *io, Format format) {
  const ptrdiff_t operand_bytes = format == FLOAT ? 4 : 2, output_bytes = format == FLOAT ? 4 : 1;
  GemmParams product = p->product;
  product.weights = io[3];
  for (ptrdiff_t matrix = 0; matrix < p->matrices; ++matrix) {
    void *const operands[2] = {(char *)io[0] + p->left_starts[matrix] * operand_bytes,
                               (char *)io[2] + matrix * product.rows * product.channel_count * output_bytes};
    if (!matrix || p->right_starts[matrix] != p->right_starts[matrix - 1]) {
      if (format == FLOAT) pack_panels(p, (const float *)io[1] + p->right_starts[matrix], io[3]);
      if (format == DOT16) pack_pairs(p, (const int16_t *)io[1] + p->right_starts[matrix], io[3]);
    }
    (format == FLOAT ? EXPAND_NAME(gemm_float, ISA) : EXPAND_NAME(gemm_dot16, ISA))(&product, operands);
  }
}

KERNEL_FOR(matmul_float, VectorMatMulParams, matmul, FLOAT)
KERNEL_FOR(matmul_dot16, VectorMatMulParams, matmul, DOT16)
