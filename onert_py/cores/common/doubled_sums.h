/* The requantization of an 8-bit BATCH_MATMUL whose columns are widened, which can double them for nothing. */
#ifndef OM_DOUBLED_SUMS_H
#define OM_DOUBLED_SUMS_H

#include "folded.h"
#include "matmul.h"

/* Twice the sum of so many products fits in 32 bits. */
#define OM_MOST_DOUBLED_PRODUCTS (1 << 14)

/* Whether the sums take the folded requantization, for which they are doubled. */
OM_INLINE int om_folds_sums(const BatchMatMulParams *p) { return p->shift < 0 && p->shift >= -22 && p->depth <= OM_MOST_DOUBLED_PRODUCTS; }

/* It is 0 if the sums must go to `om_store_unfolded_sums`. */
OM_INLINE int32_t om_folded_shift(const OmColumns *columns) { return om_folds_sums(columns->p) && columns->width == 4 ? -columns->p->shift : 0; }

OM_INLINE int32_t om_folded_offset(const OmColumns *columns, int32_t shift) { return shift ? (2 * columns->output_offset + 1) * (1 << (shift - 1)) : 0; }

OM_INLINE int32_t om_folded_sum(int32_t doubled, int32_t multiplier, int32_t offset, int32_t shift) {
  return om_saturated((om_add_high_word(offset, doubled, multiplier, 1) + (doubled >> 31)) >> shift, OM_S8);
}

OM_OUTLINE void om_store_unfolded_sums(const OmColumns *columns, const int32_t *sums, char *out) {
  const BatchMatMulParams *const p = columns->p;
  for (int32_t c = 0; c < columns->width; c++) {
    const int32_t scaled = om_requantize(sums[c] >> om_folds_sums(p), p->multiplier, p->shift);
    out[c] = (char)om_output_value(scaled, columns->output_offset, INT8_MIN, INT8_MAX);
  }
}

#endif
