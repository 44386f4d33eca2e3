/* A SOFTMAX whose output has any scale. */
#ifndef OM_SHARES_H
#define OM_SHARES_H

#include <math.h>

#include "kernels/portable/kernel.h"

static inline int32_t om_share_in_steps(int32_t exponential, float total, float scale) {
  return (int32_t)om_clamp_f32(roundf(om_quotient(om_quotient((float)exponential, total), scale)), 0.0f, 255.0f);
}

#endif
