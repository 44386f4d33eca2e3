/* Unpacks a layer's narrow weights into scratch. io: the stored words, scratch.
 *
 * Four-bit and float16 weights are in runs, each after a word of two counts. So many words then hold two each, and
 * so many are copied as they are: those are the constants that some cores pack among their weights. */
#include "kernels/params/indexed_weights.h"
#include "kernels/params/narrow_weights.h"
#include "kernels/portable/float_bits.h"
#include "kernels/portable/indexed_values.h"

/* The layer's kernel reads these words as bytes, halves or floats. */
#ifdef __GNUC__
typedef uint32_t OmStagedWord __attribute__((may_alias));
#else
typedef uint32_t OmStagedWord;
#endif

OM_KERNEL int om_unpack_4bit(const UnpackParams *p, void *const *io) {
  const uint32_t *from = (const uint32_t *)io[0], addend = (uint32_t)p->addend, flip = (uint32_t)p->flip;
  for (OmStagedWord *to = (OmStagedWord *)io[1], *const end = to + p->words; to != end;) {
    const uint32_t counts = *from++, *const packed_end = from + (counts & 0xFFFF);
    /* Unsigned weights need no addend. */
    for (; !addend && packed_end - from >= 4; from += 4, to += 8) {
      uint32_t word = from[0];
      to[0] = word & 0x0F0F0F0F, to[1] = word >> 4 & 0x0F0F0F0F, word = from[1];
      to[2] = word & 0x0F0F0F0F, to[3] = word >> 4 & 0x0F0F0F0F, word = from[2];
      to[4] = word & 0x0F0F0F0F, to[5] = word >> 4 & 0x0F0F0F0F, word = from[3];
      to[6] = word & 0x0F0F0F0F, to[7] = word >> 4 & 0x0F0F0F0F;
    }
    for (; from != packed_end; to += 2) {
      const uint32_t word = *from++;
      to[0] = ((word & 0x0F0F0F0F) + addend) ^ flip, to[1] = ((word >> 4 & 0x0F0F0F0F) + addend) ^ flip;
    }
    while (from != packed_end + (counts >> 16)) *to++ = *from++;
  }
  return 0;
}

OM_KERNEL int om_unpack_f16_to_f32(const UnpackParams *p, void *const *io) {
  const uint32_t *from = (const uint32_t *)io[0];
  for (OmStagedWord *to = (OmStagedWord *)io[1], *const end = to + p->words; to != end;) {
    const uint32_t counts = *from++, *const packed_end = from + (counts & 0xFFFF);
    for (; from != packed_end; from++, to += 2) to[0] = om_widened_half(*from), to[1] = om_widened_half(*from >> 16);
    while (from != packed_end + (counts >> 16)) *to++ = *from++;
  }
  return 0;
}

/* If each channel has its own table, those come before the indices. */
OM_KERNEL int om_unpack_indexed(const UnpackIndexedParams *p, void *const *io) {
  const WeightLayout *const w = &p->layout;
  const void *const entries = p->table_words ? io[0] : p->tables.entries;
  const int32_t size = p->tables.value_bytes, bytes = w->channels * w->runs * w->count * size;
  uint8_t *const scratch = (uint8_t *)io[1];
  OmIndices at = om_indices_at(&p->tables, (const uint32_t *)io[0] + p->table_words, 0);
  for (int32_t c = 0; c < w->channels; c++) {
    const int32_t start = (c & 1) * w->odd_step + (c >> 1 & 1) * w->pair_step + (c >> 2) * w->tile_step;
    for (int32_t run = 0; run < w->runs; run++) {
      uint8_t *const to = scratch + (start + run * w->run_step) * size;
      om_look_up_values(&p->tables, om_row_table(&p->tables, entries, c), &at, w->count, to, w->value_step * size);
    }
  }
  memset(scratch + bytes, 0, (size_t)(4 * p->words - bytes));
  const uint32_t addend = (uint32_t)p->addend, flip = (uint32_t)p->flip;
  for (OmStagedWord *to = (OmStagedWord *)io[1], *const end = to + bytes / 4; flip && to != end; to++) *to = (*to + addend) ^ flip;
  return 0;
}
