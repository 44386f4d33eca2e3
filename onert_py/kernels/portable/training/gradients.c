/* Losses, and the gradients of curves and of softmax. */
#include <math.h>

#include "kernels/params/ops_learning.h"
#include "kernels/params/ops_gradients.h"
#include "elements.h"

/* In the order of gradients.py's Curve. */
static inline float train_derivative(int32_t curve, float v) {
  switch (curve) {
    case 0: return v * (1 - v);
    case 1: return 1 - v * v;
    case 2: return v < 0 ? v + 1 : 1;
    case 3: return -0.5f * v * v * v;
    case 4: return 0.5f / v;
    case 5: return fabsf(v) < 3 ? v / 3 + 0.5f : (float)(v > 0);
    case 6: return 0.5f * erfcf(v * -0.707106781f) + v * expf(-v * v / 2) * 0.398942280f;
    default: {
      const float gate = om_gate_tanh(0.797884561f * (v + 0.044715f * v * v * v));
      return (1 + gate + v * (1 - gate * gate) * 0.797884561f * (1 + 3 * 0.044715f * v * v)) / 2;
    }
  }
}

/* io: the output's gradient, the curve's output or input, the input's gradient. */
OM_KERNEL int om_train_curve_gradient(const CurveGradient *p, void *const *io) {
  const CurveGradient q = *p;
  const float *gradient = (const float *)io[0], *value = (const float *)io[1];
  float *out = (float *)io[2];
  for (int32_t i = 0; i < q.count; i++) out[i] = gradient[i] * train_derivative(q.curve, value[i]);
  return 0;
}

/* io: the output's gradient, output, the input's gradient. */
OM_KERNEL int om_train_softmax_gradient(const SoftmaxGradient *p, void *const *io) {
  const float *gradient = (const float *)io[0], *y = (const float *)io[1];
  float *out = (float *)io[2];
  for (int32_t row = 0, n = p->row_size; row < p->num_rows; row++, gradient += n, y += n, out += n) {
    float total = 0;
    for (int32_t i = 0; i < n; i++) total += p->is_logarithm ? gradient[i] : gradient[i] * y[i];
    for (int32_t i = 0; i < n; i++) {
      out[i] = p->is_logarithm ? gradient[i] - expf(y[i]) * total : p->beta * y[i] * (gradient[i] - total);
    }
  }
  return 0;
}

/* As onert-micro's OMLoss. */
#define TRAIN_BINARY_CROSS_ENTROPY 0
#define TRAIN_CROSS_ENTROPY 1
#define TRAIN_MSE 2
#define TRAIN_SPARSE_CROSS_ENTROPY 4

/* One row. `target` is a class number if the loss is sparse. */
static inline float train_cross_entropy(const LossParams *p, const float *y, const float *target, float *out) {
  const int is_sparse = p->loss == TRAIN_SPARSE_CROSS_ENTROPY;
  float loss = 0, mass = (float)is_sparse;
  for (int32_t i = 0; !is_sparse && i < p->row_size; i++) mass += target[i];
  for (int32_t i = 0; i < p->row_size; i++) {
    const float z = is_sparse ? (float)((float)i == *target) : target[i];
    if (z != 0) loss -= z * logf(y[i] + 1e-31f);
    out[i] = p->reaches_logits ? p->beta * (y[i] * mass - z) : -z / (y[i] + 1e-31f);
  }
  return loss;
}

static inline float train_at_least(float x, float least) { return x < least ? least : x; }

/* The losses that are a mean over the outputs. */
static inline float train_mean_loss(const LossParams *p, const float *y, const float *z, float *out) {
  const int32_t count = p->num_rows * p->row_size;
  float loss = 0;
  for (int32_t i = 0; i < count; i++) {
    const float error = y[i] - z[i];
    if (p->loss == TRAIN_MSE) {
      loss += error * error;
      out[i] = 2 * error / (float)count;
    } else if (p->loss == TRAIN_BINARY_CROSS_ENTROPY) {
      loss -= z[i] * logf(train_at_least(y[i], 1e-7f)) + (1 - z[i]) * logf(train_at_least(1 - y[i], 1e-7f));
      out[i] = error / (p->reaches_logits ? 1 : train_at_least(y[i] * (1 - y[i]), 1e-7f)) / (float)count;
    } else {
      loss += fabsf(error);
      out[i] = (float)((error > 0) - (error < 0)) / (float)count;
    }
  }
  return loss / (float)count;
}

/* io: output, target, the sum of losses, counters, the gradient. It fails for a class that is not one. */
OM_KERNEL int om_train_loss_gradient(const LossParams *p, void *const *io) {
  const float *y = (const float *)io[0], *target = (const float *)io[1];
  float *total = (float *)io[2], *out = (float *)io[4];
  const int is_sparse = p->loss == TRAIN_SPARSE_CROSS_ENTROPY;
  for (int32_t row = 0; is_sparse && row < p->num_rows; row++) {
    if (!(target[row] >= 0 && target[row] < (float)p->row_size && target[row] == floorf(target[row]))) return 1;
  }
  if (is_sparse || p->loss == TRAIN_CROSS_ENTROPY) {
    for (ptrdiff_t row = 0, n = p->row_size; row < p->num_rows; row++) {
      *total += train_cross_entropy(p, y + row * n, target + (is_sparse ? row : row * n), out + row * n);
    }
  } else {
    *total += train_mean_loss(p, y, target, out);
  }
  ((uint32_t *)io[3])[TRAIN_SAMPLES] += (uint32_t)p->counts_sample;
  return 0;
}

/* io: counters. */
OM_KERNEL int om_train_end_batch(const BatchEnd *p, void *const *io) {
  uint32_t *counters = (uint32_t *)io[0];
  if (!counters[TRAIN_SAMPLES]) return 0;
  counters[TRAIN_NUM_STEP]++;
  counters[TRAIN_HAS_MOMENTS] = (uint32_t)p->leaves_moments;
  counters[TRAIN_SAMPLES] = 0;
  return 0;
}
