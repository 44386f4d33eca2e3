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
                           : format.input == OM_U8  ? om_gather_u8x8(at, sources)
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
OM_HELIUM_DEPTHWISE(om_helium_lanes_s16_any, 0, OM_S16, OM_S16, OM_ANY_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_lanes_s16_once, 0, OM_S16, OM_S16, OM_ROUNDED_ONCE)
OM_HELIUM_DEPTHWISE(om_helium_spread_s8_any, 1, OM_S8, OM_S8, OM_ANY_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_spread_u8_any, 1, OM_U8, OM_U8, OM_ANY_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_spread_s16_any, 1, OM_S16, OM_S16, OM_ANY_SHIFTS)
OM_HELIUM_DEPTHWISE(om_helium_spread_s16_once, 1, OM_S16, OM_S16, OM_ROUNDED_ONCE)
