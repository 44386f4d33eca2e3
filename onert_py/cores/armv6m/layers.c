/* Integer layers, a pixel at a time. A depthwise one packs its channels' table, then their weights. */
#include "thumb1.h"

/* The accumulators that wait on the stack for their quantized values. */
#define OM_THUMB1_BLOCK 32

OM_INLINE void thumb1_gather(const void *params, const OmSpot *spots, int32_t count, int32_t skip, void *scratch) {
  (void)count;
  om_copy_im2col(params, spots, 1, skip, scratch, om_copy_aligned);
}

/* Makes an im2col row's quantized values unsigned, and returns their sum. */
OM_OUTLINE uint32_t thumb1_unsigned_total(OmAnyWord *word, const OmAnyWord *end, uint32_t flip) {
  uint32_t total = 0;
  do {
    /* So many words cannot overflow a 16-bit half. */
    const OmAnyWord *const stop = end - word > 128 ? word + 128 : end;
    uint32_t halves = 0;
    do {
      const uint32_t quantized = *word ^ flip;
      *word++ = quantized;
      halves += (quantized & 0x00FF00FF) + (quantized >> 8 & 0x00FF00FF);
    } while (word != stop);
    total += (halves & 0xFFFF) + (halves >> 16);
  } while (word != end);
  return total;
}

OM_INLINE uint32_t thumb1_total_s16(const uint8_t *x, const uint8_t *end) {
  uint32_t total = 0;
  for (; x != end; x += 2) total += (uint32_t)om_output_at(OM_S16, x, 0);
  return total;
}

typedef const uint32_t *Thumb1Sums(const OmDenseJob *job);

/* Returns the constants that follow. */
typedef const uint32_t *Thumb1Outputs(const PackedLayer *p, const uint32_t *acc, const uint32_t *table, uint8_t *out,
                                      int32_t count);

OM_INLINE const uint32_t *thumb1_folded(const PackedLayer *p, const uint32_t *acc, const uint32_t *table,
                                        uint8_t *out, int32_t count) {
  om_thumb1_requantize(acc, table, out, count, &p->clamp);
  return table + 4 * count;
}

OM_INLINE const uint32_t *thumb1_compact(const PackedLayer *p, const uint32_t *acc, const uint32_t *table,
                                         uint8_t *out, int32_t count) {
  om_thumb1_requantize_compact(acc, table, out, count, &p->clamp, 2 * p->output_offset + 1);
  return table + 2 * count;
}

OM_INLINE const uint32_t *thumb1_unfolded(const PackedLayer *p, const uint32_t *acc, const uint32_t *table,
                                          uint8_t *out, int32_t count) {
  for (int32_t c = 0; c < count; c++, table += 4)
    om_store_unfolded(p, out, c, acc[c] + table[0], (int32_t)table[1], (int8_t)table[3]);
  return table;
}

/* Each channel's zero point is above its shift, and multiplies the sum of the im2col row. */
OM_OUTLINE void thumb1_take_zero_points(uint32_t *acc, const uint32_t *end, const uint32_t *table, uint32_t total) {
  do *acc -= (table[3] >> 8) * total, table += 4;
  while (++acc != end);
}

/* Whatever rounds an im2col row of bytes up to whole words meets weights that stand for 0. */
OM_INLINE void thumb1_tiles(const PackedLayer *p, int32_t group, const uint8_t *im2col_row, uint8_t *out,
                            int has_zero_points, Thumb1Sums *sums, int is_s16, Thumb1Outputs *quantized) {
  const uint8_t *const end = im2col_row + p->im2col_row_bytes;
  const uint32_t *table = p->constants + 4 * group * p->channels, flip = p->is_unsigned ? 0 : 0x80808080;
  const uint32_t total = is_s16 ? thumb1_total_s16(im2col_row, end)
      : thumb1_unsigned_total((OmAnyWord *)(uintptr_t)im2col_row, (const OmAnyWord *)(const void *)end, flip);
  uint32_t acc[OM_THUMB1_BLOCK];
  OmDenseJob job = {om_group_weights(p, group), im2col_row, end, acc, acc, total * (uint32_t)p->weight_offset};
  out += group * p->channels * p->value_bytes;
  for (int32_t left = p->channels, count; left > 0; left -= count, out += count * p->value_bytes) {
    count = om_min(left, OM_THUMB1_BLOCK);
    job.acc_end = acc + count;
    job.weights = sums(&job);
    if (has_zero_points) thumb1_take_zero_points(acc, acc + count, table, total);
    table = quantized(p, acc, table, out, count);
  }
}

