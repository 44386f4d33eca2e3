/* Products of two batches of matrices. io: left, right, output, scratch.
 *
 * An operand is first copied to scratch where that gives the inner loop adjacent values to vectorize. */
#include "kernels/params/batch_matmul.h"
#include "kernels/portable/kernel.h"
#include "saturating.h"

#define MATMUL_F32_LANES 16

/* `lanes` adjacent outputs of one row. `right` is [depth][columns]. */
OM_INLINE void matmul_lanes_f32(const BatchMatMulParams *p, const float *row, const float *right, int lanes, float *out) {
  float acc[MATMUL_F32_LANES] = {0};
  for (size_t k = 0; k < (size_t)p->depth; k++) {
    OM_UNROLLED for (int lane = 0; lane < lanes; lane++)
      acc[lane] += row[k * p->left.depth_stride] * right[k * p->right.lines + lane];
  }
  OM_UNROLLED for (int lane = 0; lane < lanes; lane++) out[lane] = acc[lane];
}

/* It has scratch only if the right operand is [columns][depth]. */
OM_KERNEL int om_matmul_f32(const BatchMatMulParams *p, void *const *io) {
  const size_t depth = (size_t)p->depth, columns = (size_t)p->right.lines;
  float *out = (float *)io[2];
  for (int32_t matrix = 0; matrix < p->matrices; matrix++) {
    const float *right = (const float *)io[1] + p->right.starts[matrix];
    if (p->right.line_stride != 1) {
      float *transposed = (float *)io[3];
      for (size_t k = 0; k < depth; k++) {
        for (size_t c = 0; c < columns; c++) transposed[k * columns + c] = right[c * depth + k];
      }
      right = transposed;
    }
    for (size_t line = 0; line < (size_t)p->left.lines; line++, out += columns) {
      const float *row = (const float *)io[0] + p->left.starts[matrix] + line * p->left.line_stride;
      size_t c = 0;
      for (; c + MATMUL_F32_LANES <= columns; c += MATMUL_F32_LANES) matmul_lanes_f32(p, row, right + c, MATMUL_F32_LANES, out + c);
      for (; c + 4 <= columns; c += 4) matmul_lanes_f32(p, row, right + c, 4, out + c);
      for (; c < columns; c++) matmul_lanes_f32(p, row, right + c, 1, out + c);
    }
  }
  return 0;
}

/* One line of an operand whose values have `size` bytes, less its zero point. */
static inline void matmul_widen(const BatchMatMulParams *p, const MatMulOperand *operand, const void *values, size_t start, size_t size, int16_t *to) {
  const size_t depth = (size_t)p->depth, stride = (size_t)operand->depth_stride;
  const int32_t sign = p->is_unsigned ? 0 : 0x80, offset = operand->offset - sign;
  for (size_t k = 0; k < depth; k++) {
    const size_t index = start + k * stride;
    to[k] = size == 2 ? ((const int16_t *)values)[index] : (int16_t)((((const uint8_t *)values)[index] ^ sign) + offset);
  }
}

static inline int32_t matmul_scaled_dot(const BatchMatMulParams *p, const int16_t *a, const int16_t *b, size_t size, int saturates) {
  if (size == 2) {
    int64_t wide = 0;
    for (size_t k = 0; k < (size_t)p->depth; k++) wide += a[k] * b[k];
    return saturates ? om_requantize_wide_saturating(wide, p->multiplier, p->shift, 0)
        : om_requantize_wide(wide, p->multiplier, p->shift);
  }
  int32_t sum = 0;
  for (size_t k = 0; k < (size_t)p->depth; k++) sum += a[k] * b[k];
  return saturates ? om_requantize_saturating(sum, p->multiplier, p->shift)
      : om_requantize(sum, p->multiplier, p->shift);
}

/* The scratch holds a row of the left operand, then all the columns of the right. */
static inline int matmul_quantized(const BatchMatMulParams *params, void *const *io, size_t size, int saturates) {
  const BatchMatMulParams p = *params;
  const int32_t lowest = size == 2 ? INT16_MIN : p.is_unsigned ? 0 : INT8_MIN, highest = size == 2 ? INT16_MAX : lowest + UINT8_MAX;
  int16_t *row = (int16_t *)io[3], *columns = row + p.depth;
  uint8_t *out = (uint8_t *)io[2];
  for (int32_t matrix = 0; matrix < p.matrices; matrix++) {
    for (size_t c = 0; c < (size_t)p.right.lines; c++) {
      matmul_widen(&p, &p.right, io[1], p.right.starts[matrix] + c * p.right.line_stride, size, columns + c * p.depth);
    }
    for (size_t line = 0; line < (size_t)p.left.lines; line++) {
      matmul_widen(&p, &p.left, io[0], p.left.starts[matrix] + line * p.left.line_stride, size, row);
      for (size_t c = 0; c < (size_t)p.right.lines; c++, out += size) {
        const int32_t scaled = matmul_scaled_dot(&p, row, columns + c * p.depth, size, saturates);
        const int32_t quantized = om_output_value(scaled, p.output_offset, lowest, highest);
        if (size == 2) {
          *(int16_t *)(void *)out = (int16_t)quantized;
        } else {
          *out = (uint8_t)quantized;
        }
      }
    }
  }
  return 0;
}

OM_KERNEL int om_matmul_8_bit(const BatchMatMulParams *p, void *const *io) { return matmul_quantized(p, io, 1, 0); }

OM_KERNEL int om_matmul_16_bit(const BatchMatMulParams *p, void *const *io) { return matmul_quantized(p, io, 2, 0); }

OM_KERNEL int om_matmul_saturating_8_bit(const BatchMatMulParams *p, void *const *io) { return matmul_quantized(p, io, 1, 1); }

OM_KERNEL int om_matmul_saturating_16_bit(const BatchMatMulParams *p, void *const *io) { return matmul_quantized(p, io, 2, 1); }
