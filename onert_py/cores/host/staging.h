/* Copies an image into scratch, padded, and in the form that the dot products take. io: input, scratch,
 * and for a hybrid layer how each image was rounded. */
#include "cores/host/params/staging.h"

INLINE void copy_flipped(uint8_t *to, const uint8_t *from, int32_t bytes, uint8_t flip) {
  if (bytes < VECTOR_BYTES) {
    for (int32_t i = 0; i < bytes; ++i) to[i] = from[i] ^ flip;
    return;
  }
  const Words flips = splat_bytes(flip);
  /* The last vector steps back, so that it ends with the row. */
  for (int32_t next = 0; next < bytes; next += VECTOR_BYTES) {
    const int32_t i = om_min(next, bytes - VECTOR_BYTES);
    const Words flipped = load_words(from + i) ^ flips;
    memcpy(to + i, &flipped, sizeof flipped);
  }
}

INLINE void copy_widened(int16_t *restrict to, const uint8_t *restrict from, int32_t count, uint8_t flip,
                         int16_t zero) {
  for (int32_t i = 0; i < count; ++i) to[i] = (int16_t)((from[i] ^ flip) - zero);
}

KERNEL(stage)(const StagingParams *params, void *const *io) {
  const StagingParams p = *params;
  const uint8_t *from = io[0];
  uint8_t *scratch = io[1];
  if (p.fill_bytes && !p.zero_varies) memset(scratch, p.widens ? 0 : p.zero, (size_t)p.fill_bytes);
  for (int32_t image = 0; image < p.images; ++image) {
    uint8_t *to = scratch + p.start + (ptrdiff_t)image * p.image_step;
    if (p.zero_varies) memset(to - p.start, ((const RoundedSample *)io[2])[image].zero, (size_t)p.image_step);
    for (int32_t row = 0; row < p.rows; ++row, from += p.row_bytes) {
      if (p.widens)
        copy_widened((int16_t *)(to + (ptrdiff_t)row * p.row_step), from, p.row_bytes, (uint8_t)p.flip, (int16_t)p.zero);
      else
        copy_flipped(to + (ptrdiff_t)row * p.row_step, from, p.row_bytes, (uint8_t)p.flip);
    }
  }
  return 0;
}
