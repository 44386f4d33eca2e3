/* Broadcasting operators that need no requantization. */
#include <math.h>

#include "broadcast.h"

#define OM_PLAIN(kernel, Type, result) \
  OM_BINARY(kernel, PlainBinary, BinaryArithmeticBroadcastParams, Type, Type, result)

static inline float activate_f32(const BinaryArithmeticBroadcastParams *m, float x) {
  return om_activate_f32(x, m->float_activation_min, m->float_activation_max);
}

/* Integers are computed unsigned, so that an overflow wraps. */
static inline int32_t activate_s32(const BinaryArithmeticBroadcastParams *m, uint32_t x) {
  return om_clamp((int32_t)x, m->int32_activation_min, m->int32_activation_max);
}

/* It has no branch, so that it vectorizes. */
static inline float prelu_f32(float x, float alpha) {
  const float below = x < 0 ? x : 0;
  return (x < 0 ? 0 : x) + below * alpha;
}

OM_PLAIN(om_add_f32, float, activate_f32(&m, a + b))
OM_PLAIN(om_sub_f32, float, activate_f32(&m, a - b))
OM_PLAIN(om_mul_f32, float, activate_f32(&m, a * b))
OM_PLAIN(om_div_f32, float, activate_f32(&m, a / b))
OM_PLAIN(om_squared_difference_f32, float, (a - b) * (a - b))
OM_PLAIN(om_pow_f32, float, powf(a, b))
OM_PLAIN(om_prelu_f32, float, prelu_f32(a, b))

OM_PLAIN(om_add_s32, int32_t, activate_s32(&m, (uint32_t)a + (uint32_t)b))
OM_PLAIN(om_sub_s32, int32_t, activate_s32(&m, (uint32_t)a - (uint32_t)b))
OM_PLAIN(om_mul_s32, int32_t, activate_s32(&m, (uint32_t)a * (uint32_t)b))
/* The divisor is positive. */
OM_PLAIN(om_div_s32, int32_t, activate_s32(&m, (uint32_t)(a / b)))

OM_PLAIN(om_maximum_f32, float, a > b ? a : b)
OM_PLAIN(om_maximum_s8, int8_t, a > b ? a : b)
OM_PLAIN(om_maximum_u8, uint8_t, a > b ? a : b)
OM_PLAIN(om_maximum_s16, int16_t, a > b ? a : b)
OM_PLAIN(om_maximum_s32, int32_t, a > b ? a : b)

OM_PLAIN(om_minimum_f32, float, a < b ? a : b)
OM_PLAIN(om_minimum_s8, int8_t, a < b ? a : b)
OM_PLAIN(om_minimum_u8, uint8_t, a < b ? a : b)
OM_PLAIN(om_minimum_s16, int16_t, a < b ? a : b)
OM_PLAIN(om_minimum_s32, int32_t, a < b ? a : b)
