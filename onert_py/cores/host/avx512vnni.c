/* The vector kernels for AVX-512 with VNNI, and the products that AMX adds to them. */
#include "cpu.h"
#ifdef OM_HAS_X86
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni")
#endif

#define ISA avx512vnni
#define LANES 16
#define HAS_DOT8
#define TILE_VECTORS 4
#define TILE_ROWS(vectors) ((vectors) == 4 ? 6 : 8)
#define IN_REGISTER "+v"
#include "lanes.h"

#define RAW(x) ((__m512i)(x))

/* In assembly, because GCC copies the accumulators between registers around the intrinsics. x is unsigned. */
INLINE Words dot8(Words acc, Words x, Words w) {
  __asm__("vpdpbusd %2, %1, %0" : "+v"(acc) : "v"(x), "v"(w));
  return acc;
}

INLINE Words dot16(Words acc, Words x, Words w) {
  __asm__("vpdpwssd %2, %1, %0" : "+v"(acc) : "v"(x), "v"(w));
  return acc;
}

INLINE Words multiply_add(Words acc, Words x, Words w) {
  __asm__("vfmadd231ps %2, %1, %0" : "+v"(acc) : "v"(x), "v"(w));
  return acc;
}

INLINE Words load_bytes(const void *p) { return (Words)_mm512_cvtepu8_epi32(_mm_loadu_si128(p)); }
INLINE Words load_halves(const void *p) { return (Words)_mm512_cvtepu16_epi32(_mm256_loadu_si256(p)); }
INLINE Words shift_right_or_clear(Words x, Words shift) { return (Words)_mm512_srlv_epi32(RAW(x), RAW(shift)); }
INLINE Words minimum(Words a, Words b) { return (Words)_mm512_min_epi32(RAW(a), RAW(b)); }
INLINE Words maximum(Words a, Words b) { return (Words)_mm512_max_epi32(RAW(a), RAW(b)); }
INLINE Words minimum_bytes(Words a, Words b) { return (Words)_mm512_min_epi8(RAW(a), RAW(b)); }
INLINE Words maximum_bytes(Words a, Words b) { return (Words)_mm512_max_epi8(RAW(a), RAW(b)); }

/* A shuffle takes 16 entries, by the low half of each byte; the high half chooses among the shuffles. */
INLINE Words look_up(const uint8_t *table, Words bytes) {
  const __m512i low = RAW(bytes & 0x0F0F0F0F), high = RAW((bytes >> 4) & 0x0F0F0F0F);
  __m512i found = low;
  UNROLL for (int part = 0; part < 16; ++part) {
    const __m512i entries = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)(table + 16 * part)));
    found = _mm512_mask_shuffle_epi8(found, _mm512_cmpeq_epi8_mask(high, _mm512_set1_epi8((char)part)), entries, low);
  }
  return (Words)found;
}

INLINE Floats fused(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Floats at_least(Floats x, Floats low) { return _mm512_max_ps(low, x); }
INLINE Floats by_sign(Floats x, Floats if_negative, Floats otherwise) {
  return _mm512_mask_blend_ps(_mm512_movepi32_mask(RAW(x)), otherwise, if_negative);
}

INLINE Floats higher(Floats x, Floats high) { return _mm512_max_ps(x, high); }
INLINE Floats lower(Floats x, Floats low) { return _mm512_min_ps(x, low); }

INLINE Floats clamp_floats(Floats x, Floats low, Floats high) {
  return _mm512_min_ps(high, _mm512_max_ps(low, x));
}

INLINE Words high_products(Words x, const Channels *c) {
  const __m512i odd_x = _mm512_shuffle_epi32(RAW(x), _MM_PERM_DDBB);
  const __m512i even = _mm512_add_epi64(_mm512_mul_epu32(RAW(x), RAW(c->even_multipliers)), RAW(c->even_addends));
  const __m512i odd = _mm512_add_epi64(_mm512_mul_epu32(odd_x, RAW(c->odd_multipliers)), RAW(c->odd_addends));
  return (Words)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

/* Each instruction has its own rounding. */
#define HAS_FLOORS
#define DOWN (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
INLINE unsigned start_flooring(void) { return 0; }
INLINE void stop_flooring(unsigned saved) { (void)saved; }
INLINE Floats fused_down(Floats a, Floats b, Floats c) { return _mm512_fmadd_round_ps(a, b, c, DOWN); }
INLINE Words floored(Floats x) { return (Words)_mm512_cvt_roundps_epi32(x, DOWN); }

/* Packing and unpacking work within each 128 bits; this puts the words in order before or after. */
INLINE __m512i transpose_words(__m512i v) {
  return _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), v);
}

INLINE Words pack_values(const Words *v, Words offset) {
  const __m512i first = _mm512_adds_epi16(_mm512_packs_epi32(RAW(v[0]), RAW(v[1])), RAW(offset));
  const __m512i second = _mm512_adds_epi16(_mm512_packs_epi32(RAW(v[2]), RAW(v[3])), RAW(offset));
  return (Words)transpose_words(_mm512_packs_epi16(first, second));
}

INLINE void interleave_bytes(int32_t *to, Words a, Words b, Words c, Words d) {
  const __m512i w = transpose_words(RAW(a)), x = transpose_words(RAW(b));
  const __m512i y = transpose_words(RAW(c)), z = transpose_words(RAW(d));
  const __m512i wx_low = _mm512_unpacklo_epi8(w, x), wx_high = _mm512_unpackhi_epi8(w, x);
  const __m512i yz_low = _mm512_unpacklo_epi8(y, z), yz_high = _mm512_unpackhi_epi8(y, z);
  _mm512_storeu_si512(to, _mm512_unpacklo_epi16(wx_low, yz_low));
  _mm512_storeu_si512(to + LANES, _mm512_unpackhi_epi16(wx_low, yz_low));
  _mm512_storeu_si512(to + 2 * LANES, _mm512_unpacklo_epi16(wx_high, yz_high));
  _mm512_storeu_si512(to + 3 * LANES, _mm512_unpackhi_epi16(wx_high, yz_high));
}

INLINE uint64_t first(int32_t n) { return ~UINT64_C(0) >> (64 - n); }

INLINE Words load_few(const void *p, int32_t n, Words rest) {
  return (Words)_mm512_mask_loadu_epi32(RAW(rest), (__mmask16)first(n), p);
}

INLINE void store_quarters(void *p, Words quantized, int start, int count, int32_t n) {
  const __m512i v = RAW(quantized);
  if (count == 4)
    _mm512_mask_storeu_epi8(p, first(n), v);
  else if (count == 2)
    _mm256_mask_storeu_epi8(p, (__mmask32)first(n), start ? _mm512_extracti64x4_epi64(v, 1) : _mm512_castsi512_si256(v));
  else
    _mm_mask_storeu_epi8(p, (__mmask16)first(n),
                         start == 0   ? _mm512_castsi512_si128(v)
                         : start == 1 ? _mm512_extracti32x4_epi32(v, 1)
                         : start == 2 ? _mm512_extracti32x4_epi32(v, 2)
                                      : _mm512_extracti32x4_epi32(v, 3));
}

INLINE void store_halves(void *p, Words v, int32_t n) {
  _mm256_mask_storeu_epi16(p, (__mmask16)first(n), _mm512_cvtepi32_epi16(RAW(v)));
}

INLINE void store_words(void *p, Words v, int32_t n) {
  _mm512_mask_storeu_epi32(p, (__mmask16)first(n), RAW(v));
}

#include "kernels.h"
#ifdef OM_HAS_AMX
#include "amx_gemm.h"
#endif

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
