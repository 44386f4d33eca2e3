/* The lanes of training for AVX2. */
#include "cpu.h"
#ifdef OM_HAS_X86
#include <immintrin.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#include "training_x86.h"

#define TRAIN_NAME(name) name##_avx2
#define TRAIN_LANES 8
#define TRAIN_TILE_VECTORS 3
typedef __m256 TrainLanes;

#define FIRST(n) _mm256_cmpgt_epi32(_mm256_set1_epi32(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
#define train_load(from, n) ((n) == TRAIN_LANES ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, FIRST(n)))
#define train_splat _mm256_set1_ps
#define train_multiply_add(acc, a, b) _mm256_fmadd_ps(a, b, acc)
#define train_total train_total_of_eight
#define train_where_less(a, b, value, otherwise) _mm256_blendv_ps(otherwise, value, _mm256_cmp_ps(a, b, _CMP_LT_OQ))
#define train_where_equal(a, b, value) _mm256_and_ps(_mm256_cmp_ps(a, b, _CMP_EQ_OQ), value)

/* A masked store is slow on AMD's cores. */
static inline __attribute__((always_inline)) void train_store(float *to, TrainLanes lanes, int n) {
  if (n == TRAIN_LANES) {
    _mm256_storeu_ps(to, lanes);
    return;
  }
  __m128 rest = _mm256_castps256_ps128(lanes);
  if (n & 4) _mm_storeu_ps(to, rest), to += 4, rest = _mm256_extractf128_ps(lanes, 1);
  if (n & 2) memcpy(to, &rest, 2 * sizeof(float)), to += 2, rest = _mm_movehl_ps(rest, rest);
  if (n & 1) *to = rest[0];
}

#include "training.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
