/* SOFTMAX and LOG_SOFTMAX of floats. io: input, output, which may be the same bytes. */
#include <math.h>

#include "kernels/portable/kernel.h"
#include "kernels/params/kernel_data.h"

/* The value whose product with `beta` is the highest. */
static inline float peak_logit(const float *x, int32_t size, float beta) {
  float peak = x[0];
  for (int32_t i = 1; i < size; ++i) peak = (beta < 0.0f ? x[i] < peak : x[i] > peak) ? x[i] : peak;
  return peak;
}

OM_KERNEL int om_softmax_f32(const SoftmaxParams *p, void *const *io) {
  const int32_t size = p->row_size;
  const float *x = io[0];
  float *out = io[1];
  for (int32_t row = 0; row < p->num_rows; ++row, x += size, out += size) {
    const float peak = peak_logit(x, size, p->beta);
    float total = 0.0f;
    for (int32_t i = 0; i < size; ++i) {
      out[i] = expf((x[i] - peak) * p->beta);
      total += out[i];
    }
    for (int32_t i = 0; i < size; ++i) out[i] /= total;
  }
  return 0;
}

OM_KERNEL int om_log_softmax_f32(const LogSoftmaxParams *p, void *const *io) {
  const int32_t size = p->row_size;
  const float *x = io[0];
  float *out = io[1];
  for (int32_t row = 0; row < p->num_rows; ++row, x += size, out += size) {
    const float peak = peak_logit(x, size, 1.0f);
    float total = 0.0f;
    for (int32_t i = 0; i < size; ++i) total += expf(x[i] - peak);
    const float log_total = logf(total);
    for (int32_t i = 0; i < size; ++i) out[i] = x[i] - peak - log_total;
  }
  return 0;
}
