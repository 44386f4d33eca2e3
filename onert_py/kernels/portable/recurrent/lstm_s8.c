/* The LSTM with int8 activations. */
#include "lstm_quantized.h"

static void advance_s8(const RecurrentCell *p, const void *input_terms, void *hidden_terms, void *cell, void *out) {
  om_lstm_advance(p, (const int16_t *)input_terms, (const int16_t *)hidden_terms, (int16_t *)cell, out, 1);
}

OM_KERNEL int om_lstm_step_s8(const TimeStepParams *p, void *const *io) { return om_run_time_step(p, io, advance_s8, 1, 2); }
