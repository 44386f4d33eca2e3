/* What a float front end does to each sample, four at a time. Each kernel overrides its namesake in portable/. */
#include "kernels/params/unary.h"
#include "kernels/portable/kernel.h"

/* The zero point is 0. */
OM_KERNEL int om_dsp_dequantize_s16(const QuantizeMapParams *p, void *const *io) {
  const int16_t *x = io[0];
  const float scale = p->op.scale;
  float *y = io[1];
  for (const int16_t *const end = x + p->count / 4 * 4; x != end; x += 4, y += 4) {
    const float a = x[0], b = x[1], c = x[2], d = x[3];
    y[0] = a * scale, y[1] = b * scale, y[2] = c * scale, y[3] = d * scale;
  }
  for (int32_t i = 0; i < p->count % 4; i++) y[i] = (float)x[i] * scale;
  return 0;
}
