/* A float32 as its bits. */
#ifndef OM_FLOAT_BITS_H
#define OM_FLOAT_BITS_H

#include <stdint.h>

#define OM_SIGN_BIT UINT32_C(0x80000000)
#define OM_INFINITY_BITS UINT32_C(0x7F800000)

static inline uint32_t om_bits_of(float x) {
  const union { float real; uint32_t bits; } both = {x};
  return both.bits;
}

static inline float om_float_of(uint32_t bits) {
  const union { uint32_t bits; float real; } both = {bits};
  return both.real;
}

/* The bits of a finite float16 as those of a float32. It takes no FPU, so none can flush a small value. */
static inline uint32_t om_widened_half(uint32_t half) {
  uint32_t bits = half & 0x7FFF, exponent = bits ? 127 - 15 : 0;
  for (; bits && bits < 0x400; bits <<= 1) exponent--;
  return (half & 0x8000) << 16 | ((bits << 13) + (exponent << 23));
}

#endif
