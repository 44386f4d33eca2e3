#include "kernels/portable/fixed_math.h"
#include "map.h"
#include "kernels/params/unary.h"

static inline int32_t leaky_relu_code(const LeakyReluQuantParams *p, int32_t x) {
  const int32_t centred = x + p->input_offset;
  /* Both sides are computed, as a branch on the sign would be mispredicted half of the time. */
  const int32_t above = om_rescale(om_max(centred, 0), p->identity_multiplier, p->identity_shift);
  const int32_t below = om_rescale(om_min(centred, 0), p->alpha_multiplier, p->alpha_shift);
  return om_output_code(above + below * p->alpha_sign, p->output_offset, INT16_MIN, INT16_MAX);
}

static inline int32_t abs_code(const RequantizeParams *p, int32_t x) {
  const int32_t centred = x + p->input_offset;
  const int32_t steps = om_rescale(om_max(centred, -centred), p->output_multiplier, p->output_shift);
  return om_output_code(steps, p->output_offset, INT16_MIN, INT16_MAX);
}

static inline int32_t rsqrt_code(const RequantizeParams *p, int32_t x) {
  const int32_t centred = x + p->input_offset, fraction_bits = 20;
  if (centred <= 0) return INT16_MAX;
  int32_t shift;
  const int32_t multiplier = om_inverse_sqrt(centred, &shift);
  const int32_t root = om_rescale(1, multiplier, shift + fraction_bits);
  const int32_t steps = om_rescale(root, p->output_multiplier, om_max(p->output_shift - fraction_bits, -31));
  return om_output_code(steps, p->output_offset, INT16_MIN, INT16_MAX);
}

OM_MAP(om_leaky_relu_s16, LeakyReluQuantMapParams, int16_t, int16_t, leaky_relu_code(&q.op, x))
OM_MAP(om_abs_s16, RequantizeMapParams, int16_t, int16_t, abs_code(&q.op, x))
OM_MAP(om_rsqrt_s16, RequantizeMapParams, int16_t, int16_t, rsqrt_code(&q.op, x))
