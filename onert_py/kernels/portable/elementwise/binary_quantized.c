/* Broadcasting arithmetic on quantized values. */
#include "binary_quantized.h"

#define OM_QUANTIZED(kernel, Type, result) \
  OM_BINARY(kernel, QuantizedBinary, ArithmeticQuantParams, Type, Type, binary_value(&m, result))
#define OM_PRELU(kernel, Type, Alpha, low, high) \
  OM_BINARY(kernel, QuantizedPrelu, PreluParams, Type, Alpha,                                                \
            om_output_value(prelu(&m, a, b), m.output_offset, low, high))

static inline int32_t prelu(const PreluParams *m, int32_t x, int32_t alpha) {
  const int32_t centred = x + m->input_offset;
  const int32_t below = wrapping_product(om_min(centred, 0), alpha + m->alpha_offset);
  return (OM_SKIPS(centred < 0) ? 0 : om_requantize(om_max(centred, 0), m->above_multiplier, m->above_shift)) +
         (OM_SKIPS(centred >= 0) ? 0 : om_requantize(below, m->below_multiplier, m->below_shift));
}

OM_QUANTIZED(om_add_s8, int8_t, first_term(&m, a) + second_term(&m, b))
OM_QUANTIZED(om_add_u8, uint8_t, first_term(&m, a) + second_term(&m, b))
OM_QUANTIZED(om_add_s16, int16_t, first_term(&m, a) + second_term(&m, b))

OM_QUANTIZED(om_sub_s8, int8_t, first_term(&m, a) - second_term(&m, b))
OM_QUANTIZED(om_sub_u8, uint8_t, first_term(&m, a) - second_term(&m, b))
OM_QUANTIZED(om_sub_s16, int16_t, first_term(&m, a) - second_term(&m, b))

OM_QUANTIZED(om_mul_s8, int8_t, centred_product(&m, a, b))
OM_QUANTIZED(om_mul_u8, uint8_t, centred_product(&m, a, b))
OM_QUANTIZED(om_mul_s16, int16_t, centred_product(&m, a, b))

OM_QUANTIZED(om_squared_difference_s8, int8_t, squared_difference(&m, a, b))
OM_QUANTIZED(om_squared_difference_u8, uint8_t, squared_difference(&m, a, b))
OM_QUANTIZED(om_squared_difference_s16, int16_t, squared_difference(&m, a, b))

OM_PRELU(om_prelu_s8, int8_t, int8_t, INT8_MIN, INT8_MAX)
OM_PRELU(om_prelu_u8, uint8_t, uint8_t, 0, UINT8_MAX)
OM_PRELU(om_prelu_s16, int16_t, int16_t, INT16_MIN, INT16_MAX)
OM_PRELU(om_prelu_s16_s8, int16_t, int8_t, INT16_MIN, INT16_MAX)
