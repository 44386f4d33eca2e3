/* RV32IM: plain C suits it, if the compiler keeps to the order written. */
#ifndef OM_RV32_H
#define OM_RV32_H

#include "cores/common/packed_layers.h"

/* Nothing is scheduled across it. GCC would hoist all of a tile's loads and products, and then spill them. */
#if defined(__GNUC__) && defined(__riscv)
#define OM_IN_ORDER(a, b) __asm__ volatile("" ::"r"(a), "r"(b) : "memory")
#else
#define OM_IN_ORDER(a, b) (void)0
#endif

#define OM_RV32_INLINE OM_INLINE_IF_OPTIMIZED

/* Four channels' accumulators, which wrap. */
typedef struct {
  uint32_t a, b, c, d;
} OmFourAccumulators;

/* Products go in pairs, so that neither is needed by the very next instruction. */
OM_RV32_INLINE void om_add_products(uint32_t *first, uint32_t *second, int32_t x0, int32_t w0, int32_t x1, int32_t w1) {
  *first += (uint32_t)(x0 * w0), *second += (uint32_t)(x1 * w1);
  OM_IN_ORDER(*first, *second);
}

/* The quantized value of a sum that has its bias. The constants are those of common/requantization.py. */
OM_RV32_INLINE int32_t om_rv32_requantize(uint32_t sum, int32_t multiplier, int32_t offset, int32_t shift,
                                          FlooredClamp clamp) {
  const int32_t doubled = (int32_t)(2 * sum);
  if (doubled < clamp.sum_floor) return clamp.min;
  const int32_t high = (int32_t)((int64_t)doubled * multiplier >> 32) + (int32_t)((uint32_t)doubled * (uint32_t)multiplier >> 31);
  int32_t quantized = (high + (doubled >> 31) + offset) >> shift;
  if (quantized < clamp.min) return clamp.min;
  if (quantized > clamp.max) quantized = clamp.max;
  return quantized;
}

#endif
