#include "kernels/portable/fixed_math.h"
#include "map.h"
#include "kernels/params/unary.h"

static inline int32_t leaky_relu_value(const LeakyReluQuantParams *p, int32_t x) {
  const int32_t centred = x + p->input_offset;
  const int32_t above = OM_SKIPS(centred < 0) ? 0 : om_requantize(om_max(centred, 0), p->identity_multiplier, p->identity_shift);
  const int32_t below = OM_SKIPS(centred >= 0) ? 0 : om_requantize(om_min(centred, 0), p->alpha_multiplier, p->alpha_shift);
  return om_output_value(above + below * p->alpha_sign, p->output_offset, INT16_MIN, INT16_MAX);
}

static inline int32_t abs_value(const RequantizeParams *p, int32_t x) {
  const int32_t centred = x + p->input_offset;
  const int32_t steps = om_requantize(om_max(centred, -centred), p->output_multiplier, p->output_shift);
  return om_output_value(steps, p->output_offset, INT16_MIN, INT16_MAX);
}

static inline int32_t rsqrt_value(const RequantizeParams *p, int32_t x) {
  const int32_t centred = x + p->input_offset, fraction_bits = 20;
  if (centred <= 0) return INT16_MAX;
  int32_t shift;
  const int32_t multiplier = om_inverse_sqrt(centred, &shift);
  const int32_t root = om_requantize(1, multiplier, shift + fraction_bits);
  const int32_t steps = om_requantize(root, p->output_multiplier,
                                      om_max(p->output_shift - fraction_bits, -31));
  return om_output_value(steps, p->output_offset, INT16_MIN, INT16_MAX);
}

OM_MAP(om_leaky_relu_s16, LeakyReluQuantMapParams, int16_t, int16_t, leaky_relu_value(&q.op, x))
OM_MAP(om_abs_s16, RequantizeMapParams, int16_t, int16_t, abs_value(&q.op, x))
OM_MAP(om_rsqrt_s16, RequantizeMapParams, int16_t, int16_t, rsqrt_value(&q.op, x))
