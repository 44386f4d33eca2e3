/* Integer layers. A dense tile is three pixels by four channels, which with their pointers fill the registers.
 *
 * Each four channels have weights [depth][channel], and constants: the zero points of uint8 weights, then
 * their biases, multipliers, offsets and shifts. Depthwise layers have no zero points, and pack the weights after
 * the biases. They have tiles of eight, then tiles of four that name their inputs. */
#include "rv32.h"

/* A constant of each kernel, so that its branches vanish. */
typedef struct {
  OmOutputs input;
  int is_folded; /* 0, 1 or RV32_PLAIN_OFFSETS */
} Rv32Format;

/* The constants have no offsets, since each follows from its channel's shift. */
#define RV32_PLAIN_OFFSETS 2

OM_RV32_INLINE OmFourAccumulators rv32_biases(const uint32_t *w) {
  const OmFourAccumulators acc = {w[0], w[1], w[2], w[3]};
  return acc;
}

/* Channel `c` of four, for `pixels` pixels. */
OM_RV32_INLINE void rv32_store(const PackedLayer *p, Rv32Format format, FlooredClamp clamp,
                               const uint32_t *w, int32_t c, int32_t pixels,
                               uint32_t s0, uint32_t s1, uint32_t s2, uint8_t *const *out) {
  const int is_plain = format.is_folded == RV32_PLAIN_OFFSETS;
  const int32_t multiplier = (int32_t)w[c], shift = om_output_at(OM_S8, w + (is_plain ? 4 : 8), c);
  const int32_t offset = (int32_t)(is_plain ? (2 * (uint32_t)p->output_offset + 1) << (shift - 1) : w[4 + c]);
  if (format.is_folded) {
    out[0][c] = (uint8_t)om_rv32_requantize(s0, multiplier, offset, shift, clamp);
    if (pixels > 1) out[1][c] = (uint8_t)om_rv32_requantize(s1, multiplier, offset, shift, clamp);
    if (pixels > 2) out[2][c] = (uint8_t)om_rv32_requantize(s2, multiplier, offset, shift, clamp);
  } else {
    om_store_unfolded(p, out[0], c, s0, multiplier, shift);
    if (pixels > 1) om_store_unfolded(p, out[1], c, s1, multiplier, shift);
    if (pixels > 2) om_store_unfolded(p, out[2], c, s2, multiplier, shift);
  }
}

/* The first `n` of the four channels from `c`. Returns the end of their constants. */
OM_RV32_INLINE const uint32_t *rv32_store_four(const PackedLayer *p, Rv32Format format, const uint32_t *w,
                                               int32_t pixels, const OmFourAccumulators *s,
                                               uint8_t *pixel, int32_t c, int32_t n) {
  const FlooredClamp clamp = p->clamp;
  uint8_t *const first = pixel + (format.is_folded ? c : c * p->value_bytes);
  uint8_t *const out[3] = {first, first + (pixels > 1) * p->windows.output_bytes, first + (pixels - 1) * p->windows.output_bytes};
  const OmFourAccumulators *const t = s + (pixels > 1), *const u = s + pixels - 1;
  rv32_store(p, format, clamp, w, 0, pixels, s->a, t->a, u->a, out);
  if (n > 1) rv32_store(p, format, clamp, w, 1, pixels, s->b, t->b, u->b, out);
  if (n > 2) rv32_store(p, format, clamp, w, 2, pixels, s->c, t->c, u->c, out);
  if (n > 3) rv32_store(p, format, clamp, w, 3, pixels, s->d, t->d, u->d, out);
  return w + (format.is_folded == RV32_PLAIN_OFFSETS ? 5 : 9);
}

/* Value `k` of each im2col row. */
OM_RV32_INLINE void rv32_products(OmOutputs input, int32_t pixels, const char *const *x, const uint32_t *w,
                                  int32_t k, OmFourAccumulators *s) {
  const OmOutputs weights = input == OM_U8 ? OM_U8 : OM_S8;
  const int32_t x0 = om_output_at(input, x[0], k), x1 = pixels > 1 ? om_output_at(input, x[1], k) : 0, x2 =
      pixels > 2 ? om_output_at(input, x[2], k) : 0;
  int32_t w0 = om_output_at(weights, w + k, 0), w1 = om_output_at(weights, w + k, 1);
  om_add_products(&s[0].a, &s[0].b, x0, w0, x0, w1);
  if (pixels > 1) om_add_products(&s[1].a, &s[1].b, x1, w0, x1, w1);
  if (pixels > 2) om_add_products(&s[2].a, &s[2].b, x2, w0, x2, w1);
  w0 = om_output_at(weights, w + k, 2), w1 = om_output_at(weights, w + k, 3);
  om_add_products(&s[0].c, &s[0].d, x0, w0, x0, w1);
  if (pixels > 1) om_add_products(&s[1].c, &s[1].d, x1, w0, x1, w1);
  if (pixels > 2) om_add_products(&s[2].c, &s[2].d, x2, w0, x2, w1);
}

