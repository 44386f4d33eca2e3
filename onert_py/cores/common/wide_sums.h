/* Convolutions and dense layers of int16 values with 64-bit sums, one pixel by two channels. A core brings the
 * products. Weights are [channel][depth], and rows are padded to blocks of four values. wide_sums.py packs them. */
#ifndef OM_WIDE_SUMS_H
#define OM_WIDE_SUMS_H

#include "kernels/portable/layers/saturating.h"
#include "packed_layers.h"

#define OM_WIDE_BLOCK 4
#define OM_LONG_WAY 128
/* A product of int16 and int8 needs 23 bits, so this many can be summed in 32. */
#define OM_WIDE_PART 256
/* The channels whose sums wait on the stack. */
#define OM_WIDE_CHANNELS 16

/* The sums of products of an im2col row with two channels' weights. */
typedef void OmWideDots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums);

/* A channel whose weights are stored less an offset needs the sum of the im2col row, which is found once. */
typedef struct {
  const OmAnyHalf *unsummed;
  int32_t values, total;
} OmWideRow;

/* For such a channel, one with a large factor, or one that is rounded twice. */
OM_OUTLINE int32_t om_wide_long_way(const PackedLayer *p, int64_t sum, const uint32_t *k, OmWideRow *row) {
  const int32_t offset = (int32_t)k[3] >> 8, shift = (int32_t)(k[3] & 255) - OM_LONG_WAY - 32;
  for (; offset && row->values > 0; row->values--) row->total += *row->unsummed++;
  sum += (int64_t)offset * row->total;
  if (p->rounds_once) return om_requantize_wide_saturating(sum, (int32_t)k[2], shift, 1);
  return om_requantize_saturating(sum, (int32_t)k[2], shift);
}

/* A channel's constants are the two words of its bias, its multiplier, and its shift under its offset. Usually the
 * result lies in the product's bits from 32 up, and the shift says how far up. */
OM_OUTLINE void om_wide_store(const PackedLayer *p, const int64_t *sums, int32_t count, const uint32_t *k,
                              OmWideRow *row, int16_t *out) {
  const int32_t offset = p->output_offset, low = p->clamp.min - offset, high = p->clamp.max - offset;
  for (int16_t *const end = out + count; out != end; k += 4) {
    const int64_t sum = (int64_t)((uint64_t)*sums++ + ((uint64_t)k[1] << 32 | k[0]));
    const uint32_t multiplier = k[2], shift = k[3];
    int32_t scaled;
    if (shift < OM_LONG_WAY) {
      const uint32_t carry = (uint32_t)((uint64_t)(uint32_t)sum * multiplier >> 32);
      const int64_t top = (int64_t)(int32_t)((uint64_t)sum >> 32) * (int32_t)multiplier + carry;
      scaled = ((int32_t)((uint32_t)top >> shift | (uint32_t)((uint64_t)top >> 32) << 1 << (31 - shift)) + 1) >> 1;
    } else {
      scaled = om_wide_long_way(p, sum, k, row);
    }
    *out++ = (int16_t)(om_clamp(scaled, low, high) + offset);
  }
}

/* A lone last channel is computed twice. */
OM_INLINE void om_wide_pixel(const PackedLayer *p, int32_t group, const OmAnyHalf *x, int16_t *out,
                             int32_t weight_bytes, OmWideDots *dots) {
  const int32_t values = p->im2col_row_bytes >> 1, pitch = values * weight_bytes, first = group * p->channels;
  const char *w = (const char *)om_group_weights(p, group);
  OmWideRow row = {x, p->depth, 0};
  int64_t sums[OM_WIDE_CHANNELS];
  for (int32_t c = first; c < first + p->channels; c += OM_WIDE_CHANNELS) {
    const int32_t count = om_min(first + p->channels - c, OM_WIDE_CHANNELS);
    int64_t *sum = sums;
    for (int64_t *const end = sums + (count & ~1); sum != end; sum += 2, w += 2 * pitch) dots(x, w, w + pitch, values, sum);
    if (count & 1) dots(x, w, w, values, sum);
    om_wide_store(p, sums, count, p->constants + 4 * c, &row, out + c);
  }
}

#define OM_WIDE_TILES(kernel, weight_bytes, dots, copy)                                                        \
  OM_INLINE void kernel##_gather(const void *p, const OmSpot *spots, int32_t count, int32_t skip, void *to) {  \
    (void)count;                                                                                               \
    om_copy_im2col((const PackedLayer *)p, spots, 1, skip, (char *)to, copy);                                  \
  }                                                                                                            \
  OM_OUTLINE void kernel##_pixel(const void *p, int32_t group, const void *x, int32_t count, void *out) {      \
    (void)count;                                                                                               \
    om_wide_pixel((const PackedLayer *)p, group, (const OmAnyHalf *)x, (int16_t *)out, weight_bytes, dots);    \
  }                                                                                                            \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) {                                                \
    return om_run_im2col(p, &p->windows, io, 1, kernel##_gather, kernel##_pixel);                              \
  }

/* The meaning of each core's products, for other computers. */
OM_INLINE void om_plain_wide_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums) {
  const OmAnyHalf *const a = (const OmAnyHalf *)first, *const b = (const OmAnyHalf *)second;
  sums[0] = sums[1] = 0;
  for (int32_t i = 0; i < values; i++) sums[0] += x[i] * a[i], sums[1] += x[i] * b[i];
}

/* The same for int8 weights. If they `are_crossed`, each block's middle two have changed places. */
OM_INLINE void om_plain_byte_dots(const OmAnyHalf *x, const void *first, const void *second, int32_t values, int64_t *sums,
                                  int are_crossed) {
  sums[0] = sums[1] = 0;
  for (int32_t i = 0; i < values; i++) {
    const int32_t at = are_crossed && (i + 1) & 2 ? i ^ 3 : i;
    sums[0] += x[i] * ((const int8_t *)first)[at], sums[1] += x[i] * ((const int8_t *)second)[at];
  }
}

#endif
