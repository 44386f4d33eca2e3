/* The rest of training that gains from wide vectors: ramps, pools, the GRU's loop and the optimizers. */
#ifndef OM_TRAIN_ELEMENTS_H
#define OM_TRAIN_ELEMENTS_H

#include <math.h>

#include "kernels/portable/recurrent/gates_f32.h"
#include "kernels/params/ops_learning.h"
#include "kernels/params/ops_recurrence.h"
#include "kernels/params/ops_gradients.h"
#include "products.h"
#include "windows.h"

/* The places in the array of counters. */
#define TRAIN_NUM_STEP 0
#define TRAIN_SAMPLES 2
#define TRAIN_HAS_MOMENTS 3

#define TRAIN_NEGLIGIBLE 1e-30f

/* io: the output's gradient, the value that decides, the input's gradient. */
static inline int train_ramp_gradient(const RampGradient *p, void *const *io) {
  const RampGradient q = *p;
  const float *gradient = (const float *)io[0], *value = (const float *)io[1];
  float *out = (float *)io[2];
  const TrainLanes low = train_splat(q.low), high = train_splat(q.high), outside = train_splat(q.outside);
  TRAIN_EACH(q.count, {
    const TrainLanes x = train_load(value + i, n);
    const TrainLanes below_top = train_where_less(x, high, train_splat(1.0f), outside);
    train_store(out + i, train_load(gradient + i, n) * train_where_less(low, x, below_top, outside), n);
  });
  return 0;
}

/* io: the output's gradient, the input's gradient. */
static inline int train_average_pool_gradient(const Window *p, void *const *io) {
  const Window w = *p;
  const float *gradient = (const float *)io[0];
  float *out = (float *)io[1];
  memset(out, 0, train_input_bytes(&w));
  for (TrainCursor at = {0, 0, 0}; at.image < w.images; train_move_on(&w, &at, 1), gradient += w.output_c) {
    const TrainTaps taps = train_taps(&w, &at);
    const float count = (float)((taps.end_line - taps.first_line) * (taps.end_column - taps.first_column));
    TRAIN_EACH(w.output_c, {
      const TrainLanes share = train_load(gradient + i, n) / train_splat(count);
      TRAIN_EACH_TAP(taps) {
        float *to = out + train_tap_offset(&w, &taps, line, column) + i;
        train_store(to, train_load(to, n) + share, n);
      }
    });
  }
  return 0;
}

/* io: the output's gradient, input, output, the input's gradient. */
static inline int train_max_pool_gradient(const Window *p, void *const *io) {
  const Window w = *p;
  const float *gradient = (const float *)io[0], *x = (const float *)io[1], *y = (const float *)io[2];
  float *out = (float *)io[3];
  memset(out, 0, train_input_bytes(&w));
  for (TrainCursor at = {0, 0, 0}; at.image < w.images; train_move_on(&w, &at, 1), gradient += w.output_c,
       y += w.output_c) {
    const TrainTaps taps = train_taps(&w, &at);
    TRAIN_EACH(w.output_c, {
      TrainLanes unclaimed = train_load(gradient + i, n);
      TRAIN_EACH_TAP(taps) {
        const ptrdiff_t place = train_tap_offset(&w, &taps, line, column) + i;
        const TrainLanes claimed = train_where_equal(train_load(x + place, n), train_load(y + i, n), unclaimed);
        train_store(out + place, train_load(out + place, n) + claimed, n);
        unclaimed -= claimed;
      }
    });
  }
  return 0;
}

static inline ptrdiff_t train_row_of(const Recurrence *p, ptrdiff_t sample, ptrdiff_t step) {
  return p->time_major ? step * p->batch + sample : sample * p->steps + step;
}

/* io: the input's terms, initial state, weights, bias or null, output, previous states, gates. */
static inline int train_gru_loop(const Recurrence *p, void *const *io) {
  const int32_t n = p->units;
  for (ptrdiff_t sample = 0; sample < p->batch; sample++) {
    const float *state = (const float *)io[1] + sample * n;
    for (ptrdiff_t step = 0; step < p->steps; step++) {
      const ptrdiff_t row = train_row_of(p, sample, step);
      const float *terms = (const float *)io[0] + row * 3 * n;
      float *out = (float *)io[4] + (p->returns_sequences ? row : sample) * n;
      float *previous = (float *)io[5] + row * n, *gates = (float *)io[6] + row * 4 * n;
      memcpy(previous, state, sizeof(float) * n);
      train_dots(previous, (const float *)io[2], n, 3 * n, gates);
      if (io[3]) train_add(gates, (const float *)io[3], 3 * n);
      memcpy(gates + 3 * n, gates + 2 * n, sizeof(float) * n);
      for (int32_t i = 0; i < 2 * n; i++) gates[i] = om_gate_logistic(terms[i] + gates[i]);
      for (int32_t i = 0; i < n; i++) gates[2 * n + i] = om_gate_tanh(terms[2 * n + i] + gates[n + i] * gates[2 * n + i]);
      for (int32_t i = 0; i < n; i++) out[i] = gates[i] * previous[i] + (1 - gates[i]) * gates[2 * n + i];
      state = out;
    }
  }
  return 0;
}

