/* What the two 256-bit instruction sets share. */
#define LANES 8
#define TILE_VECTORS 2
#define TILE_ROWS(vectors) ((vectors) == 2 ? 6 : 8)
#define IN_REGISTER "+x"
#include "lanes.h"

#define RAW(x) ((__m256i)(x))

/* In assembly, because GCC keeps a second copy of the accumulators around the casts of the intrinsic. */
INLINE Words multiply_add(Words acc, Words x, Words w) {
  __asm__("vfmadd231ps %2, %1, %0" : "+x"(acc) : "x"(x), "x"(w));
  return acc;
}

INLINE Words load_bytes(const void *p) { return (Words)_mm256_cvtepu8_epi32(_mm_loadl_epi64(p)); }
INLINE Words load_halves(const void *p) { return (Words)_mm256_cvtepu16_epi32(_mm_loadu_si128(p)); }
INLINE Words shift_right_or_clear(Words x, Words shift) { return (Words)_mm256_srlv_epi32(RAW(x), RAW(shift)); }
INLINE Words minimum(Words a, Words b) { return (Words)_mm256_min_epi32(RAW(a), RAW(b)); }
INLINE Words maximum(Words a, Words b) { return (Words)_mm256_max_epi32(RAW(a), RAW(b)); }
INLINE Words minimum_bytes(Words a, Words b) { return (Words)_mm256_min_epi8(RAW(a), RAW(b)); }
INLINE Words maximum_bytes(Words a, Words b) { return (Words)_mm256_max_epi8(RAW(a), RAW(b)); }

/* A shuffle takes 16 entries, and gives zero for a negative index. Each part of a half of the table is XORed with
 * the one before, so the parts up to an index add up to its entry. */
INLINE Words look_up(const uint8_t *table, Words bytes) {
  __m256i indices = RAW(bytes & 0x7F7F7F7F), found[2] = {{0}}, before[2] = {{0}};
  UNROLL for (int part = 0; part < 8; ++part, indices = _mm256_sub_epi8(indices, _mm256_set1_epi8(16))) {
    UNROLL for (int half = 0; half < 2; ++half) {
      const __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(table + 128 * half + 16 * part)));
      found[half] = RAW(settled((Words)(found[half] ^ _mm256_shuffle_epi8(entries ^ before[half], indices))));
      before[half] = entries;
    }
    indices = RAW(settled((Words)indices));
  }
  return (Words)_mm256_blendv_epi8(found[0], found[1], RAW(bytes));
}

INLINE Words load_few(const void *p, int32_t n, Words rest) {
  const Words wanted = (Words){0, 1, 2, 3, 4, 5, 6, 7} < n;
  return (Words)_mm256_maskload_epi32(p, RAW(wanted)) | (rest & ~wanted);
}

INLINE Floats fused(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Floats at_least(Floats x, Floats low) { return _mm256_max_ps(low, x); }
INLINE Floats by_sign(Floats x, Floats if_negative, Floats otherwise) { return _mm256_blendv_ps(otherwise, if_negative, x); }
INLINE Floats higher(Floats x, Floats high) { return _mm256_max_ps(x, high); }
INLINE Floats lower(Floats x, Floats low) { return _mm256_min_ps(x, low); }

INLINE Floats clamp_floats(Floats x, Floats low, Floats high) {
  return _mm256_min_ps(high, _mm256_max_ps(low, x));
}

INLINE Words high_products(Words x, const Channels *c) {
  const __m256i odd_x = _mm256_shuffle_epi32(RAW(x), 0xF5);
  const __m256i even = _mm256_add_epi64(_mm256_mul_epu32(RAW(x), RAW(c->even_multipliers)), RAW(c->even_addends));
  const __m256i odd = _mm256_add_epi64(_mm256_mul_epu32(odd_x, RAW(c->odd_multipliers)), RAW(c->odd_addends));
  return (Words)_mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xF5), odd, 0xAA);
}

#define HAS_FLOORS
/* The barriers keep the kernel's loads and stores, and so its arithmetic, between the two. */
INLINE unsigned start_flooring(void) {
  const unsigned saved = _mm_getcsr();
  _mm_setcsr((saved & ~(unsigned)_MM_ROUND_MASK) | _MM_ROUND_DOWN);
  __asm__ volatile("" ::: "memory");
  return saved;
}

INLINE void stop_flooring(unsigned saved) {
  __asm__ volatile("" ::: "memory");
  _mm_setcsr(saved);
}

INLINE Floats fused_down(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Words floored(Floats x) { return (Words)_mm256_cvtps_epi32(x); }

INLINE Words pack_values(const Words *v, Words offset) {
  const __m256i first = _mm256_adds_epi16(_mm256_packs_epi32(RAW(v[0]), RAW(v[1])), RAW(offset));
  const __m256i second = _mm256_adds_epi16(_mm256_packs_epi32(RAW(v[2]), RAW(v[3])), RAW(offset));
  /* Packing works within each 128 bits, so the words must be put back in order. */
  return (Words)_mm256_permutevar8x32_epi32(_mm256_packs_epi16(first, second), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

INLINE void interleave_bytes(int32_t *to, Words a, Words b, Words c, Words d) {
  const __m256i order = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
  const __m256i w = _mm256_permutevar8x32_epi32(RAW(a), order), x = _mm256_permutevar8x32_epi32(RAW(b), order);
  const __m256i y = _mm256_permutevar8x32_epi32(RAW(c), order), z = _mm256_permutevar8x32_epi32(RAW(d), order);
  const __m256i wx_low = _mm256_unpacklo_epi8(w, x), wx_high = _mm256_unpackhi_epi8(w, x);
  const __m256i yz_low = _mm256_unpacklo_epi8(y, z), yz_high = _mm256_unpackhi_epi8(y, z);
  _mm256_storeu_si256((void *)to, _mm256_unpacklo_epi16(wx_low, yz_low));
  _mm256_storeu_si256((void *)(to + LANES), _mm256_unpackhi_epi16(wx_low, yz_low));
  _mm256_storeu_si256((void *)(to + 2 * LANES), _mm256_unpacklo_epi16(wx_high, yz_high));
  _mm256_storeu_si256((void *)(to + 3 * LANES), _mm256_unpackhi_epi16(wx_high, yz_high));
}

INLINE void store_quarters(void *p, Words quantized, int start, int count, int32_t n) {
  const __m128i half = start < 2 ? _mm256_castsi256_si128(RAW(quantized))
      : _mm256_extracti128_si256(RAW(quantized), 1);
  if (__builtin_expect(n < count * LANES, 0))
    store_few(p, quantized, start * LANES, n);
  else if (count == 4)
    _mm256_storeu_si256(p, RAW(quantized));
  else if (count == 2)
    _mm_storeu_si128(p, half);
  else
    _mm_storel_epi64(p, start % 2 ? _mm_unpackhi_epi64(half, half) : half);
}

INLINE void store_halves(void *p, Words v, int32_t n) {
  const __m256i halves = _mm256_permute4x64_epi64(_mm256_packs_epi32(RAW(v), RAW(v)), 0x08);
  store_quarters(p, (Words)halves, 0, 2, 2 * n);
}

INLINE void store_words(void *p, Words v, int32_t n) { store_quarters(p, v, 0, 4, 4 * n); }
