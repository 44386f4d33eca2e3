/* Integer layers, a pixel at a time. A group's stream is its channels' table, then their weights. */
#include "thumb1.h"

/* The sums that wait on the stack for their codes. */
#define OM_THUMB1_BLOCK 32

OM_INLINE void thumb1_gather(const void *params, const OmSpot *spots, int32_t count, int32_t skip, void *scratch) {
  (void)count;
  om_copy_patches(params, spots, 1, skip, scratch, om_copy_aligned);
}

/* Makes a patch's codes unsigned, and returns their sum. */
OM_OUTLINE uint32_t thumb1_unsigned_total(OmAnyWord *word, const OmAnyWord *end, uint32_t flip) {
  uint32_t total = 0;
  do {
    /* So many words cannot overflow a 16-bit half. */
    const OmAnyWord *const stop = end - word > 128 ? word + 128 : end;
    uint32_t halves = 0;
    do {
      const uint32_t codes = *word ^ flip;
      *word++ = codes;
      halves += (codes & 0x00FF00FF) + (codes >> 8 & 0x00FF00FF);
    } while (word != stop);
    total += (halves & 0xFFFF) + (halves >> 16);
  } while (word != end);
  return total;
}

OM_INLINE uint32_t thumb1_total_s16(const uint8_t *x, const uint8_t *end) {
  uint32_t total = 0;
  for (; x != end; x += 2) total += (uint32_t)om_code_at(OM_S16, x, 0);
  return total;
}

typedef void Thumb1Codes(const StreamLayer *p, const uint32_t *sums, const uint32_t *table, uint8_t *out, int32_t count);

OM_INLINE void thumb1_folded(const StreamLayer *p, const uint32_t *sums, const uint32_t *table, uint8_t *out, int32_t count) {
  om_thumb1_codes(sums, table, out, count, &p->range);
}

OM_INLINE void thumb1_unfolded(const StreamLayer *p, const uint32_t *sums, const uint32_t *table, uint8_t *out, int32_t count) {
  for (int32_t c = 0; c < count; c++, table += 4) om_store_unfolded(p, out, c, sums[c] + table[0], (int32_t)table[1], (int32_t)table[3]);
}

/* Whatever rounds a patch of bytes up to whole words meets weights that stand for 0. */
OM_INLINE void thumb1_tiles(const StreamLayer *p, int32_t group, const uint8_t *patch, uint8_t *out, int is_s16, Thumb1Codes *codes) {
  const uint8_t *const end = patch + p->patch_bytes;
  const uint32_t *table = om_group_stream(p, group), flip = p->is_unsigned ? 0 : 0x80808080;
  const uint32_t total = is_s16 ? thumb1_total_s16(patch, end) : thumb1_unsigned_total((OmAnyWord *)(uintptr_t)patch, (const OmAnyWord *)(const void *)end, flip);
  uint32_t sums[OM_THUMB1_BLOCK];
  OmDenseJob job = {table + 4 * p->channels, patch, end, sums, sums, total * (uint32_t)p->weight_offset};
  out += group * p->channels * p->code_bytes;
  for (int32_t left = p->channels, count; left > 0; left -= count, table += 4 * count, out += count * p->code_bytes) {
    count = om_min(left, OM_THUMB1_BLOCK);
    job.sums_end = sums + count;
    job.weights = is_s16 ? om_thumb1_dense_sums_s16(&job) : om_thumb1_dense_sums(&job);
    codes(p, sums, table, out, count);
  }
}

OM_INLINE void thumb1_lanes(const StreamLayer *p, const char *const *taps, int32_t pixels, int32_t step, uint8_t *out, int is_s16, Thumb1Codes *codes) {
  uint32_t sums[OM_THUMB1_BLOCK];
  OmTapsJob job = {NULL, taps, taps + p->depth, sums, sums, 0};
  for (; pixels > 0; pixels--, job.offset += step) {
    const uint32_t *table = p->stream;
    job.weights = table + 4 * p->channels;
    for (int32_t left = p->channels, count; left > 0; left -= count, table += 4 * count, out += count * p->code_bytes) {
      count = om_min(left, OM_THUMB1_BLOCK);
      job.sums_end = sums + count;
      job.weights = is_s16 ? om_thumb1_tap_sums_s16(&job) : p->is_unsigned ? om_thumb1_tap_sums_u8(&job) : om_thumb1_tap_sums_s8(&job);
      codes(p, sums, table, out, count);
    }
  }
}

#define OM_THUMB1_LAYERS(tiles, lanes, ...)                                                                                    \
  OM_OUTLINE void tiles##_pixel(const void *p, int32_t group, const void *patch, int32_t count, void *out) {                   \
    (void)count;                                                                                                               \
    thumb1_tiles(p, group, patch, out, __VA_ARGS__);                                                                           \
  }                                                                                                                            \
  OM_OUTLINE void lanes##_pixels(const void *p, const char *const *taps, int32_t count, int32_t step, void *out) {             \
    thumb1_lanes(p, taps, count, step, out, __VA_ARGS__);                                                                      \
  }                                                                                                                            \
  OM_KERNEL int tiles(const StreamLayer *p, void *const *io) { return om_run_patches(p, &p->windows, io, 1, thumb1_gather, tiles##_pixel); } \
  OM_KERNEL int lanes(const StreamLayer *p, void *const *io) { return om_run_taps(p, &p->windows, io, io[2], lanes##_pixels); }

OM_THUMB1_LAYERS(om_thumb1_tiles, om_thumb1_lanes, 0, thumb1_folded)
OM_THUMB1_LAYERS(om_thumb1_tiles_unfolded, om_thumb1_lanes_unfolded, 0, thumb1_unfolded)
OM_THUMB1_LAYERS(om_thumb1_tiles_s16, om_thumb1_lanes_s16, 1, thumb1_unfolded)
