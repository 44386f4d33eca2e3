/* The cell of an LSTM with int8 or int16 activations. Terms are in Q3.12, and gates in Q0.15. */
#ifndef OM_LSTM_QUANTIZED_H
#define OM_LSTM_QUANTIZED_H

#include "time_step.h"
#include "kernels/portable/elementwise/sigmoid_s16.h"

/* GCC does not find the one instruction by itself in this loop. */
#if defined(__GNUC__) && defined(__ARM_FEATURE_SAT) && !defined(__aarch64__)
static inline int32_t om_lstm_saturate(int32_t x) { return (int32_t)__builtin_arm_ssat(x, 16); }
#else
static inline int32_t om_lstm_saturate(int32_t x) { return om_clamp(x, INT16_MIN, INT16_MAX); }
#endif

static inline void om_lstm_advance(const RecurrentCell *params, const int16_t *a, const int16_t *b, int16_t *cell, void *out, int is_int8) {
  const RecurrentCell p = *params;
  const size_t n = (size_t)p.cells;
  const int32_t highest = is_int8 ? INT8_MAX : INT16_MAX;
  for (size_t i = 0; i < n; i++) {
    const int32_t input_gate = om_logistic_q15(om_lstm_saturate(a[i] + b[i]), 3, 0);
    const int32_t forget_gate = om_logistic_q15(om_lstm_saturate(a[n + i] + b[n + i]), 3, 0);
    const int32_t candidate = om_tanh_q15(om_lstm_saturate(a[2 * n + i] + b[2 * n + i]), 3, 0);
    const int32_t admitted = (p.is_coupled ? INT16_MAX - input_gate : input_gate) * candidate;
    const int32_t added = om_lstm_saturate(om_requantize(admitted, p.to_cell_multiplier, p.to_cell_shift));
    /* om_requantize by 1 << 30 and -14, in 32 bits. */
    const int32_t kept = om_rounding_shift_right((forget_gate * cell[i] + 1) >> 1, 14);
    cell[i] = (int16_t)om_clamp(kept + added, p.cell_min, p.cell_max);
  }
  for (size_t i = 0; i < n; i++) {
    const int32_t output_gate = om_logistic_q15(om_lstm_saturate(a[3 * n + i] + b[3 * n + i]), 3, 0);
    const int32_t product = output_gate * om_tanh_q15(cell[i], p.tanh_multiplier, p.tanh_shift);
    const int32_t scaled = om_requantize(product, p.output_multiplier, p.output_shift);
    const int32_t quantized = om_output_value(scaled, p.output_zero_point, -highest - 1, highest);
    if (is_int8) {
      ((int8_t *)out)[i] = (int8_t)quantized;
    } else {
      ((int16_t *)out)[i] = (int16_t)quantized;
    }
  }
}

#endif