/* Each channel's zero point multiplies the sum of an im2col row of uint8. */
OM_OUTLINE uint32_t rv32_total(const PackedLayer *p, const char *im2col_row) {
  uint32_t total = 0;
  for (const char *end = im2col_row + p->depth; im2col_row != end; im2col_row++)
    total += (uint8_t)*im2col_row;
  return total;
}

OM_RV32_INLINE OmFourAccumulators rv32_starts(OmOutputs input, const uint32_t *k, uint32_t total) {
  if (input != OM_U8) return rv32_biases(k);
  const uint8_t *const zero = (const uint8_t *)k;
  const OmFourAccumulators acc = {k[1] - zero[0] * total, k[2] - zero[1] * total, k[3] - zero[2] * total, k[4] - zero[3] * total};
  return acc;
}

/* `pixels` is a constant. */
OM_RV32_INLINE void rv32_tiles(const PackedLayer *p, Rv32Format format, int32_t pixels, const uint32_t *w,
                               const uint32_t *k, const char *im2col_row, uint8_t *out) {
  const int32_t size = om_output_bytes(format.input);
  uint32_t totals[3] = {0, 0, 0};
  for (int32_t i = 0; format.input == OM_U8 && i < pixels; i++)
    totals[i] = rv32_total(p, im2col_row + i * p->im2col_row_bytes);
  for (int32_t c = 0; c < p->channels; c += 4) {
    const char *x[3] = {im2col_row, im2col_row + (pixels > 1) * p->im2col_row_bytes,
        im2col_row + (pixels - 1) * p->im2col_row_bytes};
    OmFourAccumulators acc[3] = {rv32_starts(format.input, k, totals[0]), rv32_starts(format.input, k, totals[1]),
        rv32_starts(format.input, k, totals[2])};
    for (const uint32_t *end = w + (p->depth & ~3); w != end; w += 4, x[0] += 4 * size, x[1] += 4 * size, x[2] += 4 * size) {
      rv32_products(format.input, pixels, x, w, 0, acc), rv32_products(format.input, pixels, x, w, 1, acc);
      rv32_products(format.input, pixels, x, w, 2, acc), rv32_products(format.input, pixels, x, w, 3, acc);
    }
    for (const uint32_t *end = w + (p->depth & 3); w != end; w++, x[0] += size, x[1] += size, x[2] += size) {
      rv32_products(format.input, pixels, x, w, 0, acc);
    }
    k = rv32_store_four(p, format, k + 4 + (format.input == OM_U8), pixels, acc, out, c, p->channels - c);
  }
}

typedef void Rv32Tiles(const PackedLayer *p, const uint32_t *w, const uint32_t *k, const char *im2col_row, uint8_t *out);

OM_INLINE void rv32_pixels(const PackedLayer *p, Rv32Format format, int32_t group, const char *x, int32_t count,
                           uint8_t *out, Rv32Tiles *one, Rv32Tiles *two, Rv32Tiles *three) {
  const uint32_t *const w = om_group_weights(p, group), *const k = om_group_constants(p, group, 13 + (format.input == OM_U8));
  out += group * p->channels * p->value_bytes;
  for (; count >= 3; count -= 3, x += 3 * p->im2col_row_bytes, out += 3 * p->windows.output_bytes)
    three(p, w, k, x, out);
  if (count) (count == 2 ? two : one)(p, w, k, x, out);
}

OM_INLINE void rv32_gather(const void *params, const OmSpot *spots, int32_t count, int32_t skip, void *scratch) {
  om_copy_im2col(params, spots, count, skip, scratch, om_copy_aligned);
}

/* Four channels of one tap, whose inputs are at the indices `at`. Returns the weights that follow.
 * They are less their zero point, so those of uint8 have 16 bits. */
OM_RV32_INLINE const uint32_t *rv32_tap(OmOutputs input, const char *x, const int32_t *at,
                                        const uint32_t *w, OmFourAccumulators *s) {
  const OmOutputs weights = input == OM_U8 ? OM_S16 : OM_S8;
  om_add_products(&s->a, &s->b, om_output_at(input, x, at[0]), om_output_at(weights, w, 0),
                  om_output_at(input, x, at[1]), om_output_at(weights, w, 1));
  om_add_products(&s->c, &s->d, om_output_at(input, x, at[2]), om_output_at(weights, w, 2),
                  om_output_at(input, x, at[3]), om_output_at(weights, w, 3));
  return w + om_output_bytes(weights);
}

