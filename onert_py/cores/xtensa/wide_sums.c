/* Layers of int16 values with 64-bit sums, on MAC16. A product with an int16 weight takes one instruction. */
#include "cores/common/wide_sums.h"
#include "mac16.h"

#if OM_XTENSA
/* A product needs 31 bits, and the accumulator has 40. */
#define OM_PRODUCTS_PER_ACCUMULATOR 256

#define OM_WIDE_BLOCK_START "mula.dd.ll.ldinc m1, %[x], m0, m2\n mula.dd.hh.ldinc m3, %[w], m0, m2\n"

/* The last block goes by itself, so that nothing is loaded past it. */
OM_OUTLINE int64_t mac16_wide_dot(const OmAnyHalf *values, const void *weights, int32_t count) {
  uintptr_t x = (uintptr_t)values - 4, w = (uintptr_t)weights - 4;
  int64_t sum = 0;
  for (; count > 0; count -= OM_PRODUCTS_PER_ACCUMULATOR) {
    const int32_t blocks = (om_min(count, OM_PRODUCTS_PER_ACCUMULATOR) >> 2) - 1;
    uint32_t low, high;
    __asm__ volatile("ldinc m0, %[x]\n ldinc m2, %[w]\n mul.aa.hh %[blocks], %[blocks]\n loopnez %[blocks], 1f\n"
                     OM_WIDE_BLOCK_START "mula.dd.ll.ldinc m0, %[x], m1, m3\n mula.dd.hh.ldinc m2, %[w], m1, m3\n"
                     "1:" OM_WIDE_BLOCK_START "mula.dd.ll m1, m3\n mula.dd.hh m1, m3\n rsr.acclo %[low]\n rsr.acchi %[high]"
                     : [low] "=&r"(low), [high] "=&r"(high), [x] "+&r"(x), [w] "+&r"(w)
                     : [blocks] "r"(blocks)
                     : OM_MAC16_CLOBBERS);
    sum += (int64_t)(int8_t)high * (INT64_C(1) << 32) + low;
  }
  return sum;
}

OM_INLINE void mac16_wide_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
  sums[0] = mac16_wide_dot(x, first, values);
  sums[1] = second == first ? 0 : mac16_wide_dot(x, second, values);
}
#else
#define mac16_wide_dots om_plain_wide_dots
#endif

OM_OUTLINE int64_t mac16_byte_dot(const void *values, const void *weights, int32_t count) {
  const OmAnyWord *const x = (const OmAnyWord *)values;
  int64_t sum = 0;
  for (int32_t at = 0; at < count; at += OM_WIDE_PART)
    sum += (int32_t)mac16_dot_s16(x + (at >> 1), (const uint32_t *)weights + (at >> 2), om_min(count - at, OM_WIDE_PART) >> 2);
  return sum;
}

OM_INLINE void mac16_byte_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
  sums[0] = mac16_byte_dot(x, first, values);
  sums[1] = second == first ? 0 : mac16_byte_dot(x, second, values);
}

OM_WIDE_TILES(om_mac16_wide_tiles_s16, 2, mac16_wide_dots, xtensa_copy)
OM_WIDE_TILES(om_mac16_wide_tiles_s8, 1, mac16_byte_dots, xtensa_copy)
