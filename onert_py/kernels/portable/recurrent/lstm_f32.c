/* The cell of the float32 LSTM. Its gates are input, forget, cell and output. */
#include "gates_f32.h"
#include "time_step.h"

static void advance_f32(const RecurrentCell *p, const void *input_terms, void *hidden_terms, void *state, void *output) {
  const float *a = (const float *)input_terms, *b = (const float *)hidden_terms;
  float *cell = (float *)state, *out = (float *)output;
  const size_t n = (size_t)p->cells;
  /* logistic(-x) is 1 - logistic(x). */
  const float clip = p->float_clip, sign = p->is_coupled ? -1.0f : 1.0f;
  for (size_t i = 0; i < n; i++) {
    out[i] = om_gate_logistic(sign * (a[i] + b[i])) * om_gate_tanh(a[2 * n + i] + b[2 * n + i]);
  }
  for (size_t i = 0; i < n; i++) {
    cell[i] = om_clamp_f32(om_gate_logistic(a[n + i] + b[n + i]) * cell[i] + out[i], -clip, clip);
  }
  for (size_t i = 0; i < n; i++) out[i] = om_gate_logistic(a[3 * n + i] + b[3 * n + i]) * om_gate_tanh(cell[i]);
}

OM_KERNEL int om_lstm_step_f32(const TimeStepParams *p, void *const *io) { return om_run_time_step(p, io, advance_f32, 4, 4); }

static inline float lstm_activation(const RecurrentCell *p, float x) {
  return p->is_tanh ? om_gate_tanh(x) : om_clamp_f32(x, p->float_min, p->float_max);
}

/* Turns the hidden state's terms of one gate into that gate's value before its activation. */
static float *gate_totals_f32(const RecurrentCell *p, size_t gate, const float *a, float *b, const float *cell) {
  const size_t n = (size_t)p->cells;
  /* The cell gate has no peephole. */
  const float *peephole = p->peepholes && gate != 2 ? p->peepholes + (gate - (gate == 3)) * n : NULL;
  float *total = b + gate * n, mean = 0, variance = 0;
  for (size_t i = 0; i < n; i++) mean += total[i] = a[gate * n + i] + total[i] + (peephole ? peephole[i] * cell[i] : 0);
  if (p->layer_norm) {
    mean /= (float)n;
    for (size_t i = 0; i < n; i++) variance += (total[i] - mean) * (total[i] - mean);
    const float deviation = sqrtf(variance / (float)n + 1e-8f);
    for (size_t i = 0; i < n; i++) total[i] = (total[i] - mean) / deviation * p->layer_norm[gate * n + i];
  }
  for (size_t i = 0; i < n; i++) total[i] += p->biases[gate * n + i];
  return total;
}

static void advance_general_f32(const RecurrentCell *p, const void *input_terms, void *hidden_terms, void *state, void *output) {
  const float *a = (const float *)input_terms;
  float *b = (float *)hidden_terms, *cell = (float *)state;
  const float *input = gate_totals_f32(p, 0, a, b, cell), *forget = gate_totals_f32(p, 1, a, b, cell);
  const float *candidate = gate_totals_f32(p, 2, a, b, cell);
  for (int32_t i = 0; i < p->cells; i++) {
    const float admitted = om_gate_logistic(p->is_coupled ? -input[i] : input[i]) * lstm_activation(p, candidate[i]);
    cell[i] = om_clamp_f32(om_gate_logistic(forget[i]) * cell[i] + admitted, -p->float_clip, p->float_clip);
  }
  const float *gate = gate_totals_f32(p, 3, a, b, cell);
  for (int32_t i = 0; i < p->cells; i++) ((float *)output)[i] = om_gate_logistic(gate[i]) * lstm_activation(p, cell[i]);
}

/* With peepholes, layer norm or another activation. It uses up the hidden state's terms. */
OM_KERNEL int om_general_lstm_step_f32(const TimeStepParams *p, void *const *io) {
  return om_run_time_step(p, io, advance_general_f32, 4, 4);
}
