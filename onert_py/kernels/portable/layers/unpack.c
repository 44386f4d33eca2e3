/* Unpacks a layer's narrow weights into scratch. io: the stored words, scratch.
 *
 * Each run starts with a word of two counts. So many words then hold two each, and so many are copied as they
 * are: those are the constants that some cores pack among their weights. */
#include "kernels/portable/float_bits.h"
#include "kernels/params/narrow_weights.h"
#include "kernels/portable/kernel.h"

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
