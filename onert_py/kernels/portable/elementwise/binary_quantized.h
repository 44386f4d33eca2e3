/* The steps of TFLM's arithmetic on two quantized values. */
#ifndef OM_BINARY_QUANTIZED_H
#define OM_BINARY_QUANTIZED_H

#include "broadcast.h"

/* Only int16 values with zero points can overflow. */
static inline int32_t wrapping_product(int32_t a, int32_t b) { return (int32_t)((uint32_t)a * (uint32_t)b); }

/* An input's factor is at most 1/2, so its shift is never to the left. */
static inline int32_t on_common_scale(int32_t centred, int32_t left_shift, int32_t multiplier, int32_t shift) {
  return om_rounding_shift_right(om_doubling_high_multiply(centred * (1 << left_shift), multiplier), -shift);
}

static inline int32_t first_term(const ArithmeticQuantParams *m, int32_t a) {
  return on_common_scale(a + m->input1_offset, m->left_shift, m->input1_multiplier, m->input1_shift);
}

static inline int32_t second_term(const ArithmeticQuantParams *m, int32_t b) {
  return on_common_scale(b + m->input2_offset, m->left_shift, m->input2_multiplier, m->input2_shift);
}

static inline int32_t centred_product(const ArithmeticQuantParams *m, int32_t a, int32_t b) {
  return wrapping_product(a + m->input1_offset, b + m->input2_offset);
}

static inline int32_t squared_difference(const ArithmeticQuantParams *m, int32_t a, int32_t b) {
  const int32_t difference = first_term(m, a) - second_term(m, b);
  return wrapping_product(difference, difference);
}

static inline int32_t binary_value(const ArithmeticQuantParams *m, int32_t result) {
  return om_output_value(om_requantize(result, m->output_multiplier, m->output_shift), m->output_offset,
                         m->quantized_activation_min, m->quantized_activation_max);
}

#endif
