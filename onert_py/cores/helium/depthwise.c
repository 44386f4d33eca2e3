/* Integer depthwise layers, eight channels at a time. Products widen into the even and the odd channels'
 * accumulators.
 *
 * The packed weights hold, for each eight channels: the input channels that they read, if there is a depth
 * multiplier; even, then odd biases; weights [tap][channel]; and for the even, then the odd, multipliers and
 * shifts. */
#include "layers.h"

OM_HELIUM_INLINE OmVector depthwise_inputs(OmFormat format, const void *x, int32_t n) {
  if (format.input == OM_S16) return om_load_s16x8(&x, n);
  return format.input == OM_U8 ? om_load_u8x8(&x, n) : om_load_s8x8(&x, n);
}

OM_HELIUM_INLINE OmVector depthwise_values(OmFormat format, OmRange range, OmVector acc, const void **w) {
  const OmVector multipliers = om_load_s32(w, OM_WHOLE), shifts = om_load_s8(w, OM_WHOLE);
  return om_requantize_channels(format, range, acc, multipliers, shifts);
}

OM_HELIUM_INLINE void depthwise_pixels(const PackedLayer *p, OmFormat format, int multiplies,
                                       const char *const *taps, int32_t count, int32_t step, char *pixel) {
  const OmRange range = om_range_of(p);
  const int32_t channels = p->channels, depth = p->depth;
  for (int32_t start = 0; count > 0; count--, start += step,
       pixel += channels * om_output_bytes(format.output)) {
    const void *w = p->packed;
    void *out = pixel;
    int32_t offset = start;
    OM_FOR_VECTORS(channels, 8, {
      const OmVector sources = multiplies ? om_load_s16x8(&w, OM_WHOLE) : range.lowest;
      OmVector even = om_load_s32(&w, OM_WHOLE), odd = om_load_s32(&w, OM_WHOLE);
      const char *const *tap = taps;
      int32_t left = depth;
      do {
        const char *const at = *tap++ + offset;
        const OmVector x = !multiplies             ? depthwise_inputs(format, at, n)
                           : format.input == OM_S16 ? om_gather_s16x8(at, sources)
                                                    : om_gather_s8x8(at, sources);
        const OmVector weights = format.input == OM_U8 ? om_load_s16x8(&w, OM_WHOLE) : om_load_s8x8(&w, OM_WHOLE);
        even = om_sum(even, om_even_products(x, weights));
        odd = om_sum(odd, om_odd_products(x, weights));
      } while (--left);
      even = depthwise_values(format, range, even, &w);
      const OmVector quantized = om_interleaved(even, depthwise_values(format, range, odd, &w));
      if (format.output == OM_S16) {
        om_store_s16x8(&out, quantized, n);
      } else {
        om_store_s8x8(&out, quantized, n);
      }
      if (!multiplies) offset += 8 * om_output_bytes(format.input);
    });
  }
}

