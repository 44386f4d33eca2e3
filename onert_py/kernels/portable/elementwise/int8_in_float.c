/* int8 operators that compute in float32, as onert-micro's do. */
#include <math.h>

#include "broadcast.h"
#include "kernels/params/int8_in_float.h"

/* The product is stored, so that no compiler fuses it with the sum that follows. */
static inline float real_value(int32_t quantized, float scale, int32_t zero_point) {
  const volatile float real = (float)(quantized - zero_point) * scale;
  return real;
}

/* NaN gives the lowest value. */
static inline int8_t truncate_to_int8(float quantized) {
  return (int8_t)(quantized > 127.0f ? 127.0f : quantized > -128.0f ? quantized : -128.0f);
}

static inline int8_t truncated_square(const TruncatingParams *m, int32_t a, int32_t b) {
  const float difference =
      real_value(a, m->first.scale, m->first.zero_point) - real_value(b, m->second.scale, m->second.zero_point);
  return truncate_to_int8(om_quotient(difference * difference, m->output.scale) + (float)m->output.zero_point);
}

OM_BINARY(om_squared_difference_in_float, TruncatingBinary, TruncatingParams, int8_t, int8_t,
          truncated_square(&m, a, b))

static inline float exp_below(const SoftmaxParams *p, int32_t quantized, float highest) {
  return (float)exp((double)(real_value(quantized, p->input_scale, p->input_zp) - highest) * (double)p->beta);
}

/* io: input, output, which may be the same bytes. */
OM_KERNEL int om_softmax_in_float(const SoftmaxParams *p, void *const *io) {
  const int8_t *x = io[0];
  int8_t *out = io[1];
  for (int32_t row = 0; row < p->num_rows; ++row, x += p->row_size, out += p->row_size) {
    int32_t top = INT8_MIN;
    for (int32_t i = 0; i < p->row_size; ++i) top = om_max(top, x[i]);
    const float highest = real_value(top, p->input_scale, p->input_zp);
    float total = 0.0f;
    for (int32_t i = 0; i < p->row_size; ++i) total += exp_below(p, x[i], highest);
    for (int32_t i = 0; i < p->row_size; ++i) {
      const float share = om_quotient(exp_below(p, x[i], highest), total);
      out[i] = truncate_to_int8(roundf(om_quotient(share, p->output_scale)) + (float)p->output_zp);
    }
  }
  return 0;
}

static inline int8_t reduced_value(const FloatReduceLoops *p, const int8_t *x) {
  float result = p->finds_greatest ? -INFINITY : p->multiplies ? 1.0f : 0.0f;
  for (int32_t row = 0; row < p->rows; ++row) {
    for (int32_t column = 0; column < p->columns; ++column) {
      const int32_t at = (row * p->middle * p->columns + column) * p->inner;
      const float term = real_value(x[at], p->input.scale, p->input.zero_point);
      result = p->finds_greatest ? (term > result ? term : result) : p->multiplies ? result * term : result + term;
    }
  }
  if (p->averages) result = om_quotient(result, (float)(p->rows * p->columns));
  const float quantized = om_quotient(result, p->output.scale) + (float)p->output.zero_point;
  return truncate_to_int8(p->truncates ? quantized : roundf(quantized));
}

/* io: input, output. */
OM_KERNEL int om_reduce_in_float(const FloatReduceLoops *p, void *const *io) {
  int8_t *out = io[1];
  for (int32_t i = 0; i < p->outer; ++i) {
    for (int32_t j = 0; j < p->middle; ++j) {
      const int8_t *x = (const int8_t *)io[0] + (i * p->rows * p->middle + j) * p->columns * p->inner;
      for (int32_t k = 0; k < p->inner; ++k) *out++ = reduced_value(p, x + k);
    }
  }
  return 0;
}
