/* 8-bit BATCH_MATMUL of two activations with MAC16. It overrides `om_matmul_8_bit`.
 *
 * Scratch holds four columns as int16, less their zero point, and then a row whose values are the high bytes of
 * int16. The first group of four takes what is over a multiple of four, and its other values meet zeros. */
#include "cores/common/doubled_sums.h"
#include "mac16.h"

OM_OUTLINE void mac16_pack_columns(OmColumns *columns, const uint8_t *first) {
  const BatchMatMulParams *const p = columns->p;
  const int32_t stride = p->right.depth_stride, depth = p->depth, odd = ((depth - 1) & 3) + 1, padded = depth + 4 - odd;
  const int32_t scale = 1 + om_folds_sums(p), flip = columns->flip ^ 0x80, bias = (columns->right_offset - 128) * scale;
  OmAnyHalf *to = (OmAnyHalf *)(void *)columns->packed;
  for (int32_t c = 0; c < 4; c++, to += padded) {
    const uint8_t *const column = first + (c < columns->width ? c * p->right.line_stride : 0);
    int32_t sum = 0;
    to[1] = to[2] = to[3] = 0;
    for (int32_t k = 0; k < depth; k++) sum += to[k < odd ? k : k + 4 - odd] = (int16_t)((column[k * stride] ^ flip) * scale + bias);
    columns->starts[c] = sum * columns->left_offset;
  }
  memset(to, 0, 2 * (size_t)padded);
}

OM_INLINE void mac16_raise_group(char *to, const char *x) { to[1] = x[0], to[3] = x[1], to[5] = x[2], to[7] = x[3]; }

OM_OUTLINE void mac16_multiply_rows(const OmColumns *columns, const char *x, int32_t rows, char *out) {
  const BatchMatMulParams *const p = columns->p;
  const int32_t groups = (p->depth + 3) >> 2, odd = p->depth + 4 - 4 * groups;
  const int32_t multiplier = p->multiplier, shift = om_folded_shift(columns), offset = om_folded_offset(columns, shift);
  OmAnyWord *const row = (OmAnyWord *)(void *)columns->packed + 8 * groups;
  for (ptrdiff_t line = 0; line < rows; line++) {
    const char *from = x + line * p->left.line_stride;
    char *to = (char *)row, *const outputs = out + line * p->right.lines;
    int32_t sums[4];
    mac16_raise_group(to, from);
    for (from += odd; (to += 8) != (char *)(row + 2 * groups); from += 4) mac16_raise_group(to, from);
    row[2 * groups] = row[0];
    const OmAnyWord *column = mac16_first_row((const OmAnyWord *)(const void *)columns->packed, row);
#define OM_NEXT_SUM(c) sums[c] = (int32_t)(mac16_next_dot(&column, row, groups) + (uint32_t)columns->starts[c])
    OM_NEXT_SUM(0), OM_NEXT_SUM(1), OM_NEXT_SUM(2), OM_NEXT_SUM(3);
    if (OM_SELDOM(!shift)) {
      om_store_unfolded_sums(columns, sums, outputs);
      continue;
    }
    for (size_t c = 0; c < 4; c++) om_set(outputs, c, om_folded_sum(sums[c], multiplier, offset, shift), OM_S8);
  }
}

OM_KERNEL int om_mac16_matmul_8_bit(const BatchMatMulParams *p, void *const *io) {
  return om_run_matmul(p, io, mac16_pack_columns, mac16_multiply_rows);
}
