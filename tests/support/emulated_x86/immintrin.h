/* Stands in for the compiler's header: SIMDe's intrinsics in plain C, and the few that it lacks, from Intel's
 * definitions. The functions named after instructions replace the kernels' assembly. */
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define EACH_LANE(acc, x, w, Sum, X, W, per_word, update)        \
  ({                                                             \
    Sum s[sizeof(acc) / 4];                                      \
    X a[sizeof(acc) / sizeof(X)];                                \
    W b[sizeof(acc) / sizeof(W)];                                \
    memcpy(s, &acc, sizeof s), memcpy(a, &x, sizeof a), memcpy(b, &w, sizeof b);  \
    for (size_t i = 0; i < sizeof s / 4 * per_word; ++i) update; \
    memcpy(&acc, s, sizeof s);                                   \
  })
#define vpdpbusd(acc, x, w) EACH_LANE(acc, x, w, uint32_t, uint8_t, int8_t, 4, s[i / 4] += a[i] * b[i])
#define vpdpwssd(acc, x, w) EACH_LANE(acc, x, w, uint32_t, int16_t, int16_t, 2, s[i / 2] += a[i] * b[i])
#define vfmadd231ps(acc, x, w) EACH_LANE(acc, x, w, float, float, float, 1, s[i] = fmaf(a[i], b[i], s[i]))

typedef uint16_t __mmask16;
typedef uint32_t __mmask32;

static inline void masked_copy(void *to, const void *from, uint64_t mask, size_t size) {
  for (size_t i = 0; i < 64; ++i)
    if (mask >> i & 1) memcpy((char *)to + i * size, (const char *)from + i * size, size);
}

#define MASKED_STORE(p, mask, v, size) ({ __auto_type stored = (v); masked_copy(p, &stored, mask, size); })
#define _mm_mask_storeu_epi8(p, mask, v) MASKED_STORE(p, mask, v, 1)
#define _mm256_mask_storeu_epi8(p, mask, v) MASKED_STORE(p, mask, v, 1)
#define _mm512_mask_storeu_epi8(p, mask, v) MASKED_STORE(p, mask, v, 1)
#define _mm256_mask_storeu_epi16(p, mask, v) MASKED_STORE(p, mask, v, 2)
#define _mm512_mask_storeu_epi32(p, mask, v) MASKED_STORE(p, mask, v, 4)
#define _mm512_mask_loadu_epi32(rest, mask, p) ({ __m512i loaded = (rest); masked_copy(&loaded, p, mask, 4); loaded; })
#define _mm512_maskz_loadu_epi8(mask, p) ({ __m512i loaded = {0}; masked_copy(&loaded, p, mask, 1); loaded; })

/* SIMDe's reads the lanes that are masked off. */
#undef _mm256_maskload_epi32
#define _mm256_maskload_epi32(p, mask) \
  ({ __m256i loaded = {0}; masked_copy(&loaded, p, _mm256_movemask_ps((__m256)(mask)), 4); loaded; })

#define CONVERTED(v, From, To, Result)                         \
  ({                                                           \
    typedef From Froms __attribute__((vector_size(16 * sizeof(From)))); \
    typedef To Tos __attribute__((vector_size(16 * sizeof(To))));       \
    (Result) __builtin_convertvector((Froms)(v), Tos);         \
  })
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtepi32_epi16
#define _mm512_cvtepu8_epi32(v) CONVERTED(v, uint8_t, int32_t, __m512i)
#define _mm512_cvtepu16_epi32(v) CONVERTED(v, uint16_t, int32_t, __m512i)
#define _mm512_cvtepi32_epi16(v) CONVERTED(v, int32_t, int16_t, __m256i)

#define _MM_PERM_DDBB 0xF5
#undef _mm512_shuffle_epi32
static inline __m512i _mm512_shuffle_epi32(__m512i v, int order) {
  int32_t from[16], to[16];
  memcpy(from, &v, 64);
  for (int i = 0; i < 16; ++i) to[i] = from[i / 4 * 4 + (order >> 2 * (i % 4) & 3)];
  return _mm512_loadu_si512(to);
}
#define _mm512_mask_shuffle_epi32(rest, mask, v, order) _mm512_mask_mov_epi32(rest, mask, _mm512_shuffle_epi32(v, order))

/* Rounding down is the only other rounding that the kernels ask for. This processor does it, a lane at a time. */
static unsigned emulated_csr __attribute__((unused));
#define _MM_FROUND_NO_EXC 8
#undef _mm_getcsr
#undef _mm_setcsr
#undef _MM_ROUND_MASK
#undef _MM_ROUND_DOWN
#define _MM_ROUND_MASK 0x6000
#define _MM_ROUND_DOWN 0x2000
#define _mm_getcsr() emulated_csr
#define _mm_setcsr(value) (emulated_csr = (value))

static inline float fused_lane(float a, float b, float c, int rounds_down) {
  volatile float first = a, result;
  if (rounds_down) fesetround(FE_DOWNWARD);
  result = fmaf(first, b, c);
  if (rounds_down) fesetround(FE_TONEAREST);
  return result;
}

static inline int32_t integer_lane(float x, int rounds_down) {
  return fabsf(x) < 2147483648.0f ? (int32_t)(rounds_down ? floorf(x) : rintf(x)) : INT32_MIN;
}

#define LANE_BY_LANE(Result, lane)                              \
  ({                                                            \
    Result lanes = {0};                                         \
    for (size_t k = 0; k < sizeof lanes / 4; ++k) lanes[k] = lane; \
    lanes;                                                      \
  })
#undef _mm256_fmadd_ps
#undef _mm256_cvtps_epi32
#undef _mm512_fmadd_ps
#define IS_DOWN(mode) ((mode) == (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC))
#define _mm256_fmadd_ps(a, b, c) LANE_BY_LANE(Floats, fused_lane(a[k], b[k], c[k], emulated_csr == _MM_ROUND_DOWN))
#define _mm256_cvtps_epi32(x) LANE_BY_LANE(Words, integer_lane(x[k], emulated_csr == _MM_ROUND_DOWN))
#define _mm512_fmadd_ps(a, b, c) LANE_BY_LANE(Floats, fused_lane(a[k], b[k], c[k], 0))
#define _mm512_fmadd_round_ps(a, b, c, mode) LANE_BY_LANE(Floats, fused_lane(a[k], b[k], c[k], IS_DOWN(mode)))
#define _mm512_cvt_roundps_epi32(x, mode) LANE_BY_LANE(Words, integer_lane(x[k], IS_DOWN(mode)))
