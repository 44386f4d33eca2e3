/* Helium's float primitives. A core may have the integer half of Helium alone, and then runs their plain C. */
#ifndef OM_HELIUM_FLOAT_H
#define OM_HELIUM_FLOAT_H

#include <math.h>

#include "helium.h"

static inline float om_float_at(OmVector a, int32_t i) {
  float lanes[4];
  memcpy(lanes, &a, sizeof lanes);
  return lanes[i];
}

static inline int32_t om_integer_at(OmVector a, int32_t i) {
  int32_t lanes[4];
  memcpy(lanes, &a, sizeof lanes);
  return lanes[i];
}

static inline int32_t om_float_bits(float s) {
  int32_t bits;
  memcpy(&bits, &s, sizeof bits);
  return bits;
}

#if OM_HELIUM && __ARM_FEATURE_MVE & 2
#define OM_FLOATS OM_LANES
#define OM_FLOATS_OF_A OM_LANES_OF_A
#else
#define OM_FLOATS(Lane, meaning, ...) \
  OmVector v; Lane lanes[4]; OM_FOR_EACH(lanes) lanes[i] = (meaning); memcpy(&v, lanes, sizeof v); return v
#define OM_FLOATS_OF_A OM_FLOATS
#endif

OM_HELIUM_INLINE OmVector om_load_f32(const void **at, int32_t n) { return om_load_s32(at, n); }
OM_HELIUM_INLINE void om_store_f32(void **at, OmVector a, int32_t n) { om_store_s32(at, a, n); }
OM_HELIUM_INLINE OmVector om_splat_f32(float s) { return om_splat(om_float_bits(s)); }

OM_HELIUM_INLINE OmVector om_sum_f32(OmVector a, OmVector b) { OM_FLOATS(float, om_float_at(a, i) + om_float_at(b, i), "vadd.f32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_difference_f32(OmVector a, OmVector b) { OM_FLOATS(float, om_float_at(a, i) - om_float_at(b, i), "vsub.f32 %q0, %q1, %q2", "w"(a), "w"(b)); }
OM_HELIUM_INLINE OmVector om_product_f32(OmVector a, OmVector b) { OM_FLOATS(float, om_float_at(a, i) * om_float_at(b, i), "vmul.f32 %q0, %q1, %q2", "w"(a), "w"(b)); }
/* a + b * c. The core rounds once. */
OM_HELIUM_INLINE OmVector om_plus_product_f32(OmVector a, OmVector b, OmVector c) { OM_FLOATS_OF_A(float, om_float_at(a, i) + om_float_at(b, i) * om_float_at(c, i), "vfma.f32 %q0, %q1, %q2", "w"(b), "w"(c)); }
OM_HELIUM_INLINE OmVector om_plus_times_f32(OmVector a, OmVector b, float s) { OM_FLOATS_OF_A(float, om_float_at(a, i) + om_float_at(b, i) * s, "vfma.f32 %q0, %q1, %2", "w"(b), "r"(s)); }

/* `a`, unless `b` is greater, or less. Unlike VMAXNM they keep a NaN in `a`, as the portable kernels do. */
OM_HELIUM_INLINE OmVector om_greater_f32(OmVector a, OmVector b) { OM_FLOATS_OF_A(float, om_float_at(om_float_at(b, i) > om_float_at(a, i) ? b : a, i), "vpt.f32 gt, %q1, %q0\n\tvorrt %q0, %q1, %q1", "w"(b)); }
OM_HELIUM_INLINE OmVector om_lesser_f32(OmVector a, OmVector b) { OM_FLOATS_OF_A(float, om_float_at(om_float_at(b, i) < om_float_at(a, i) ? b : a, i), "vpt.f32 gt, %q0, %q1\n\tvorrt %q0, %q1, %q1", "w"(b)); }

OM_HELIUM_INLINE OmVector om_clamped_f32(OmVector a, float low, float high) {
  return om_lesser_f32(om_greater_f32(a, om_splat_f32(low)), om_splat_f32(high));
}

static inline int32_t om_lane_rounded(float x) {
  return x >= 2147483648.0f ? INT32_MAX : x < -2147483648.0f ? INT32_MIN : isnan(x) ? 0 : (int32_t)roundf(x);
}

OM_HELIUM_INLINE OmVector om_to_floats(OmVector a) { OM_FLOATS(float, (float)om_integer_at(a, i), "vcvt.f32.s32 %q0, %q1", "w"(a)); }
/* Halves round away from zero, the result saturates, and NaN gives 0. */
OM_HELIUM_INLINE OmVector om_to_integers(OmVector a) { OM_FLOATS(int32_t, om_lane_rounded(om_float_at(a, i)), "vcvta.s32.f32 %q0, %q1", "w"(a)); }

/* Helium does not divide, and a product with the reciprocal would round twice. */
OM_HELIUM_INLINE OmVector om_divided_f32(OmVector a, float s) {
  float lanes[4];
  memcpy(lanes, &a, sizeof lanes);
  lanes[0] = om_quotient(lanes[0], s), lanes[1] = om_quotient(lanes[1], s);
  lanes[2] = om_quotient(lanes[2], s), lanes[3] = om_quotient(lanes[3], s);
  memcpy(&a, lanes, sizeof lanes);
  return a;
}

#endif
