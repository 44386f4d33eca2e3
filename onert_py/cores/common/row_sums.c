/* SUM and MEAN along the last axis, as in a layer norm. io: input, output. */
#include "cores/common/params/row_sums.h"
#include "folded.h"

OM_INLINE int32_t om_add_four_values(int32_t sum, const char *x, OmOutputs type) {
#if OM_HAS_SIMD32 && defined(__ARM_FEATURE_UNALIGNED)
  if (type != OM_S16) {
    uint32_t word;
    memcpy(&word, x, 4);
    /* The sum of the bytes' distances from 0. Signed ones are first raised by 128. */
    __asm__("usada8 %0, %1, %2, %0" : "+r"(sum) : "r"(type == OM_S8 ? word ^ 0x80808080u : word), "r"(0));
    return type == OM_S8 ? sum - 512 : sum;
  }
#endif
  return sum + om_get(x, 0, type) + om_get(x, 1, type) + om_get(x, 2, type) + om_get(x, 3, type);
}

OM_INLINE int om_row_sums(const RowSums *p, void *const *io, OmOutputs type) {
  const size_t size = om_size_of(type), length = (size_t)p->length;
  const char *x = (const char *)io[0];
  for (size_t row = 0; row < (size_t)p->rows; row++) {
    int32_t sum = p->input_offset;
    for (const char *const end = x + length / 8 * 8 * size; x != end; x += 8 * size) {
      sum = om_add_four_values(om_add_four_values(sum, x, type), x + 4 * size, type);
    }
    for (const char *const end = x + length % 8 * size; x != end; x += size) sum += om_get(x, 0, type);
    om_set((char *)io[1], row, om_saturated(om_folded(p->factor, om_clamp(sum, -p->limit, p->limit)), type), type);
  }
  return 0;
}

OM_KERNEL int om_folded_row_sums_s8(const RowSums *p, void *const *io) { return om_row_sums(p, io, OM_S8); }
OM_KERNEL int om_folded_row_sums_u8(const RowSums *p, void *const *io) { return om_row_sums(p, io, OM_U8); }
OM_KERNEL int om_folded_row_sums_s16(const RowSums *p, void *const *io) { return om_row_sums(p, io, OM_S16); }
