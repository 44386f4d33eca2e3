/* 8-bit BATCH_MATMUL of two activations. It overrides `om_matmul_8_bit`.
 *
 * The columns stay bytes, and take turns by the vector. The right operand's zero point multiplies each row's sum. */
#include "helium.h"
#include "cores/common/matmul.h"

OM_OUTLINE void om_helium_pack_columns(OmColumns *columns, const uint8_t *first) {
  const BatchMatMulParams *const p = columns->p;
  const int32_t depth = p->depth, stride = p->right.depth_stride, flip = columns->flip;
  /* A gather's offsets have 16 bits. */
  const int32_t gathered = stride <= UINT16_MAX / 7 ? depth & ~7 : 0;
  uint16_t places[8];
  for (int32_t k = 0; k < 8; k++) places[k] = (uint16_t)((uint32_t)k * (uint32_t)stride);
  const OmVector offsets = om_peek(places), flips = om_splat_s16x8((int16_t)-flip), ones = om_splat_s16x8(1);
  for (int32_t c = 0; c < 4; c++) {
    const uint8_t *const column = first + (c < columns->width ? c * p->right.line_stride : 0);
    char *const packed = columns->packed + 16 * c;
    uint32_t sum = (uint32_t)(depth * columns->right_offset);
    for (int32_t k = 0; k < gathered; k += 8) {
      const OmVector values = om_xor(om_gather_s8x8(column + k * stride, offsets), flips);
      void *to = packed + (k & ~15) * 4 + (k & 15);
      sum = om_dot_s16x8(sum, values, ones);
      om_store_s8x8(&to, values, OM_WHOLE);
    }
    for (int32_t k = gathered; k < depth; k++) {
      const int8_t value = (int8_t)(column[k * stride] ^ flip);
      sum += (uint32_t)value, packed[(k & ~15) * 4 + (k & 15)] = (char)value;
    }
    columns->starts[c] = (int32_t)sum * columns->left_offset;
  }
}

OM_OUTLINE void om_helium_multiply_rows(const OmColumns *columns, const char *row, int32_t rows, char *out) {
  const BatchMatMulParams p = *columns->p;
  const int32_t width = columns->width, right_offset = columns->right_offset, output_offset = columns->output_offset;
  const OmVector starts = om_peek(columns->starts), ones = om_splat_s8x16(1);
  for (ptrdiff_t line = 0; line < rows; line++) {
    const void *x = row + line * p.left.line_stride, *w = columns->packed;
    uint32_t a = 0, b = 0, c = 0, d = 0, total = 0;
    OM_FOR_VECTORS(p.depth, 16, {
      const OmVector values = om_load_s8x16(&x, n);
      a = om_dot_s8x16(a, values, om_load_s8x16(&w, OM_WHOLE)), b = om_dot_s8x16(b, values, om_load_s8x16(&w, OM_WHOLE));
      c = om_dot_s8x16(c, values, om_load_s8x16(&w, OM_WHOLE)), d = om_dot_s8x16(d, values, om_load_s8x16(&w, OM_WHOLE));
      total = om_dot_s8x16(total, values, ones);
    });
    const OmVector sums = om_plus(om_sum(om_vector_of(a, b, c, d), starts), (int32_t)total * right_offset);
    void *to = out + line * p.right.lines;
    om_store_s8(&to, om_output_values(om_requantized(sums, p.multiplier, p.shift), output_offset, INT8_MIN, INT8_MAX), width);
  }
}

OM_KERNEL int om_helium_matmul_8_bit(const BatchMatMulParams *p, void *const *io) {
  return om_run_matmul(p, io, om_helium_pack_columns, om_helium_multiply_rows);
}
