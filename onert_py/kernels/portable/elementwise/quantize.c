#include <string.h>

#include "map.h"
#include "kernels/params/unary.h"

/* x / scale, rounded half away from zero, as a quantized value in [low, high]. NaN gives the zero point. */
static inline int32_t quantized_value(const QuantizationParams *p, float x, int32_t low, int32_t high) {
  /* The magnitude is limited as bits: a float comparison before a conversion stops vectorization. */
  const int32_t infinity = 0x7F800000, two_to_the_17 = 0x48000000;
  float steps = om_quotient(x, p->scale);
  int32_t bits;
  memcpy(&bits, &steps, sizeof bits);
  const int32_t magnitude = bits & INT32_MAX;
  bits = (bits & INT32_MIN) | (om_min(magnitude, two_to_the_17) & -(int32_t)(magnitude <= infinity));
  memcpy(&steps, &bits, sizeof bits);
  const int32_t rounded = (int32_t)(2.0f * steps) - (int32_t)steps;
  return om_clamp(rounded + p->zero_point, low, high);
}

static inline int32_t requantized_value(const RequantizeParams *p, int32_t x) {
  const int32_t steps = om_requantize(x + p->input_offset, p->output_multiplier, p->output_shift);
  return om_output_value(steps, p->output_offset, p->quantized_activation_min, p->quantized_activation_max);
}

OM_MAP(om_quantize_s8, QuantizeMapParams, float, int8_t, quantized_value(&q.op, x, INT8_MIN, INT8_MAX))
OM_MAP(om_quantize_u8, QuantizeMapParams, float, uint8_t, quantized_value(&q.op, x, 0, UINT8_MAX))
OM_MAP(om_quantize_s16, QuantizeMapParams, float, int16_t, quantized_value(&q.op, x, INT16_MIN, INT16_MAX))
OM_MAP(om_dequantize_s16, QuantizeMapParams, int16_t, float, (float)(x - q.op.zero_point) * q.op.scale)
OM_MAP(om_requantize_16_to_8, RequantizeMapParams, int16_t, uint8_t, requantized_value(&q.op, x))
OM_MAP(om_requantize_16_to_16, RequantizeMapParams, int16_t, int16_t, requantized_value(&q.op, x))
OM_MAP(om_requantize_16_to_32, RequantizeMapParams, int16_t, int32_t, requantized_value(&q.op, x))
OM_MAP(om_requantize_32_to_8, RequantizeMapParams, int32_t, uint8_t, requantized_value(&q.op, x))
OM_MAP(om_requantize_32_to_16, RequantizeMapParams, int32_t, int16_t, requantized_value(&q.op, x))
