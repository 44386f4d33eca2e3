/* MAC16's accumulator, and its sum of 16-bit values by 8-bit weights. */
#ifndef OM_MAC16_H
#define OM_MAC16_H

#include "xtensa.h"

/* The 40-bit accumulator, over 256. */
#define OM_MAC16_READ(sum, spare) "rsr.acclo " sum "\n rsr.acchi " spare "\n ssai 8\n src " sum ", " spare ", " sum "\n"
/* A count of words is below 2**16. */
#define OM_MAC16_CLEAR(count) "mul.aa.hh " count ", " count "\n"

OM_INLINE uint32_t mac16_products(uint32_t a, uint32_t b) {
  return (uint32_t)(xtensa_half(a, 0) * xtensa_half(b, 0) / 256 + xtensa_half(a, 1) * xtensa_half(b, 1) / 256);
}

OM_INLINE uint32_t mac16_dot_s16(const OmAnyWord *row, const uint32_t *w, int32_t words) {
  uint32_t sum = 0;
#if OM_XTENSA
  uint32_t second;
  __asm__ volatile("addi %[row], %[row], -4\n ldinc m0, %[row]\n" OM_MAC16_CLEAR("%[words]")
                   "loopnez %[words], 1f\n"
                   "l32i %[second], %[w], 0\n addi %[w], %[w], 4\n slli %[first], %[second], 8\n"
                   "and %[first], %[first], %[mask]\n and %[second], %[second], %[mask]\n"
                   "mula.da.ll.ldinc m1, %[row], m0, %[first]\n mula.da.hh.ldinc m0, %[row], m0, %[first]\n"
                   "mula.da.ll m1, %[second]\n mula.da.hh m1, %[second]\n"
                   "1:" OM_MAC16_READ("%[first]", "%[w]")
                   : [first] "=&r"(sum), [second] "=&r"(second), [row] "+&r"(row), [w] "+&r"(w)
                   : [words] "r"(words), [mask] "r"(OM_HIGH_BYTES)
                   : OM_MAC16_CLOBBERS);
#else
  for (int32_t i = 0; i < 2 * words; i++) sum += mac16_products(row[i], xtensa_weight_pair(w[i / 2], i % 2));
#endif
  return sum;
}

/* Returns the cursor for mac16_next_dot. */
OM_INLINE const OmAnyWord *mac16_first_row(const OmAnyWord *rows, const OmAnyWord *widened) {
#if OM_XTENSA
  rows--, widened--;
  __asm__ volatile("ldinc m0, %0\n ldinc m2, %1\n ldinc m1, %0" : "+r"(rows), "+r"(widened) : : "memory");
#else
  (void)widened;
#endif
  return rows;
}

/* With widened weights: one instruction for each product. No load is needed by the very next instruction. */
OM_INLINE uint32_t mac16_next_dot(const OmAnyWord **row, const OmAnyWord *widened, int32_t words) {
  uint32_t sum = 0;
#if OM_XTENSA
  __asm__ volatile(OM_MAC16_CLEAR("%[words]")
                   "loopnez %[words], 1f\n"
                   "mula.dd.ll.ldinc m3, %[w], m0, m2\n mula.dd.hh.ldinc m0, %[row], m0, m2\n"
                   "mula.dd.ll.ldinc m2, %[w], m1, m3\n mula.dd.hh.ldinc m1, %[row], m1, m3\n"
                   "1:" OM_MAC16_READ("%[sum]", "%[w]")
                   : [sum] "=&r"(sum), [row] "+&r"(*row), [w] "+&r"(widened)
                   : [words] "r"(words)
                   : OM_MAC16_CLOBBERS);
#else
  for (words *= 2; words > 0; words--) sum += mac16_products(*(*row)++, *widened++);
#endif
  return sum;
}

#endif