OM_RV32_INLINE void rv32_lanes(const PackedLayer *p, Rv32Format format, const char *const *taps,
                               int32_t count, int32_t step, uint8_t *pixel) {
  const char *const *const end = taps + p->depth;
  const int32_t size = om_output_bytes(format.input), channels = p->channels, low_four[4] = {0, 1, 2, 3},
      high_four[4] = {4, 5, 6, 7};
  const int32_t own = channels * size == p->windows.pixel_bytes ? channels & ~7 : 0;
  for (int32_t start = 0; count > 0; count--, start += step / size, pixel += p->windows.output_bytes) {
    const uint32_t *w = p->packed;
    int32_t c = 0;
    for (; c < own; c += 8) {
      OmFourAccumulators low = rv32_biases(w), high = rv32_biases(w + 4);
      const char *const *tap = taps;
      w += 8;
      do {
        const char *const x = *tap + (start + c) * size;
        w = rv32_tap(format.input, x, high_four, rv32_tap(format.input, x, low_four, w, &low), &high);
      } while (++tap != end);
      w = rv32_store_four(p, format, w, 1, &low, pixel, c, 4);
      w = rv32_store_four(p, format, w, 1, &high, pixel, c + 4, 4);
    }
    for (; c < channels; c += 4) {
      const int32_t sources[4] = {start + (int32_t)w[0], start + (int32_t)w[1], start + (int32_t)w[2], start + (int32_t)w[3]};
      OmFourAccumulators acc = rv32_biases(w + 4);
      const char *const *tap = taps;
      w += 8;
      do w = rv32_tap(format.input, *tap, sources, w, &acc);
      while (++tap != end);
      w = rv32_store_four(p, format, w, 1, &acc, pixel, c, channels - c);
    }
  }
}

#define OM_RV32_TILES(name, pixels, ...)                                                       \
  OM_OUTLINE void name(const PackedLayer *p, const uint32_t *w, const uint32_t *k,             \
                       const char *x, uint8_t *out) {                                          \
    rv32_tiles(p, (Rv32Format){__VA_ARGS__}, pixels, w, k, x, out);                            \
  }

#define OM_RV32_DENSE(kernel, ...)                                                                             \
  OM_RV32_TILES(kernel##_1, 1, __VA_ARGS__)                                                                    \
  OM_RV32_TILES(kernel##_2, 2, __VA_ARGS__)                                                                    \
  OM_RV32_TILES(kernel##_3, 3, __VA_ARGS__)                                                                    \
  OM_INLINE void kernel##_pixels(const void *p, int32_t group, const void *x, int32_t count, void *out) {      \
    rv32_pixels(p, (Rv32Format){__VA_ARGS__}, group, x, count, out, kernel##_1, kernel##_2, kernel##_3);       \
  }                                                                                                            \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) { return om_run_packed(p, io, rv32_gather, kernel##_pixels); }

#define OM_RV32_LANES(kernel, ...)                                                                                  \
  OM_OUTLINE void kernel##_pixels(const void *p, const char *const *taps, int32_t count, int32_t step, void *out) { \
    rv32_lanes(p, (Rv32Format){__VA_ARGS__}, taps, count, step, out);                                               \
  }                                                                                                                 \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) { return om_run_taps(p, &p->windows, io, io[2], kernel##_pixels); }

OM_RV32_DENSE(om_rv32_tiles_s8, OM_S8, 1)
OM_RV32_DENSE(om_rv32_tiles_u8, OM_U8, 1)
OM_RV32_DENSE(om_rv32_tiles_s8_unfolded, OM_S8, 0)
OM_RV32_DENSE(om_rv32_tiles_u8_unfolded, OM_U8, 0)
OM_RV32_DENSE(om_rv32_tiles_s16_unfolded, OM_S16, 0)
OM_RV32_LANES(om_rv32_lanes_s8, OM_S8, 1)
OM_RV32_LANES(om_rv32_lanes_u8, OM_U8, 1)
OM_RV32_LANES(om_rv32_lanes_s16_unfolded, OM_S16, 0)

/* One pixel of a layer whose weights are shared, and whose constants are therefore most of its flash. */
OM_RV32_TILES(rv32_shared_tiles, 1, OM_S8, RV32_PLAIN_OFFSETS)

OM_INLINE void rv32_shared_row(const void *params, int32_t group, const void *x, int32_t count, void *out) {
  const PackedLayer *const p = params;
  (void)group, (void)count;
  rv32_shared_tiles(p, p->packed, p->constants, x, out);
}

OM_KERNEL int om_rv32_row_s8_shared(const PackedLayer *p, void *const *io) { return om_run_packed(p, io, rv32_gather, rv32_shared_row); }
