#include <math.h>

#include "map.h"
#include "kernels/params/unary.h"

/* The two volatiles keep a compiler from fusing or regrouping the operations, which would round otherwise. */
static inline float fake_quantized(const FakeQuantParams *p, float x) {
  const volatile float above_min = om_clamp_f32(x, p->nudged_min, p->nudged_max) - p->nudged_min;
  const volatile float rounded = roundf(above_min * p->inverse_scale) * p->scale;
  return rounded + p->nudged_min;
}

OM_MAP(om_fake_quant, FakeQuantMapParams, float, float, fake_quantized(&q.op, x))
