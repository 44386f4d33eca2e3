#include <math.h>

#include "kernels/portable/fixed_math.h"
#include "kernels/params/kernel_data.h"
#include "kernels/params/ops_normalization.h"
#include "kernels/params/normalization.h"

static inline float sum_of_squares(const float *x, int32_t size) {
  float total = 0.0f;
  for (int32_t i = 0; i < size; ++i) total += x[i] * x[i];
  return total;
}

/* io: input, output, which may be the same bytes. */
OM_KERNEL int om_l2_normalization_f32(const L2NormalizationParams *p, void *const *io) {
  const int32_t size = p->row_size;
  const float *x = io[0];
  float *out = io[1];
  for (int32_t row = 0; row < p->num_rows; ++row, x += size, out += size) {
    const float norm = om_clamp_f32(sqrtf(sum_of_squares(x, size)), p->epsilon, INFINITY);
    for (int32_t i = 0; i < size; ++i) out[i] = x[i] / norm;
  }
  return 0;
}

/* io: input, output, which may be the same bytes. The output has seven fraction bits. */
OM_KERNEL int om_l2_normalization_s8(const L2NormalizationParams *p, void *const *io) {
  const int32_t size = p->row_size, offset = p->input_offset;
  const int8_t *x = io[0];
  int8_t *out = io[1];
  for (int32_t row = 0; row < p->num_rows; ++row, x += size, out += size) {
    int32_t total = 0, shift;
    for (int32_t i = 0; i < size; ++i) total += (x[i] + offset) * (x[i] + offset);
    const int32_t multiplier = om_inverse_sqrt(total, &shift);
    for (int32_t i = 0; i < size; ++i) {
      out[i] = (int8_t)om_clamp(om_requantize(x[i] + offset, multiplier, shift + 7), INT8_MIN, INT8_MAX);
    }
  }
  return 0;
}

/* io: input, output. */
OM_KERNEL int om_local_response_normalization_f32(const LocalResponseNormalizationParams *p,
                                                  void *const *io) {
  const int32_t size = p->row_size;
  const float *x = io[0];
  float *out = io[1];
  for (int32_t row = 0; row < p->num_rows; ++row, x += size, out += size) {
    for (int32_t i = 0; i < size; ++i) {
      const int32_t start = om_max(i - p->radius, 0), stop = om_min(i + p->radius + 1, size);
      out[i] = x[i] * powf(p->bias + p->alpha * sum_of_squares(x + start, stop - start), -p->beta);
    }
  }
  return 0;
}

/* The means of `x - pivot` and of its square. An image has too many pixels to sum in float, and a chip is
 * slow in double, so only the sums of blocks are added in that. */
static void moments_about(float pivot, const float *x, int32_t count, int32_t stride, float moments[2]) {
  const float share = 1.0f / (float)count;
  double total = 0.0, total_of_squares = 0.0;
  for (int32_t done = 0; done < count; done += 128) {
    float sum = 0.0f, squares = 0.0f;
    for (int32_t i = done * stride, end = om_min(done + 128, count) * stride; i != end; i += stride) {
      const float centred = x[i] - pivot, part = centred * share;
      sum += part, squares += part * centred;
    }
    total += (double)sum, total_of_squares += (double)squares;
  }
  moments[0] = (float)total, moments[1] = (float)total_of_squares;
}

/* io: input, gamma, beta, output. */
OM_KERNEL int om_instance_norm_f32(const InstanceNormRowsParams *p, void *const *io) {
  const InstanceNormParams q = p->op;
  const float *gamma = io[1], *beta = io[2];
  const int32_t size = q.channels * q.positions;
  const int32_t stride = q.channels_first ? 1 : q.channels, end = q.positions * stride;
  for (int32_t batch = 0; batch < q.batches; ++batch) {
    for (int32_t channel = 0; channel < q.channels; ++channel) {
      const int32_t start = batch * size + channel * (q.channels_first ? q.positions : 1);
      const float *x = (const float *)io[0] + start;
      float *out = (float *)io[3] + start, moments[2];
      moments_about(x[0], x, q.positions, stride, moments);
      /* The second pass finds what rounding has left of the mean. */
      const float pivot = x[0] + moments[0];
      moments_about(pivot, x, q.positions, stride, moments);
      const float rest = moments[0], variance = om_clamp_f32(moments[1] - rest * rest, 0.0f, INFINITY);
      const float factor = gamma[channel * p->steps.gamma_step] / sqrtf(variance + q.epsilon);
      const float offset = beta[channel * p->steps.beta_step] - rest * factor;
      for (int32_t i = 0; i < end; i += stride) {
        out[i] = om_activate_f32((x[i] - pivot) * factor + offset, q.activation_min, q.activation_max);
      }
    }
  }
  return 0;
}

/* io: input, gamma, beta or NULL, output. */
OM_KERNEL int om_rms_norm_f32(const RmsNormRowsParams *p, void *const *io) {
  const int32_t size = p->op.row_size;
  const ChannelSteps steps = p->steps;
  const float *x = io[0], *gamma = io[1], *beta = io[2];
  float *out = io[3];
  for (int32_t row = 0; row < p->op.num_rows; ++row, x += size, out += size) {
    const float factor = 1.0f / sqrtf(sum_of_squares(x, size) / (float)size + p->op.epsilon);
    for (int32_t i = 0; i < size; ++i) {
      out[i] = x[i] * factor * gamma[i * steps.gamma_step] + (beta ? beta[i * steps.beta_step] : 0.0f);
    }
  }
  return 0;
}
