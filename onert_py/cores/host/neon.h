/* What Arm's two instruction sets share. */
#define LANES 4
#define TILE_VECTORS 4
#define TILE_ROWS(vectors) ((vectors) == 4 ? 6 : 8)
#define IN_REGISTER "+w"
#include "lanes.h"

#define RAW(x) ((int32x4_t)(x))

INLINE Words dot16(Words acc, Words x, Words w) {
  const int16x8_t a = (int16x8_t)x, b = (int16x8_t)w;
  const int32x4_t pairs = vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
  return (Words)((UnsignedWords)acc + (UnsignedWords)pairs);
}

INLINE Words multiply_add(Words acc, Words x, Words w) {
  return (Words)vfmaq_f32((float32x4_t)acc, (float32x4_t)x, (float32x4_t)w);
}

INLINE Words load_bytes(const void *p) {
  return (Words)vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8((uint8x16_t)splat_word(p)))));
}

INLINE Words load_halves(const void *p) { return (Words)vmovl_u16(vld1_u16(p)); }
INLINE Words shift_right_or_clear(Words x, Words shift) { return (Words)vshlq_u32((uint32x4_t)x, RAW(-shift)); }
INLINE Words minimum(Words a, Words b) { return (Words)vminq_s32(RAW(a), RAW(b)); }
INLINE Words maximum(Words a, Words b) { return (Words)vmaxq_s32(RAW(a), RAW(b)); }
INLINE Words minimum_bytes(Words a, Words b) { return (Words)vminq_s8((int8x16_t)a, (int8x16_t)b); }
INLINE Words maximum_bytes(Words a, Words b) { return (Words)vmaxq_s8((int8x16_t)a, (int8x16_t)b); }

/* An instruction takes 64 entries, and leaves the bytes whose index is past them. */
INLINE Words look_up(const uint8_t *table, Words bytes) {
  uint8x16_t found = vdupq_n_u8(0);
  UNROLL for (int start = 0; start < 256; start += 64)
    found = vqtbx4q_u8(found, vld1q_u8_x4(table + start), vsubq_u8((uint8x16_t)bytes, vdupq_n_u8((uint8_t)start)));
  return (Words)found;
}

INLINE Words load_few(const void *p, int32_t n, Words rest) {
  UNROLL for (int lane = 0; lane < LANES - 1; ++lane)
    if (lane < n) rest[lane] = splat_word((const char *)p + 4 * lane)[0];
  return rest;
}

INLINE Floats fused(Floats a, Floats b, Floats c) { return (Floats)multiply_add((Words)c, (Words)a, (Words)b); }
INLINE Floats at_least(Floats x, Floats low) { return (Floats)vmaxq_f32((float32x4_t)x, (float32x4_t)low); }
INLINE Floats by_sign(Floats x, Floats if_negative, Floats otherwise) {
  return (Floats)vbslq_f32(vcltzq_s32(RAW(x)), (float32x4_t)if_negative, (float32x4_t)otherwise);
}

INLINE Floats higher(Floats x, Floats high) { return (Floats)vmaxnmq_f32((float32x4_t)x, (float32x4_t)high); }
INLINE Floats lower(Floats x, Floats low) { return (Floats)vminnmq_f32((float32x4_t)x, (float32x4_t)low); }

INLINE Floats clamp_floats(Floats x, Floats low, Floats high) {
  return (Floats)vminq_f32(vmaxq_f32((float32x4_t)x, (float32x4_t)low), (float32x4_t)high);
}

INLINE Words high_products(Words x, const Channels *c) {
  const uint64x2_t pairs = (uint64x2_t)x;
  const uint64x2_t even =
      vmlal_u32((uint64x2_t)c->even_addends, vmovn_u64(pairs), vmovn_u64((uint64x2_t)c->even_multipliers));
  const uint64x2_t odd =
      vmlal_u32((uint64x2_t)c->odd_addends, vshrn_n_u64(pairs, 32), vmovn_u64((uint64x2_t)c->odd_multipliers));
  return (Words)vtrn2q_u32((uint32x4_t)even, (uint32x4_t)odd);
}

INLINE Words pack_values(const Words *v, Words offset) {
  const int16x8_t first = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(RAW(v[0])), RAW(v[1])), (int16x8_t)offset);
  const int16x8_t second = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(RAW(v[2])), RAW(v[3])), (int16x8_t)offset);
  return (Words)vqmovn_high_s16(vqmovn_s16(first), second);
}

INLINE void interleave_bytes(int32_t *to, Words a, Words b, Words c, Words d) {
  vst4q_u8((uint8_t *)to, ((uint8x16x4_t){{(uint8x16_t)a, (uint8x16_t)b, (uint8x16_t)c, (uint8x16_t)d}}));
}

INLINE void store_quarters(void *p, Words quantized, int start, int count, int32_t n) {
  if (__builtin_expect(n < count * LANES, 0))
    store_few(p, quantized, start * LANES, n);
  else
    memcpy(p, (const char *)&quantized + start * LANES, (size_t)count * LANES);
}

INLINE void store_halves(void *p, Words v, int32_t n) {
  store_quarters(p, (Words)vcombine_s16(vmovn_s32(RAW(v)), vmovn_s32(RAW(v))), 0, 2, 2 * n);
}

INLINE void store_words(void *p, Words v, int32_t n) { store_quarters(p, v, 0, 4, 4 * n); }
