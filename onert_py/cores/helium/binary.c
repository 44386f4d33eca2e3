/* Broadcasting arithmetic. Each kernel overrides its namesake in portable/, with the same params. */
#include "floats.h"
#include "kernels/portable/elementwise/broadcast.h"

/* `result` is an expression in the vectors `a` and `b` and the params `m`. */
#define OM_HELIUM_BINARY(kernel, Params, Math, type, Element, lanes, result)                               \
  static void kernel##_run(const void *math, const void *as, const void *bs, void *out, size_t count) {    \
    const Math m = *(const Math *)math;                                                                    \
    (void)m;                                                                                               \
    OM_FOR_VECTORS(count, lanes, {                                                                         \
      const OmVector a = om_load_##type(&as, n), b = om_load_##type(&bs, n);                               \
      om_store_##type(&out, result, n);                                                                    \
    });                                                                                                    \
  }                                                                                                        \
  OM_KERNEL int kernel(const Params *p, void *const *io) {                                                 \
    return om_broadcast(&p->loop, &p->math, io, kernel##_run, sizeof(Element), sizeof(Element), sizeof(Element)); \
  }

#define OM_HELIUM_VALUES(kernel, type, Element, result) \
  OM_HELIUM_BINARY(kernel, QuantizedBinary, ArithmeticQuantParams, type, Element, 4, result)
#define OM_HELIUM_PLAIN(kernel, type, Element, result) \
  OM_HELIUM_BINARY(kernel, PlainBinary, BinaryArithmeticBroadcastParams, type, Element, 16 / sizeof(Element), result)
#define OM_HELIUM_PRELU(kernel, type, Element, low, high) \
  OM_HELIUM_BINARY(kernel, QuantizedPrelu, PreluParams, type, Element, 4,                                    \
                   om_output_values(prelu_lanes(&m, a, b), m.output_offset, low, high))

OM_HELIUM_INLINE OmVector first_terms(const ArithmeticQuantParams *m, OmVector a) {
  return om_scaled_down(om_shifted_by(om_plus(a, m->input1_offset), m->left_shift), m->input1_multiplier, m->input1_shift);
}

OM_HELIUM_INLINE OmVector second_terms(const ArithmeticQuantParams *m, OmVector b) {
  return om_scaled_down(om_shifted_by(om_plus(b, m->input2_offset), m->left_shift), m->input2_multiplier, m->input2_shift);
}

OM_HELIUM_INLINE OmVector binary_values(const ArithmeticQuantParams *m, OmVector scaled) {
  return om_output_values(scaled, m->output_offset, m->quantized_activation_min, m->quantized_activation_max);
}

/* The output's steps are never finer than those of a sum. */
OM_HELIUM_INLINE OmVector sum_raw_values(const ArithmeticQuantParams *m, OmVector sum) {
  return binary_values(m, om_scaled_down(sum, m->output_multiplier, m->output_shift));
}

OM_HELIUM_INLINE OmVector product_values(const ArithmeticQuantParams *m, OmVector a, OmVector b) {
  return binary_values(m, om_requantized(om_product(a, b), m->output_multiplier, m->output_shift));
}

OM_HELIUM_INLINE OmVector squared_difference_values(const ArithmeticQuantParams *m, OmVector a, OmVector b) {
  const OmVector difference = om_difference(first_terms(m, a), second_terms(m, b));
  return product_values(m, difference, difference);
}

OM_HELIUM_INLINE OmVector prelu_lanes(const PreluParams *m, OmVector x, OmVector alpha) {
  const OmVector centred = om_plus(x, m->input_offset), zero = om_splat(0);
  const OmVector below = om_product(om_lesser_s32(centred, zero), om_plus(alpha, m->alpha_offset));
  return om_sum(om_requantized(om_greater_s32(centred, zero), m->above_multiplier, m->above_shift),
                om_requantized(below, m->below_multiplier, m->below_shift));
}

OM_HELIUM_INLINE OmVector activated_lanes(const BinaryArithmeticBroadcastParams *m, OmVector x) {
  return om_clamped_f32(x, m->float_activation_min, m->float_activation_max);
}

OM_HELIUM_INLINE OmVector squared_lanes(OmVector x) { return om_product_f32(x, x); }

OM_HELIUM_VALUES(om_helium_add_s8, s8, int8_t,
                 sum_raw_values(&m, om_sum(first_terms(&m, a), second_terms(&m, b))))
OM_HELIUM_VALUES(om_helium_add_u8, u8, uint8_t,
                 sum_raw_values(&m, om_sum(first_terms(&m, a), second_terms(&m, b))))
OM_HELIUM_VALUES(om_helium_add_s16, s16, int16_t,
                 sum_raw_values(&m, om_sum(first_terms(&m, a), second_terms(&m, b))))

OM_HELIUM_VALUES(om_helium_sub_s8, s8, int8_t, sum_raw_values(&m,
    om_difference(first_terms(&m, a), second_terms(&m, b))))
OM_HELIUM_VALUES(om_helium_sub_u8, u8, uint8_t, sum_raw_values(&m,
    om_difference(first_terms(&m, a), second_terms(&m, b))))
OM_HELIUM_VALUES(om_helium_sub_s16, s16, int16_t, sum_raw_values(&m,
    om_difference(first_terms(&m, a), second_terms(&m, b))))

OM_HELIUM_VALUES(om_helium_mul_s8, s8, int8_t, product_values(&m, om_plus(a, m.input1_offset),
                                                              om_plus(b, m.input2_offset)))
OM_HELIUM_VALUES(om_helium_mul_u8, u8, uint8_t, product_values(&m, om_plus(a, m.input1_offset),
                                                               om_plus(b, m.input2_offset)))
OM_HELIUM_VALUES(om_helium_mul_s16, s16, int16_t, product_values(&m, om_plus(a, m.input1_offset),
                                                                 om_plus(b, m.input2_offset)))

OM_HELIUM_VALUES(om_helium_squared_difference_s8, s8, int8_t, squared_difference_values(&m, a, b))
OM_HELIUM_VALUES(om_helium_squared_difference_s16, s16, int16_t, squared_difference_values(&m, a, b))

OM_HELIUM_PRELU(om_helium_prelu_s8, s8, int8_t, INT8_MIN, INT8_MAX)
OM_HELIUM_PRELU(om_helium_prelu_s16, s16, int16_t, INT16_MIN, INT16_MAX)

OM_HELIUM_PLAIN(om_helium_add_f32, f32, float, activated_lanes(&m, om_sum_f32(a, b)))
OM_HELIUM_PLAIN(om_helium_sub_f32, f32, float, activated_lanes(&m, om_difference_f32(a, b)))
OM_HELIUM_PLAIN(om_helium_mul_f32, f32, float, activated_lanes(&m, om_product_f32(a, b)))
OM_HELIUM_PLAIN(om_helium_squared_difference_f32, f32, float, squared_lanes(om_difference_f32(a, b)))

OM_HELIUM_PLAIN(om_helium_maximum_f32, f32, float, om_greater_f32(b, a))
OM_HELIUM_PLAIN(om_helium_maximum_s8, s8x16, int8_t, om_greater_s8x16(a, b))
OM_HELIUM_PLAIN(om_helium_maximum_s16, s16x8, int16_t, om_greater_s16x8(a, b))
OM_HELIUM_PLAIN(om_helium_minimum_f32, f32, float, om_lesser_f32(b, a))
OM_HELIUM_PLAIN(om_helium_minimum_s8, s8x16, int8_t, om_lesser_s8x16(a, b))
OM_HELIUM_PLAIN(om_helium_minimum_s16, s16x8, int16_t, om_lesser_s16x8(a, b))