#define OM_HELIUM_DEPTHWISE(kernel, multiplies, ...)                                                                 \
  OM_OUTLINE void kernel##_pixels(const void *p, const char *const *taps, int32_t count, int32_t step, void *out) { \
    depthwise_pixels(p, (OmFormat){__VA_ARGS__}, multiplies, taps, count, step, out);                                \
  }                                                                                                                  \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) { return om_run_taps(p, &p->windows, io,       \
                                                                                   io[2], kernel##_pixels); }

OM_HELIUM_DEPTHWISE(om_helium_lanes_s8, 0, OM_S8, OM_S8, OM_RIGHT_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_lanes_s8_any, 0, OM_S8, OM_S8, OM_ANY_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_lanes_u8_any, 0, OM_U8, OM_U8, OM_ANY_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_lanes_s16_once, 0, OM_S16, OM_S16, OM_ROUNDED_ONCE)
OM_HELIUM_DEPTHWISE(om_helium_spread_s8_any, 1, OM_S8, OM_S8, OM_ANY_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_spread_s16_once, 1, OM_S16, OM_S16, OM_ROUNDED_ONCE)

/* The usual int8 layer, sixteen channels at a time. Two taps' products are added in 16 bits before they widen,
 * so accumulators[k] has the channels 4i + k. The packed weights hold their biases, the weights of each
 * tap, and their multipliers and shifts in the order 0, 2, 1, 3. */
OM_HELIUM_INLINE OmVector sixteen_scaled(OmVector acc, const void **w) {
  const OmVector scaled = om_nudged(om_rounded_share(acc, om_load_s32(w, OM_WHOLE)), 1);
  return om_shifted(scaled, om_load_s8(w, OM_WHOLE));
}

OM_HELIUM_INLINE OmVector eight_values(OmVector first, OmVector second, const void **w, int32_t offset) {
  first = sixteen_scaled(first, w);
  return om_plus_s16x8(om_narrowed_s16x8(first, sixteen_scaled(second, w)), offset);
}

typedef struct {
  OmVector s0, s1, s2, s3;
} SixteenSums;

/* Adds the products of one tap, or of two. */
OM_HELIUM_INLINE void sixteen_taps(SixteenSums *s, const char *const *tap, int is_pair, int32_t offset, int32_t n, const void **w) {
  const void *first = tap[0] + offset, *second = tap[is_pair] + offset;
  OmVector x = om_load_s8x16(&first, n);
  const OmVector weights = om_load_s8x16(w, OM_WHOLE);
  OmVector even = om_even_products_s8(x, weights), odd = om_odd_products_s8(x, weights);
  if (is_pair) {
    x = om_load_s8x16(&second, n);
    /* There is no register to keep the second tap's weights in. */
    even = om_sum_s16x8(even, om_even_products_s8(x, om_peek(*w)));
  }
  s->s2 = om_plus_odd_halves(s->s2, even), s->s0 = om_sum(s->s0, om_even_halves(even));
  if (is_pair) odd = om_sum_s16x8(odd, om_odd_products_s8(x, om_load_s8x16(w, OM_WHOLE)));
  s->s3 = om_plus_odd_halves(s->s3, odd), s->s1 = om_sum(s->s1, om_even_halves(odd));
}

OM_OUTLINE void sixteen_lanes(const void *params, const char *const *taps, int32_t count, int32_t step, void *output) {
  const PackedLayer *const p = params;
  const int32_t channels = p->channels, depth = p->depth, zero_point = p->output_offset;
  const int is_clamped = p->clamp.max - p->clamp.min != 255;
  char *pixel = output;
  for (int32_t start = 0; count > 0; count--, start += step, pixel += channels) {
    const void *w = p->packed;
    void *out = pixel;
    int32_t offset = start;
    OM_FOR_VECTORS(channels, 16, {
      SixteenSums s;
      s.s0 = om_load_s32(&w, OM_WHOLE), s.s1 = om_load_s32(&w, OM_WHOLE), s.s2 = om_load_s32(&w, OM_WHOLE), s.s3 = om_load_s32(&w, OM_WHOLE);
      const char *const *tap = taps;
      for (uint32_t pairs = (uint32_t)depth / 2; pairs > 0; pairs--, tap += 2) sixteen_taps(&s, tap, 1, offset, n, &w);
      if (depth & 1) sixteen_taps(&s, tap, 0, offset, n, &w);
      const OmVector even = eight_values(s.s0, s.s2, &w, zero_point);
      OmVector quantized = om_narrowed_s8x16(even, eight_values(s.s1, s.s3, &w, zero_point));
      if (is_clamped)
        quantized = om_lesser_s8x16(om_greater_s8x16(quantized, om_splat_s8x16((int8_t)p->clamp.min)), om_splat_s8x16((int8_t)p->clamp.max));
      om_store_s8x16(&out, quantized, n);
      offset += 16;
    });
  }
}

OM_KERNEL int om_helium_sixteen_lanes_s8(const PackedLayer *p, void *const *io) {
  return om_run_taps(p, &p->windows, io, io[2], sixteen_lanes);
}
