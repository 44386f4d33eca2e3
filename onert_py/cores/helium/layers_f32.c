/* float32 layers, eight channels at a time. The packed weights hold their biases, then their weights
 * [depth][channel]. Leftover channels have only their own, and the lanes past them compute what is never
 * stored. */
#include "floats.h"
#include "layers.h"

typedef struct {
  OmVector low, high;
} EightFloats;

/* Reads eight, and moves on by `n`. */
OM_HELIUM_INLINE EightFloats next_eight(const void **w, int32_t n) {
  EightFloats eight;
  eight.low = om_load_f32(w, OM_WHOLE), eight.high = om_load_f32(w, OM_WHOLE);
  *w = (const float *)*w - (8 - n);
  return eight;
}

OM_HELIUM_INLINE void store_eight(const PackedLayer *p, void **out, EightFloats acc, int32_t n) {
  om_store_f32(out, om_clamped_f32(acc.low, p->float_clamp.min, p->float_clamp.max), n);
  if (n > 4) om_store_f32(out, om_clamped_f32(acc.high, p->float_clamp.min, p->float_clamp.max), n - 4);
}

/* `pixels` is a constant, 1 or 2. */
OM_HELIUM_INLINE void float_tiles(const PackedLayer *p, const void *w, const float *im2col_row,
                                  int32_t pixels, void *out) {
  const int32_t depth = p->depth;
  void *next = (char *)out + (pixels - 1) * p->windows.output_bytes;
  OM_FOR_VECTORS(p->channels, 8, {
    EightFloats first = next_eight(&w, n), second = first;
    const float *x0 = im2col_row, *x1 = im2col_row + (pixels - 1) * depth;
    int32_t left = depth;
    do {
      const float a = *x0++, b = *x1++;
      OmVector weights = om_load_f32(&w, OM_WHOLE);
      first.low = om_plus_times_f32(first.low, weights, a);
      if (pixels == 2) second.low = om_plus_times_f32(second.low, weights, b);
      weights = om_load_f32(&w, OM_WHOLE);
      first.high = om_plus_times_f32(first.high, weights, a);
      if (pixels == 2) second.high = om_plus_times_f32(second.high, weights, b);
      w = (const float *)w - (8 - n);
    } while (--left);
    store_eight(p, &out, first, n);
    if (pixels == 2) store_eight(p, &next, second, n);
  });
}

OM_OUTLINE void float_pixels(const void *params, int32_t group, const void *im2col, int32_t count,
                             void *output) {
  const PackedLayer *const p = params;
  const void *const packed = om_group_weights(p, group);
  const float *x = im2col;
  char *out = (char *)output + group * p->channels * 4;
  for (; count >= 2; count -= 2, x += 2 * p->depth, out += 2 * p->windows.output_bytes)
    float_tiles(p, packed, x, 2, out);
  if (count) float_tiles(p, packed, x, 1, out);
}

OM_KERNEL int om_helium_tiles_f32(const PackedLayer *p, void *const *io) {
  return om_helium_run(p, io, float_pixels);
}

/* With a depth multiplier, each eight channels start with the eight input channels that they read. */
OM_HELIUM_INLINE void float_lanes(const PackedLayer *p, int multiplies, const char *const *taps,
                                  int32_t count, int32_t step, float *pixel) {
  const int32_t channels = p->channels, depth = p->depth;
  for (int32_t start = 0; count > 0; count--, start += step, pixel += channels) {
    const void *w = p->packed;
    void *out = pixel;
    int32_t offset = start;
    OM_FOR_VECTORS(channels, 8, {
      const EightFloats sources = multiplies ? next_eight(&w, 8) : (EightFloats){om_splat(0), om_splat(0)};
      EightFloats acc = next_eight(&w, n);
      const char *const *tap = taps;
      int32_t left = depth;
      do {
        const void *at = *tap++ + offset;
        OmVector x = multiplies ? om_gather_s32(at, sources.low) : om_load_f32(&at, n);
        acc.low = om_plus_product_f32(acc.low, x, om_load_f32(&w, OM_WHOLE));
        x = multiplies ? om_gather_s32(at, sources.high) : om_load_f32(&at, om_max(n - 4, 0));
        acc.high = om_plus_product_f32(acc.high, x, om_load_f32(&w, OM_WHOLE));
        w = (const float *)w - (8 - n);
      } while (--left);
      store_eight(p, &out, acc, n);
      if (!multiplies) offset += 32;
    });
  }
}

OM_OUTLINE void float_own_lanes(const void *p, const char *const *taps, int32_t count, int32_t step, void *out) { float_lanes(p, 0, taps, count, step, out); }
OM_OUTLINE void float_spread_lanes(const void *p, const char *const *taps, int32_t count, int32_t step, void *out) { float_lanes(p, 1, taps, count, step, out); }

OM_KERNEL int om_helium_lanes_f32(const PackedLayer *p, void *const *io) {
  return om_run_taps(p, &p->windows, io, io[2], float_own_lanes);
}
OM_KERNEL int om_helium_spread_f32(const PackedLayer *p, void *const *io) {
  return om_run_taps(p, &p->windows, io, io[2], float_spread_lanes);
}
