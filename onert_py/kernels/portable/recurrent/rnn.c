/* The cells of a plain RNN, and of Circle's GRU, whose gates are update, reset and candidate. */
#include "gates_f32.h"
#include "time_step.h"

static void advance_rnn(const RecurrentCell *p, const void *input_terms, void *hidden_terms, void *state, void *output) {
  const float *a = (const float *)input_terms, *b = (const float *)hidden_terms, low = p->float_min, high = p->float_max;
  float *out = (float *)output;
  (void)state;
  for (size_t i = 0; i < (size_t)p->cells; i++) out[i] = p->is_tanh ? om_gate_tanh(a[i] + b[i]) : om_clamp_f32(a[i] + b[i], low, high);
}

static void advance_gru(const RecurrentCell *p, const void *input_terms, void *hidden_terms, void *state, void *output) {
  const float *a = (const float *)input_terms, *b = (const float *)hidden_terms, *hidden = (const float *)state;
  float *out = (float *)output;
  const size_t n = (size_t)p->cells;
  for (size_t i = 0; i < n; i++) out[i] = om_gate_tanh(a[2 * n + i] + om_gate_logistic(a[n + i] + b[n + i]) * b[2 * n + i]);
  for (size_t i = 0; i < n; i++) {
    const float keep = om_gate_logistic(a[i] + b[i]);
    out[i] = keep * hidden[i] + (1 - keep) * out[i];
  }
}

OM_KERNEL int om_rnn_step_f32(const TimeStepParams *p, void *const *io) { return om_run_time_step(p, io, advance_rnn, 4, 4); }

OM_KERNEL int om_gru_step_f32(const TimeStepParams *p, void *const *io) { return om_run_time_step(p, io, advance_gru, 4, 4); }
