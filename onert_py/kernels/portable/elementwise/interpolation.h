#ifndef OM_INTERPOLATION_H
#define OM_INTERPOLATION_H

#include "kernels/portable/kernel.h"

/* The value between 513 samples, for x in the range of int16_t: `interpolated` in ops/elementwise/lookup.py. */
static inline int32_t om_interpolated(const int16_t *table, int32_t x) {
  const int16_t *segment = table + 256 + (x >> 7);
  const int16_t rise = (int16_t)(segment[1] - segment[0]);
  return (int16_t)(segment[0] + ((rise * (x & 127) + 64) >> 7));
}

#endif
