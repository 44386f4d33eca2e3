/* Products of two batches of matrices. It overrides `om_matmul_8_bit`. */
#include "helium.h"
#include "kernels/portable/layers/matmul.h"
#include "cores/common/windows.h"

/* A widened row by the first four of `columns` widened columns. A missing one repeats the first. */
OM_HELIUM_INLINE OmVector four_column_acc(const void *row, const int16_t *column, int32_t depth,
                                          int32_t columns) {
  const void *c0 = column, *c1 = column + (columns > 1) * depth, *c2 = column + (columns > 2) * 2 * depth, *c3 = column + (columns > 3) * 3 * depth;
  uint32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;
  OM_FOR_VECTORS(depth, 8, {
    const OmVector x = om_load_s16x8(&row, n);
    s0 = om_dot_s16x8(s0, x, om_load_s16x8(&c0, n)), s1 = om_dot_s16x8(s1, x, om_load_s16x8(&c1, n));
    s2 = om_dot_s16x8(s2, x, om_load_s16x8(&c2, n)), s3 = om_dot_s16x8(s3, x, om_load_s16x8(&c3, n));
  });
  return om_vector_of(s0, s1, s2, s3);
}

OM_OUTLINE void matmul_row_values(const BatchMatMulParams *params, const int16_t *row,
                                  const int16_t *columns, void *out) {
  const BatchMatMulParams p = *params;
  const int32_t lowest = p.is_unsigned ? 0 : INT8_MIN;
  for (int32_t c = 0; c < p.right.lines; c += 4) {
    const OmVector steps = om_requantized(four_column_acc(row, columns + c * p.depth, p.depth,
                                                          p.right.lines - c), p.multiplier, p.shift);
    om_store_s8(&out, om_output_values(steps, p.output_offset, lowest, lowest + UINT8_MAX),
                p.right.lines - c);
  }
}

OM_KERNEL int om_helium_matmul_8_bit(const BatchMatMulParams *params, void *const *io) {
  const BatchMatMulParams p = *params;
  int16_t *const row = io[3], *const columns = row + p.depth;
  uint8_t *out = io[2];
  for (int32_t matrix = 0; matrix < p.matrices; matrix++) {
    for (int32_t c = 0; c < p.right.lines; c++) {
      matmul_widen(&p, &p.right, io[1], (size_t)(p.right.starts[matrix] + c * p.right.line_stride), 1, columns + c * p.depth);
    }
    for (int32_t line = 0; line < p.left.lines; line++, out += p.right.lines) {
      matmul_widen(&p, &p.left, io[0], (size_t)(p.left.starts[matrix] + line * p.left.line_stride), 1, row);
      matmul_row_values(params, row, columns, out);
    }
  }
  return 0;
}