/* io: the output's gradient, weights, previous states, gates; then the gradients of the input's terms, of
 * the state's terms and of the initial state. */
static inline int train_gru_loop_gradient(const Recurrence *p, void *const *io) {
  const int32_t units = p->units;
  const float *gradient = (const float *)io[0];
  for (ptrdiff_t sample = 0; sample < p->batch; sample++) {
    float *carried = (float *)io[6] + sample * units;
    memset(carried, 0, sizeof(float) * units);
    if (!p->returns_sequences) train_add(carried, gradient + sample * units, units);
    for (ptrdiff_t step = p->steps - 1; step >= 0; step--) {
      const ptrdiff_t row = train_row_of(p, sample, step);
      const float *previous = (const float *)io[2] + row * units, *gates = (const float *)io[3] + row * 4 * units;
      float *of_input = (float *)io[4] + row * 3 * units, *of_state = (float *)io[5] + row * 3 * units;
      const TrainProduct back = {
          .a = of_state, .a_depth = 1, .b = (const float *)io[1], .b_row = units, .b_column = 1, .start = carried, .c = carried,
          .rows = 1, .columns = units, .depth = 3 * units};
      if (p->returns_sequences) train_add(carried, gradient + row * units, units);
      TRAIN_EACH(units, {
        const TrainLanes keep = train_load(gates + i, n);
        const TrainLanes reset = train_load(gates + units + i, n);
        const TrainLanes candidate = train_load(gates + 2 * units + i, n);
        const TrainLanes of_output = train_load(carried + i, n);
        const TrainLanes of_n = of_output * (1.0f - keep) * (1.0f - candidate * candidate);
        const TrainLanes of_z = of_output * (train_load(previous + i, n) - candidate) * keep * (1.0f - keep);
        const TrainLanes of_r = of_n * train_load(gates + 3 * units + i, n) * reset * (1.0f - reset);
        train_store(of_input + i, of_z, n);
        train_store(of_state + i, of_z, n);
        train_store(of_input + units + i, of_r, n);
        train_store(of_state + units + i, of_r, n);
        train_store(of_input + 2 * units + i, of_n, n);
        train_store(of_state + 2 * units + i, of_n * reset, n);
        train_store(carried + i, of_output * keep, n);
      });
      train_multiply(&back);
    }
  }
  return 0;
}

/* io: counters, weights, the sum of gradients. */
static inline int train_sgd_update(const UpdateParams *p, void *const *io) {
  const UpdateParams q = *p;
  const uint32_t samples = ((const uint32_t *)io[0])[TRAIN_SAMPLES];
  for (ptrdiff_t run = 0; samples && run < q.runs; run++) {
    float *weights = (float *)io[1] + run * q.run_size + q.first, *total = (float *)io[2] + run * q.count;
    for (int32_t i = 0; i < q.count; i++) {
      weights[i] -= q.learning_rate * total[i] / (float)samples;
      total[i] = 0;
    }
  }
  return 0;
}

/* io: counters, weights, the sum of gradients, m, v. */
static inline int train_adam_update(const UpdateParams *p, void *const *io) {
  const UpdateParams q = *p;
  const uint32_t *counters = (const uint32_t *)io[0];
  const float step = (float)counters[TRAIN_NUM_STEP] + 1;
  const float m_gain = 1 / (1 - powf(q.beta, step)), v_gain = 1 / (1 - powf(q.beta_squares, step));
  for (ptrdiff_t run = 0; counters[TRAIN_SAMPLES] && run < q.runs; run++) {
    float *weights = (float *)io[1] + run * q.run_size + q.first, *total = (float *)io[2] + run * q.count;
    float *m = (float *)io[3] + run * q.count, *v = (float *)io[4] + run * q.count;
    for (int32_t i = 0; i < q.count; i++) {
      const float gradient = total[i], mean = q.beta * m[i] + (1 - q.beta) * gradient;
      const float square = q.beta_squares * v[i] + (1 - q.beta_squares) * gradient * gradient;
      const float first = fabsf(mean) < TRAIN_NEGLIGIBLE ? 0.0f : mean, second = square < TRAIN_NEGLIGIBLE ? 0.0f : square;
      weights[i] -= q.learning_rate * (first * m_gain / sqrtf(second * v_gain + q.epsilon));
      m[i] = first, v[i] = second, total[i] = 0;
    }
  }
  return 0;
}

#endif
