/* What the front end's kernels share with their overrides. */
#ifndef OM_SIGNAL_BITS_H
#define OM_SIGNAL_BITS_H

#include "kernels/portable/kernel.h"

static inline int32_t signal_bit_length(uint32_t x) {
#if defined(__GNUC__) && __SIZEOF_INT__ == 4
  return x ? 32 - __builtin_clz(x) : 0;
#else
  int32_t bits = 0;
  for (int32_t half = 16; half; half /= 2) {
    if (x >> (bits + half)) bits += half;
  }
  return bits + (x != 0);
#endif
}

/* The shift that scales a frame, from all the bits of its magnitudes. The mask drops -32768, as the library's 16-bit
 * magnitude does. */
static inline int32_t micro_scale_bits(uint32_t seen) { return 15 - signal_bit_length(seen & INT16_MAX); }

#endif
