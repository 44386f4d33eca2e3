/* Decodes rows of narrow integers in blocks, as block_rows.py lays them out. */
#ifndef OM_BLOCK_ROWS_H
#define OM_BLOCK_ROWS_H

#include "kernels/params/block_rows.h"
#include "kernels/portable/float_bits.h"
#include "kernels/portable/kernel.h"

/* The most values that are decoded at a time. They are whole bytes. */
#define OM_DECODED_VALUES 32

typedef struct {
  const uint8_t *at;
  int32_t left; /* of the block's values */
  int32_t zero_point;
  float scale;
} OmBlockReader;

static inline uint32_t om_read_half(OmBlockReader *r) {
  r->at += 2;
  return r->at[-2] | (uint32_t)r->at[-1] << 8;
}

static inline void om_decode_values(OmBlockReader *r, int32_t bits, int32_t count, float *to) {
  const int32_t zero_point = r->zero_point;
  const float scale = r->scale, *const end = to + count;
  const uint8_t *at = r->at;
  for (const float *const fours_end = to + (bits == 4 ? count & ~3 : 0); to != fours_end; to += 4, at += 2) {
    const int32_t first = at[0], second = at[1];
    to[0] = (float)((first & 15) - zero_point) * scale, to[1] = (float)((first >> 4) - zero_point) * scale;
    to[2] = (float)((second & 15) - zero_point) * scale, to[3] = (float)((second >> 4) - zero_point) * scale;
  }
  int32_t bit = 0;
  for (; to != end; bit += bits) *to++ = (float)((at[bit >> 3] >> (bit & 7) & ((1 << bits) - 1)) - zero_point) * scale;
  r->at = at + ((bit + 7) >> 3);
}

/* Decodes the next values of a row, of which `done` came before. Gives their count. */
static int32_t om_decode_next(const BlockFormat *f, OmBlockReader *r, int32_t done, float *to) {
  if (!r->left) {
    const uint32_t low = f->scale_bytes ? om_read_half(r) : 0;
    r->scale = f->scale_bytes == 4 ? om_float_of(low | om_read_half(r) << 16) : f->scale_bytes ? om_float_of(om_widened_half(low)) : 1;
    r->zero_point = f->has_zero_points ? (int16_t)om_read_half(r) : f->zero_point;
    r->left = om_min(f->block_values, f->row_values - done);
  }
  const int32_t count = om_min(r->left, OM_DECODED_VALUES);
  om_decode_values(r, f->bits, count, to);
  r->left -= count;
  return count;
}

static inline int32_t om_encoded_row_bytes(const BlockFormat *f) {
  int32_t bytes = 0;
  for (int32_t left = f->row_values; left > 0; left -= f->block_values)
    bytes += f->scale_bytes + 2 * f->has_zero_points + (om_min(left, f->block_values) * f->bits + 7) / 8;
  return bytes;
}

#endif
