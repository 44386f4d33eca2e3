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

#endif
