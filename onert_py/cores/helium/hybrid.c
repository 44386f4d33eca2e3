/* The loops of a hybrid layer in vectors. kernels/portable/layers/hybrid_loops.h defines each. */
#include "floats.h"
#include "kernels/portable/layers/hybrid_layers.h"

OM_HELIUM_INLINE OmVector om_greater_u32(OmVector a, OmVector b) { OM_LANES(u32, (a.u32[i] > b.u32[i] ? a : b).u32[i], "vmax.u32 %q0, %q1, %q2", "w"(a), "w"(b)); }

OM_OUTLINE OmFloatRange om_helium_hybrid_range(const float *x, int32_t count) {
  const void *from = x;
  OmVector low = om_splat(0), high = low;
  OmFloatRange range = {OM_SIGN_BIT, 0};
  OM_FOR_VECTORS(count, 4, {
    const OmVector bits = om_load_s32(&from, n);
    low = om_greater_u32(low, bits), high = om_greater_s32(high, bits);
  });
  for (int32_t i = 0; i < 4; i++) om_widen_range(&range, om_float_at(low, i)), om_widen_range(&range, om_float_at(high, i));
  return range;
}

/* Helium flushes subnormal floats to zero, which matters only to a sample whose values are all below 1e-35. */
OM_OUTLINE void om_helium_hybrid_round(const OmSteps *steps, const float *x, int32_t count, int16_t *out, int32_t pair_stride) {
  (void)pair_stride;
  const OmVector per_unit = om_splat_f32(0.5f * steps->twice_per_unit), zero = om_splat_f32(0.5f * steps->twice_zero_point);
  const OmVector lowest = om_splat(INT8_MIN), highest = om_splat(INT8_MAX);
  const int32_t offset = -steps->zero_point;
  const void *from = x;
  void *to = out;
  OM_FOR_VECTORS(count, 4, {
    const OmVector quantized = om_to_integers(om_sum_f32(om_product_f32(om_load_f32(&from, n), per_unit), zero));
    om_store_s16(&to, om_plus(om_lesser_s32(om_greater_s32(quantized, lowest), highest), offset), n);
  });
}

OM_OUTLINE void om_helium_hybrid_gather(const int16_t *from, const int32_t *starts, int32_t runs, int32_t values,
                                            int16_t *to, int32_t pair_stride) {
  (void)pair_stride;
  for (; runs > 0; runs--, to += values) om_copy_vectors(to, from + *starts++, (size_t)values * sizeof *to);
}

OM_OUTLINE void om_helium_hybrid_unpack(const OmHybridWord *packed, int32_t words, OmHybridWord *out) {
  const OmVector mask = om_splat_s8x16(-16);
  const void *from = packed;
  void *to = out, *rest = out + words;
  OM_FOR_VECTORS(words, 4, {
    const OmVector both = om_load_s32(&from, n);
    om_store_s32(&to, om_and(both, mask), n), om_store_s32(&rest, om_and(om_times(both, 16), mask), n);
  });
}

/* A tile's weights are [eight values][channel][value], and its last values may be fewer. */
OM_HELIUM_INLINE void om_helium_hybrid_tiles(const OmHybridProducts *job, int count, int32_t *sums) {
  const void *w = job->weights;
  for (const int32_t *const end = sums + 4 * count * job->tiles; sums != end; sums += 4 * count) {
    const void *x = job->rows, *other = job->rows + (count - 1) * job->pitch;
    uint32_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
#define OM_HELIUM_HYBRID_CHANNEL(first, second)                        \
  {                                                                    \
    const void *const start = w;                                       \
    const OmVector weights = om_load_s8x8(&w, n);                      \
    if (n < 8) w = (const int8_t *)start + n;                          \
    first = om_dot_s16x8(first, values, weights);                      \
    if (count > 1) second = om_dot_s16x8(second, others, weights);     \
  }
    OM_FOR_VECTORS(job->depth, 8, {
      const OmVector values = om_load_s16x8(&x, n), others = count > 1 ? om_load_s16x8(&other, n) : values;
      OM_HELIUM_HYBRID_CHANNEL(a, e) OM_HELIUM_HYBRID_CHANNEL(b, f) OM_HELIUM_HYBRID_CHANNEL(c, g) OM_HELIUM_HYBRID_CHANNEL(d, h)
    });
    sums[0] = (int32_t)a, sums[1] = (int32_t)b, sums[2] = (int32_t)c, sums[3] = (int32_t)d;
    if (count > 1) sums[4] = (int32_t)e, sums[5] = (int32_t)f, sums[6] = (int32_t)g, sums[7] = (int32_t)h;
  }
}

OM_OUTLINE void om_helium_hybrid_products(const OmHybridProducts *job, int32_t *sums) {
  if (job->count == 1) {
    om_helium_hybrid_tiles(job, 1, sums);
  } else {
    om_helium_hybrid_tiles(job, 2, sums);
  }
}

OM_OUTLINE void om_helium_hybrid_taps(const int16_t *x, const int32_t *starts, int32_t taps, const int8_t *weights,
                                          int32_t tiles, int32_t *sums) {
  const void *w = weights;
  for (void *to = sums; tiles > 0; tiles--, x += 4) {
    OmVector acc = om_splat(0);
    for (int32_t i = 0; i < taps; i++) {
      const void *tap = x + starts[i];
      acc = om_sum(acc, om_product(om_load_s16(&tap, OM_WHOLE), om_load_s8(&w, OM_WHOLE)));
    }
    om_store_s32(&to, acc, OM_WHOLE);
  }
}

OM_OUTLINE void om_helium_hybrid_finish(const OmHybridOutputs *job, const FloatClamp *clamp, float *y) {
  const OmVector low = om_splat_f32(clamp->min), high = om_splat_f32(clamp->max);
  const int32_t *sums = job->sums, tile_stride = job->tile_stride;
  const void *factors = job->factors, *bias = job->bias;
  void *to = y;
  OM_FOR_VECTORS(job->channels, 4, {
    OmVector real = om_product_f32(om_to_floats(om_peek(sums)), om_load_f32(&factors, n));
    if (bias) real = om_sum_f32(real, om_load_f32(&bias, n));
    om_store_f32(&to, om_lesser_f32(om_greater_f32(real, low), high), n);
    sums += tile_stride;
  });
}

OM_HYBRID_KERNELS(om_helium_hybrid, om_helium_hybrid, om_helium_hybrid_unpack, om_helium_hybrid_products, om_helium_hybrid_taps, 0)