OM_INLINE void thumb1_lanes(const PackedLayer *p, const char *const *taps, int32_t pixels, int32_t step,
                            uint8_t *out, int is_s16, Thumb1Outputs *quantized) {
  uint32_t acc[OM_THUMB1_BLOCK];
  OmTapsJob job = {NULL, taps, taps + p->depth, acc, acc, 0};
  for (; pixels > 0; pixels--, job.offset += step) {
    const uint32_t *table = p->packed;
    job.weights = table + 4 * p->channels;
    for (int32_t left = p->channels, count; left > 0; left -= count, out += count * p->value_bytes) {
      count = om_min(left, OM_THUMB1_BLOCK);
      job.acc_end = acc + count;
      job.weights = is_s16 ? om_thumb1_tap_sums_s16(&job) : p->is_unsigned ? om_thumb1_tap_sums_u8(&job) : om_thumb1_tap_sums_s8(&job);
      table = quantized(p, acc, table, out, count);
    }
  }
}

#define OM_THUMB1_TILES(kernel, ...)                                                                              \
  OM_OUTLINE void kernel##_pixel(const void *p, int32_t group, const void *im2col_row, int32_t count, void *out) { \
    (void)count;                                                                                                  \
    thumb1_tiles(p, group, im2col_row, out, __VA_ARGS__);                                                         \
  }                                                                                                               \
  OM_KERNEL int kernel(const PackedLayer *p, void *const *io) {                                                   \
    return om_run_im2col(p, &p->windows, io, 1, thumb1_gather, kernel##_pixel);                                   \
  }

#define OM_THUMB1_LAYERS(tiles, lanes, sums, ...)                                                                              \
  OM_THUMB1_TILES(tiles, 0, sums, __VA_ARGS__)                                                                                 \
  OM_OUTLINE void lanes##_pixels(const void *p, const char *const *taps, int32_t count, int32_t step, void *out) {             \
    thumb1_lanes(p, taps, count, step, out, __VA_ARGS__);                                                                      \
  }                                                                                                                            \
  OM_KERNEL int lanes(const PackedLayer *p, void *const *io) { return om_run_taps(p, &p->windows, io,        \
                                                                                  io[2], lanes##_pixels); }

OM_THUMB1_LAYERS(om_thumb1_tiles, om_thumb1_lanes, om_thumb1_dense_sums, 0, thumb1_folded)
OM_THUMB1_TILES(om_thumb1_tiles_unfolded, 0, om_thumb1_dense_sums, 0, thumb1_unfolded)
OM_THUMB1_LAYERS(om_thumb1_tiles_s16, om_thumb1_lanes_s16, om_thumb1_dense_sums_s16, 1, thumb1_unfolded)
OM_THUMB1_TILES(om_thumb1_tiles_s4, 0, om_thumb1_dense_sums_s4, 0, thumb1_folded)
OM_THUMB1_TILES(om_thumb1_tiles_unfolded_s4, 0, om_thumb1_dense_sums_s4, 0, thumb1_unfolded)
OM_THUMB1_TILES(om_thumb1_tiles_shared, 0, om_thumb1_dense_sums, 0, thumb1_compact)
OM_THUMB1_TILES(om_thumb1_tiles_shared_s4, 0, om_thumb1_dense_sums_s4, 0, thumb1_compact)
OM_THUMB1_TILES(om_thumb1_tiles_u8, 1, om_thumb1_dense_sums, 0, thumb1_folded)
OM_THUMB1_TILES(om_thumb1_tiles_u8_unfolded, 1, om_thumb1_dense_sums, 0, thumb1_unfolded)
