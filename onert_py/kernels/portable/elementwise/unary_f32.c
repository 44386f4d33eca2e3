#include <math.h>

#include "kernels/portable/recurrent/gates_f32.h"
#include "map.h"
#include "kernels/params/unary.h"

static inline float sign_of(float x) { return x > 0.0f ? 1.0f : x < 0.0f ? -1.0f : x; }

static inline float gelu_by_tanh(float x) {
  return 0.5f * x * (1.0f + om_gate_tanh(0.797884561f * (x + 0.044715f * x * x * x)));
}

OM_MAP(om_abs_f32, MapParams, float, float, fabsf(x))
OM_MAP(om_ceil_f32, MapParams, float, float, ceilf(x))
OM_MAP(om_clamp_each_f32, ClampMapParams, float, float,
       om_activate_f32(x, q.op.activation_min, q.op.activation_max))
OM_MAP(om_cos_f32, MapParams, float, float, cosf(x))
OM_MAP(om_elu_f32, MapParams, float, float, x < 0.0f ? expm1f(x) : x)
OM_MAP(om_erf_f32, MapParams, float, float, erff(x))
OM_MAP(om_erfc_f32, MapParams, float, float, erfcf(x))
OM_MAP(om_exp_f32, MapParams, float, float, expf(x))
OM_MAP(om_floor_f32, MapParams, float, float, floorf(x))
OM_MAP(om_gelu_by_tanh_f32, MapParams, float, float, gelu_by_tanh(x))
OM_MAP(om_gelu_f32, MapParams, float, float, 0.5f * x * erfcf(x * -0.707106781f))
OM_MAP(om_hard_swish_f32, MapParams, float, float, x * om_activate_f32(x + 3.0f, 0.0f, 6.0f) / 6.0f)
OM_MAP(om_leaky_relu_f32, LeakyReluMapParams, float, float, x * (x > 0.0f ? 1.0f : q.op.alpha))
OM_MAP(om_log_f32, MapParams, float, float, logf(x))
OM_MAP(om_logistic_f32, MapParams, float, float, 1.0f / (1.0f + expf(-x)))
OM_MAP(om_neg_f32, MapParams, float, float, -x)
OM_MAP(om_round_f32, MapParams, float, float, rintf(x))
OM_MAP(om_rsqrt_f32, MapParams, float, float, 1.0f / sqrtf(x))
OM_MAP(om_sign_f32, MapParams, float, float, sign_of(x))
OM_MAP(om_sin_f32, MapParams, float, float, sinf(x))
OM_MAP(om_sqrt_f32, MapParams, float, float, sqrtf(x))
OM_MAP(om_square_f32, MapParams, float, float, x * x)
OM_MAP(om_tanh_f32, MapParams, float, float, om_gate_tanh(x))
