/* Functions of one tensor. Each kernel overrides its namesake in portable/, with the same params. */
#include "floats.h"
#include "kernels/params/copies.h"
#include "kernels/params/unary.h"

OM_HELIUM_INLINE OmVector quantized_values(const QuantizationParams *p, OmVector x, int32_t low,
                                           int32_t high) {
  return om_output_values(om_to_integers(om_divided_f32(x, p->scale)), p->zero_point, low, high);
}

OM_HELIUM_INLINE OmVector requantized_values(const RequantizeParams *p, OmVector x) {
  const OmVector steps = om_requantized(om_plus(x, p->input_offset), p->output_multiplier, p->output_shift);
  return om_output_values(steps, p->output_offset, p->quantized_activation_min, p->quantized_activation_max);
}

OM_HELIUM_INLINE OmVector leaky_relu_values(const LeakyReluQuantParams *p, OmVector x) {
  const OmVector centred = om_plus(x, p->input_offset), zero = om_splat(0);
  const OmVector above = om_requantized(om_greater_s32(centred, zero), p->identity_multiplier,
                                        p->identity_shift);
  const OmVector below = om_requantized(om_lesser_s32(centred, zero), p->alpha_multiplier, p->alpha_shift);
  return om_output_values(om_sum(above, om_times(below, p->alpha_sign)), p->output_offset, INT16_MIN,
                          INT16_MAX);
}

OM_HELIUM_INLINE OmVector leaky_relu_floats(float alpha, OmVector x) {
  return om_plus_times_f32(om_greater_f32(x, om_splat(0)), om_lesser_f32(x, om_splat(0)), alpha);
}

/* `om_interpolated`, whose rise wraps to 16 bits. */
OM_HELIUM_INLINE OmVector interpolated_values(const int16_t *table, OmVector x) {
  const OmVector fraction = om_and(x, om_splat(127));
  const OmVector segment = om_plus(om_floored_by(x, -7), 256), start = om_gather_s16(table, segment);
  const OmVector rise = om_difference(om_gather_s16(table + 1, segment), start);
  return om_sum(start, om_shifted_by(om_even_products(rise, fraction), -7));
}

OM_HELIUM_INLINE OmVector hard_swish_floats(OmVector x) {
  return om_product_f32(om_product_f32(x, om_clamped_f32(om_sum_f32(x, om_splat_f32(3.0f)), 0.0f, 6.0f)), om_splat_f32(1.0f / 6.0f));
}

/* The vectors go forwards, so a target that starts inside its source is left to memmove. */
OM_KERNEL int om_helium_copy_run(const CopyRunParams *p, void *const *io) {
  char *const target = (char *)io[1] + p->target_offset;
  const char *const source = (const char *)io[0] + p->source_offset;
  const uintptr_t size = (uintptr_t)p->size, ahead = (uintptr_t)target - (uintptr_t)source;
  if (!ahead || !size) return 0;
  if (ahead < size) {
    memmove(target, source, size);
  } else {
    om_copy_vectors(target, source, size);
  }
  return 0;
}

OM_HELIUM_MAP(om_helium_hard_swish_f32, MapParams, f32, f32, 4, hard_swish_floats(x))
OM_HELIUM_MAP(om_helium_clamp_each_f32, ClampMapParams, f32, f32, 4, om_clamped_f32(x, q.op.activation_min, q.op.activation_max))
OM_HELIUM_MAP(om_helium_leaky_relu_f32, LeakyReluMapParams, f32, f32, 4, leaky_relu_floats(q.op.alpha, x))
OM_HELIUM_MAP(om_helium_leaky_relu_s16, LeakyReluQuantMapParams, s16, s16, 4, leaky_relu_values(&q.op, x))
OM_HELIUM_MAP(om_helium_interpolate_s16, TableMapParams, s16, s16, 4, interpolated_values(q.table, x))

OM_HELIUM_MAP(om_helium_lookup_8, TableMapParams, s8x16, s8x16, 16, om_gather_s8x16(q.table, x))
OM_HELIUM_MAP(om_helium_lookup_16, TableMapParams, u8, s16, 4, om_gather_s16(q.table, x))
OM_HELIUM_MAP(om_helium_lookup_f32, TableMapParams, u8, f32, 4, om_gather_s32(q.table, x))

OM_HELIUM_MAP(om_helium_quantize_s8, QuantizeMapParams, f32, s8, 4,
              quantized_values(&q.op, x, INT8_MIN, INT8_MAX))
OM_HELIUM_MAP(om_helium_quantize_u8, QuantizeMapParams, f32, u8, 4, quantized_values(&q.op, x, 0, UINT8_MAX))
OM_HELIUM_MAP(om_helium_quantize_s16, QuantizeMapParams, f32, s16, 4,
              quantized_values(&q.op, x, INT16_MIN, INT16_MAX))
OM_HELIUM_MAP(om_helium_dequantize_s16, QuantizeMapParams, s16, f32, 4, om_product_f32(om_to_floats(om_plus(x, -q.op.zero_point)), om_splat_f32(q.op.scale)))
OM_HELIUM_MAP(om_helium_requantize_16_to_8, RequantizeMapParams, s16, s8, 4, requantized_values(&q.op, x))
OM_HELIUM_MAP(om_helium_requantize_16_to_16, RequantizeMapParams, s16, s16, 4, requantized_values(&q.op, x))
