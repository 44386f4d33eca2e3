/* What a float front end does to each sample, four at a time. Each kernel overrides its namesake in portable/. */
#include <float.h>
#include <math.h>

#include "kernels/params/unary.h"
#include "kernels/portable/elementwise/broadcast.h"

static void frame_saturate(float *y, size_t count) {
  for (size_t i = 0; i < count; i++) y[i] = om_clamp_f32(y[i], -FLT_MAX, FLT_MAX);
}

/* With no activation, the clamp changes only infinities, and one sum shows whether four results hold any. */
#define OM_DSP_ARITHMETIC(kernel, operator)                                                                            \
  static void kernel##_run(const void *math, const void *as, const void *bs, void *out, size_t count) {                \
    const float *a = as, *b = bs;                                                                                      \
    float *y = out;                                                                                                    \
    (void)math;                                                                                                        \
    for (const float *const end = a + count / 4 * 4; a != end; a += 4, b += 4, y += 4) {                               \
      const float y0 = a[0] operator b[0], y1 = a[1] operator b[1], y2 = a[2] operator b[2], y3 = a[3] operator b[3];  \
      y[0] = y0, y[1] = y1, y[2] = y2, y[3] = y3;                                                                      \
      if (!(fabsf(y0 + y1 + y2 + y3) <= FLT_MAX)) frame_saturate(y, 4);                                                \
    }                                                                                                                  \
    for (size_t i = 0; i < count % 4; i++) y[i] = a[i] operator b[i];                                                  \
    frame_saturate(y, count % 4);                                                                                      \
  }                                                                                                                    \
  OM_KERNEL int kernel(const PlainBinary *p, void *const *io) {                                                        \
    return om_broadcast(&p->loop, &p->math, io, kernel##_run, sizeof(float), sizeof(float), sizeof(float));            \
  }

OM_DSP_ARITHMETIC(om_dsp_mul_f32, *)
OM_DSP_ARITHMETIC(om_dsp_div_f32, /)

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
