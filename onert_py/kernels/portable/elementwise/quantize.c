#include "map.h"
#include "quantize.h"
#include "kernels/params/unary.h"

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
