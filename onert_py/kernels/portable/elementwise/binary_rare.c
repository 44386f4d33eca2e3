/* Broadcasting operators that networks use seldom: division, and arithmetic on the int64 indices of PyTorch. */
#include <math.h>

#include "broadcast.h"
#include "kernels/portable/bytes.h"
#include "kernels/portable/fixed_math.h"
#include "kernels/params/rare_binary.h"

/* io: divisors. It runs first, so the kernels below never meet a zero. */
OM_KERNEL int om_check_divisors(const DivisorsParams *p, void *const *io) {
  for (size_t i = 0; i < (size_t)p->count; i++) {
    if (!om_read_integer(io[0], i, p->size, 0)) return 1;
  }
  return 0;
}

static inline int64_t rare_activate(const BinaryArithmeticBroadcastParams *m, int64_t x) {
  return x < m->int64_activation_min ? m->int64_activation_min : x > m->int64_activation_max ? m->int64_activation_max : x;
}

/* Dividing the lowest number by -1 wraps, where C would trap. Division is done at the operands' own width. */
#define RARE_QUOTIENT(a, b) ((b) == -1 ? (int64_t)(0 - (uint64_t)(a)) : (int64_t)((a) / (b)))
#define RARE_REMAINDER(a, b) ((b) == -1 ? 0 : (a) % (b))
#define RARE_ROUNDS_UP(a, b) (RARE_REMAINDER(a, b) && ((a) < 0) != ((b) < 0))

#define RARE_BINARY(kernel, Type, result) \
  OM_BINARY(kernel, PlainBinary, BinaryArithmeticBroadcastParams, Type, Type, result)

RARE_BINARY(om_add_s64, int64_t, rare_activate(&m, (int64_t)((uint64_t)a + (uint64_t)b)))
RARE_BINARY(om_sub_s64, int64_t, rare_activate(&m, (int64_t)((uint64_t)a - (uint64_t)b)))
RARE_BINARY(om_mul_s64, int64_t, rare_activate(&m, (int64_t)((uint64_t)a * (uint64_t)b)))
RARE_BINARY(om_maximum_s64, int64_t, a > b ? a : b)
RARE_BINARY(om_minimum_s64, int64_t, a < b ? a : b)
RARE_BINARY(om_squared_difference_s32, int32_t, ((uint32_t)a - (uint32_t)b) * ((uint32_t)a - (uint32_t)b))
RARE_BINARY(om_atan2_f32, float, atan2f(a, b))

RARE_BINARY(om_any_div_s32, int32_t, rare_activate(&m, (int32_t)RARE_QUOTIENT(a, b)))
RARE_BINARY(om_any_div_s64, int64_t, rare_activate(&m, RARE_QUOTIENT(a, b)))
RARE_BINARY(om_floor_div_s32, int32_t, RARE_QUOTIENT(a, b) - RARE_ROUNDS_UP(a, b))
RARE_BINARY(om_floor_div_s64, int64_t, RARE_QUOTIENT(a, b) - RARE_ROUNDS_UP(a, b))
RARE_BINARY(om_floor_mod_s32, int32_t, RARE_REMAINDER(a, b) + (RARE_ROUNDS_UP(a, b) ? b : 0))
RARE_BINARY(om_floor_mod_s64, int64_t, RARE_REMAINDER(a, b) + (RARE_ROUNDS_UP(a, b) ? b : 0))

/* The remainder has the divisor's sign. */
static inline float rare_floor_mod(float a, float b) {
  const float rest = fmodf(a, b);
  return rest == 0 ? copysignf(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

RARE_BINARY(om_floor_div_f32, float, floor((double)a / (double)b))
RARE_BINARY(om_floor_mod_f32, float, rare_floor_mod(a, b))

/* `div_quantized` of ops/elementwise/division.py. */
static int32_t rare_divide_values(const ArithmeticQuantParams *m, int32_t a, int32_t b) {
  const int32_t divisor = b + m->input2_offset, sign = divisor < 0 ? -1 : 1, dividend = (a + m->input1_offset) * sign;
  const int32_t low = m->quantized_activation_min, high = m->quantized_activation_max;
  if (!divisor) return om_clamp(dividend > 0 ? high : dividend < 0 ? low : m->output_offset, low, high);
  const int32_t bits = om_bit_length((uint64_t)(divisor * sign));
  const int32_t inverse = om_one_over_one_plus((int32_t)(((uint32_t)(divisor * sign) << (32 - bits)) - 0x80000000u));
  const int32_t headroom = 31 - om_bit_length((uint64_t)(dividend < 0 ? ~dividend : dividend));
  const int32_t quotient = om_doubling_high_multiply((int32_t)((uint32_t)dividend << headroom), inverse);
  const int32_t right = om_clamp(bits - 1 + headroom - m->output_shift, 0, 32);
  const int32_t product = om_doubling_high_multiply(quotient, m->output_multiplier);
  const int32_t steps = right == 32 ? !dividend : om_rounding_shift_right(product, right);
  return om_output_value(steps, m->output_offset, low, high);
}

OM_BINARY(om_div_s8, QuantizedBinary, ArithmeticQuantParams, int8_t, int8_t, rare_divide_values(&m, a, b))
OM_BINARY(om_div_u8, QuantizedBinary, ArithmeticQuantParams, uint8_t, uint8_t, rare_divide_values(&m, a, b))
OM_BINARY(om_div_s16, QuantizedBinary, ArithmeticQuantParams, int16_t, int16_t, rare_divide_values(&m, a, b))

#undef RARE_QUOTIENT
#undef RARE_REMAINDER
#undef RARE_ROUNDS_UP
#undef RARE_BINARY
